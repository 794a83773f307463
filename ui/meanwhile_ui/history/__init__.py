"""The browser of earlier conversations."""
