"""The typed config, and what an algorithm declares about itself."""
