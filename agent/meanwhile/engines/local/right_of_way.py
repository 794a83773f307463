"""Holds the language model's process still while the recogniser or the voice works.

Each of them takes every core of a small computer, and all of its threads wait for the slowest.
Side by side both take far longer than in turn, whatever their priorities.
"""

import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakSet

from meanwhile.engines.local.cores import has_spare_cores

_lock = threading.Lock()
_giving_way: WeakSet[subprocess.Popen[bytes]] = WeakSet()
_holders = 0


def give_way(process: subprocess.Popen[bytes]) -> None:
    """Only on Linux, which ends even a stopped child with its parent."""
    if sys.platform == "linux" and not has_spare_cores():
        with _lock:
            _giving_way.add(process)


@contextmanager
def right_of_way() -> Iterator[None]:
    _count_holders(+1)
    try:
        yield
    finally:
        _count_holders(-1)


def _count_holders(change: int) -> None:
    global _holders  # there is one processor for all engines
    with _lock:
        _holders += change
        if sys.platform == "linux":
            for process in _giving_way:
                process.send_signal(signal.SIGSTOP if _holders else signal.SIGCONT)
