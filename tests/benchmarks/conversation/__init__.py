"""Scores an engine or model on whole conversations, through the real session."""
