"""Builds a session from the settings, for the window and the commands alike."""
