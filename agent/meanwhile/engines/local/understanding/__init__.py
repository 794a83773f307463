"""From the user's words to calls or talk: an exact phrase, or else the model."""
