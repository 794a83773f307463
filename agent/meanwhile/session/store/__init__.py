"""One SQLite file for conversations, jobs, saved scripts and plugin data. See docs/storage.md."""
