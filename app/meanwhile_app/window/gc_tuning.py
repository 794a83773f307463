"""Keeps Python's garbage collector from stalling the window.

A full collection visits every object, which takes over 100 ms once the libraries are loaded. So
what has lasted is set aside, until a change of engine makes much of it garbage.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from meanwhile.core.bus import EventBus
from meanwhile.core.events import StateChanged

_OLDEST = 2


@contextmanager
def brief_collections(bus: EventBus) -> Iterator[None]:
    is_settled = False

    async def follow(change: StateChanged) -> None:
        nonlocal is_settled
        was_settled, is_settled = is_settled, change.state != "starting"
        if is_settled != was_settled:
            gc.unfreeze()
            gc.collect()  # now, and not in mid-conversation

    def set_survivors_aside(phase: str, details: dict[str, int]) -> None:
        if is_settled and (phase, details["generation"]) == ("stop", _OLDEST):
            gc.freeze()

    bus.subscribe(StateChanged, follow)
    gc.callbacks.append(set_survivors_aside)
    try:
        yield
    finally:
        bus.unsubscribe(follow)
        gc.callbacks.remove(set_survivors_aside)
        gc.unfreeze()
