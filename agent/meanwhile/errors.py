"""The error that is meant for the user's eyes."""


class MeanwhileError(Exception):
    """A failure whose message says what is wrong and what to do. Shown with no traceback."""
