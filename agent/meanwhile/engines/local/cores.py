"""How much of the processor the speech models take."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

MOST_THREADS = 4
# Long enough to bridge two steps of a model, for GNU's OpenMP and for Intel's.
_BRIEF_SPINNING = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "1"}


@contextmanager
def brief_spinning() -> Iterator[None]:
    """A library that loads in this block wastes little of a busy processor on idle threads."""
    added = {name: value for name, value in _BRIEF_SPINNING.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def speech_threads() -> int:
    """A core is left for audio and tools, unless there are only two."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(allowed, max(2, (psutil.cpu_count(logical=False) or 2) - 1), MOST_THREADS)
