"""The Gemini Live engine."""
