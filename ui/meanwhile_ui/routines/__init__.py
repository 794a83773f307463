"""The Routines page, and the window in which one is written."""
