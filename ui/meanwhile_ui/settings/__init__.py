"""The Settings dialog, and what it asks of the app."""
