"""The stages of contacts and links studies."""
