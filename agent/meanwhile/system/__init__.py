"""Plumbing that knows nothing of voice: errors, threads, files, keys and child processes."""
