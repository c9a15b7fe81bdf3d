"""Choosing settings, intervals, significance and the leaderboard."""
