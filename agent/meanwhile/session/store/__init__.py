"""One SQLite file for conversations, jobs and saved scripts. See docs/contributing/formats.md."""
