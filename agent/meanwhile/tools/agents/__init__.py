"""Coding agents as tools, by the Agent Client Protocol."""
