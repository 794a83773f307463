"""The error that is meant for the user's eyes."""

import logging

log = logging.getLogger(__name__)


class MeanwhileError(Exception):
    """A failure whose message says what is wrong and what to do. Shown with no traceback."""

    @staticmethod
    def wrap(error: Exception, what_failed: str) -> "MeanwhileError":
        """`error` itself if it is one of ours. Any other is a surprise: it is logged in full."""
        if isinstance(error, MeanwhileError):
            return error
        log.error(what_failed, exc_info=error)
        return MeanwhileError(f"{what_failed}: {type(error).__name__}: {error}")
