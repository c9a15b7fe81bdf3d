"""The stages of ratings studies."""
