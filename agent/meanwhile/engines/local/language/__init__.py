"""The local engine's language model: built in, or on the user's own server."""
