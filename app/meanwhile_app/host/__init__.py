"""The operating system and the terminal."""
