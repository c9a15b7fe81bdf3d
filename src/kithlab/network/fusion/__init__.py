"""The algorithms that combine other algorithms."""
