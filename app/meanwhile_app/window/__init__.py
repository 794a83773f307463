"""Joins the Qt window to a session."""
