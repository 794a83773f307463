"""How much of the processor the speech models take."""

import os
import sys

import psutil

MOST_THREADS = 4


def speech_threads() -> int:
    """A core is left for audio and tools, unless there are only two."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(allowed, max(2, (psutil.cpu_count(logical=False) or 2) - 1), MOST_THREADS)
