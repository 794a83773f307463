"""Scripts: Python that a model writes once, run in a sandbox one tool call at a time."""
