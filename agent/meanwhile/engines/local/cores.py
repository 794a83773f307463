"""How much of the processor the models take."""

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
    return min(_allowed_cores(), max(2, _physical_cores() - 1), MOST_THREADS)


def language_threads() -> int:
    """Its process has a lower priority, so it may take every core."""
    return min(_allowed_cores(), max(2, _physical_cores()), 2 * MOST_THREADS)


def _physical_cores() -> int:
    return psutil.cpu_count(logical=False) or 2


def _allowed_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
