"""The window: a fold over the event stream, plus a few commands."""
