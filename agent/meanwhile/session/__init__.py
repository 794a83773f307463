"""One running conversation: the conductor joined to audio, an engine, tools and the store."""
