"""How much of the processor the models take."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

MOST_THREADS = 4


def speech_threads() -> int:
    """A core is left for audio and tools, unless there are only two."""
    return min(_allowed_cores(), max(2, _physical_cores() - 1), MOST_THREADS)


def language_threads() -> int:
    """Its process has a lower priority, so it may take every core."""
    return min(_allowed_cores(), max(2, _physical_cores()), 2 * MOST_THREADS)


def has_spare_cores() -> bool:
    """Whether a speech model can work beside the language model."""
    return _allowed_cores() >= speech_threads() + language_threads()


def is_slow_at_8_bits() -> bool:
    """Whether this is known to be a processor with AVX2 and no VNNI."""
    with suppress(OSError):
        facts = Path("/proc/cpuinfo").read_text()
        return "avx2" in facts and "vnni" not in facts
    return False


def _physical_cores() -> int:
    return psutil.cpu_count(logical=False) or 2


def _allowed_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
