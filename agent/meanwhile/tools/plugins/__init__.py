"""Loads the plugin folder, and runs each plugin in a worker process."""
