"""What the window shows, as a fold over the events. Nothing here imports Qt."""
