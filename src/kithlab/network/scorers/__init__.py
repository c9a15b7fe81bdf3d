"""The algorithms that score pairs from the graph."""
