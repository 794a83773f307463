"""What a tool can ask for by type: storage, scheduled calls, notifications and settings."""
