"""Noticing that files have changed.

It polls, because notifications miss linked files, network drives and a new folder.
"""

import asyncio
import stat
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from meanwhile.system.threads import in_thread

T = TypeVar("T")

LOOK_EVERY = 0.4
LOOKING_SHARE = 0.003
"""Of a core. In a large folder, looks are up to five times rarer to stay within it."""
SETTLE = 0.1
"""A change counts once it has lasted this long: editors save in several steps."""


class Stamp(NamedTuple):
    """Figures that change when a file is saved."""

    size: int
    modified: int
    changed: int
    inode: int


def stamp_of(path: Path) -> Stamp | None:
    """None unless it is a file."""
    try:
        status = path.stat()
    except OSError:
        return None
    stamp = Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return stamp if stat.S_ISREG(status.st_mode) else None


async def next_change(look: Callable[[], T], known: Callable[[], T], every: float) -> tuple[T, T]:
    """The first look that differs from what is known, and another a moment later.

    What the two agree on has settled. Both functions are called in a thread.
    """
    over = threading.Event()

    def poll() -> T:
        pause, costs = every, deque([0.0], maxlen=3)
        while not over.wait(pause):
            began = time.perf_counter()
            if (seen := look()) != known():
                return seen
            costs.append(time.perf_counter() - began)
            pause = min(max(every, min(costs) / LOOKING_SHARE), 5 * every)
        return known()

    try:
        first = await in_thread(poll)
    finally:
        over.set()
    await asyncio.sleep(SETTLE)
    return first, await in_thread(look)
