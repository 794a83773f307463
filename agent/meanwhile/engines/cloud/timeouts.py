"""How long the cloud engines wait, in seconds."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Timeouts:
    """How long a cloud engine waits for each thing, in seconds."""

    idle: float = 60.0
    """With no turn or speech for this long, the connection is closed."""
    backoff: tuple[float, ...] = (0.1, 0.5, 1.0, 2.0, 4.0, 8.0)
    """Before each new try. It starts again with each request of the user's, and each reply."""
    outage: float = 30.0
    """No new try begins after this long without a connection."""
    reaction: float = 10.0
    """For a handshake, or for the server to act on a request."""
    transcript: float = 3.0
    """For the words of a turn, which the model can do without."""
    grace: float = 1.0
    """For a message that the server may or may not send."""
    afterthought: float = 1.0
    """For the user to go on, where their words seem unfinished."""
    straggler: float = 0.2
    """For one more fragment of a transcript."""


def after_upload(wait: float, audio_seconds: float) -> float:
    """A longer wait for a longer turn: audio sent all at once takes time to work through."""
    return wait * (1 + audio_seconds / 8)


class Alarm:
    """One timer: setting it again replaces what it was set for."""

    def __init__(self) -> None:
        self._handle: asyncio.TimerHandle | None = None

    def set(self, seconds: float, action: Callable[[], object]) -> None:
        self.clear()
        self._handle = asyncio.get_running_loop().call_later(seconds, action)

    def clear(self) -> None:
        if self._handle:
            self._handle.cancel()
