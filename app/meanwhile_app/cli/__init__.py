"""One module a command. Each has a `run` that returns the exit status."""
