"""Command-line options, the settings file, and where things are kept."""
