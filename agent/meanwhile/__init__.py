"""A voice assistant that keeps talking while its tools work."""
