"""The small window that shows the conversation over other programs."""
