"""Keeps a flood of progress updates from swamping the session."""

import threading
import time

from meanwhile.tools.source import Report

BURST = 500
PER_SECOND = 50


class Throttle:
    """Passes updates on at once. In a flood, newer ones replace older, and the last arrives."""

    def __init__(self, send: Report) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._allowance = float(BURST)
        self._counted_at = time.monotonic()
        self._held: tuple[str, float | None, str] | None = None
        self._closed = False

    def offer(self, message: str, progress: float | None, show: str = "") -> None:
        with self._lock:
            if self._closed:
                return
            now = time.monotonic()
            self._allowance = min(BURST, self._allowance + (now - self._counted_at) * PER_SECOND)
            self._counted_at = now
            if self._held is None:
                self._allowance -= 1
                if self._allowance >= 0:
                    self._send(message, progress, show)
                    return
                timer = threading.Timer(1 / PER_SECOND, self._release)
                timer.daemon = True
                timer.start()
            self._held = (message, progress, show or (self._held[2] if self._held else ""))

    def close(self) -> None:
        """Send the update that is held back, and none after it."""
        self._closed = True
        self._release()

    def _release(self) -> None:
        with self._lock:
            if self._held is not None:
                self._send(*self._held)
                self._held = None
