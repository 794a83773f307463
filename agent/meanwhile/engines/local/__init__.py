"""The engine that runs on this computer: recogniser, language model and voice."""
