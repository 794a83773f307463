"""Ending in good order on a signal."""

import asyncio
import contextlib
import signal
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def on_signal(action: Callable[[], object], *numbers: signal.Signals) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(NotImplementedError):  # Windows has no such handlers
            for number in numbers:
                loop.add_signal_handler(number, action)
                undo.callback(loop.remove_signal_handler, number)
        yield
