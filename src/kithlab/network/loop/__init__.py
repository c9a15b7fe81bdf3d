"""The compiled row loop that every scorer runs through."""
