"""Ending in good order on a signal."""

import asyncio
import contextlib
import signal
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def on_signal(action: Callable[[], object], *numbers: signal.Signals) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    with contextlib.ExitStack() as undo:
        # Windows has no such handlers, and nor has any thread but the main one.
        with contextlib.suppress(NotImplementedError, RuntimeError):
            for number in numbers:
                loop.add_signal_handler(number, action)
                undo.callback(loop.remove_signal_handler, number)
        yield
