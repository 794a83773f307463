"""Shared types and the state machine. No devices, files or network."""
