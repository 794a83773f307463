"""Running blocking code beside the event loop."""

import asyncio
import atexit
import contextvars
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_EXIT_PATIENCE = 10.0
_model_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()


def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Like `asyncio.to_thread`, but a call that never returns cannot fill a pool or block exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()
    context = contextvars.copy_context()

    def run() -> None:
        try:
            outcome.set_result(context.run(function, *args, **kwargs))
        except StopIteration as error:  # an asyncio future refuses this one, and would hang
            outcome.set_exception(RuntimeError(f"StopIteration: {error}"))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)


def in_model_thread(function: Callable[..., T], *args: object) -> asyncio.Future[T]:
    """For a model's native code, which aborts the process if Python exits beneath it."""

    def run() -> T:
        _model_threads.add(threading.current_thread())
        return function(*args)

    return in_thread(run)


@atexit.register
def _wait_for_models() -> None:
    for thread in list(_model_threads):
        thread.join(_EXIT_PATIENCE)
