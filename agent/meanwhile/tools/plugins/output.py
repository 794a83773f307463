"""The end of what a plugin has printed."""

import contextlib
import os
import sys
import threading

KEPT_BYTES = 20_000


class Output:
    """Works from any thread."""

    def __init__(self) -> None:
        self._kept = b""
        self._lock = threading.Lock()

    @property
    def text(self) -> str:
        return self._kept.decode(errors="replace").replace("\r\n", "\n")

    def keep(self, data: bytes) -> None:
        with self._lock:
            self._kept = (self._kept + data)[-KEPT_BYTES:]


def echo(data: bytes) -> None:
    """To the app's standard error, if it has one. Unbuffered, so no lock is held at exit."""
    with contextlib.suppress(OSError, ValueError):
        while data and sys.__stderr__:
            data = data[os.write(sys.__stderr__.fileno(), data) :]
