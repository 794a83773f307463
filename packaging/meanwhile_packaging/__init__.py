"""Builds the packages: a private Python with the app installed in it, wrapped for each system."""
