"""The command line, settings, paths, and the wiring of Qt to asyncio."""
