"""Arrays, hashes, vectors and compilation. It knows nothing of studies."""
