"""The event bus. Each listener has its own queue, so none can hold up another."""

import asyncio
import inspect
import logging
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any, TypeVar, overload

from meanwhile.core.events import Event, ToolExecutionUpdated
from meanwhile.system.masking import masked
from meanwhile.system.threads import in_thread

log = logging.getLogger(__name__)

E = TypeVar("E")

MAX_BACKLOG = 50_000
"""A listener that is further behind than this loses its oldest events."""
DELIVERY_WAIT = 0.25


class _Listener:
    """Delivers events to one handler, in order."""

    def __init__(self, handler: Callable[[Any], object]) -> None:
        self.handler = handler
        self.kinds: set[type] = set()
        self._backlog: deque[tuple[object, Future[None]]] = deque(maxlen=MAX_BACKLOG)
        self.task: asyncio.Task[None] | None = None

    def view_of(self, event: object) -> object | None:
        """The event, or the update inside it, if this listener asked for either."""
        kinds = tuple(self.kinds)
        if isinstance(event, kinds):
            return event
        if isinstance(event, ToolExecutionUpdated) and isinstance(event.update, kinds):
            return event.update
        return None

    def offer(self, event: object, loop: asyncio.AbstractEventLoop | None) -> Future[None]:
        handled: Future[None] = Future()
        self._backlog.append((event, handled))
        if loop is not None and loop is _running_loop():
            self._wake()
        elif loop is not None:
            loop.call_soon_threadsafe(self._wake)
        return handled

    def _wake(self) -> None:
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._deliver())

    async def _deliver(self) -> None:
        while self._backlog:
            event, handled = self._backlog.popleft()
            try:
                await self._call(event)
            except (Exception, SystemExit, asyncio.CancelledError):
                if self.task and self.task.cancelling():
                    raise
                log.exception("The listener %r failed", self.handler)
            handled.set_result(None)

    async def _call(self, event: object) -> None:
        if inspect.iscoroutinefunction(self.handler):
            await self.handler(event)
        elif inspect.isawaitable(result := await in_thread(self.handler, event)):
            await result


class Delivery:
    """An event on its way. Awaiting it is optional, and waits a moment for the listeners."""

    def __init__(self, handled: list[Future[None]]) -> None:
        self._handled = handled

    def __await__(self) -> Generator[Any, None, None]:
        if self._handled:
            waiting = [asyncio.wrap_future(future) for future in self._handled]
            yield from asyncio.wait(waiting, timeout=DELIVERY_WAIT).__await__()


class EventBus:
    """Carries a session's events to listeners. Every method works from any thread.

    An async handler runs on the event loop and a plain one in a thread. One that raises, hangs
    or lags affects nobody else.
    """

    def __init__(self) -> None:
        self._listeners: list[_Listener] = []
        self._lock = threading.Lock()
        self._loop = _running_loop()

    @overload
    def subscribe(self, handler: Callable[[Any], object], /) -> None: ...
    @overload
    def subscribe(self, event_type: type[E], handler: Callable[[E], object], /) -> None: ...
    def subscribe(self, first: Any, second: Any = None, /) -> None:
        """Call `handler` with each event of `event_type`, or with every event."""
        kind, handler = (object, first) if second is None else (first, second)
        if not isinstance(kind, type) or not callable(handler) or isinstance(handler, type):
            raise TypeError("Call subscribe(handler) or subscribe(EventClass, handler).")
        with self._lock:
            self._adopt_running_loop()
            listener = self._find(handler)
            if listener is None:
                listener = _Listener(handler)
                self._listeners.append(listener)
            listener.kinds = listener.kinds | {kind}

    @overload
    def unsubscribe(self, handler: Callable[[Any], object], /) -> None: ...
    @overload
    def unsubscribe(self, event_type: type[E], handler: Callable[[E], object], /) -> None: ...
    def unsubscribe(self, first: Any, second: Any = None, /) -> None:
        """Undo `subscribe`. Events that were dispatched before this still arrive."""
        with self._lock:
            listener = self._find(first if second is None else second)
            if listener is not None:
                listener.kinds = set() if second is None else listener.kinds - {first}
                if not listener.kinds:
                    self._listeners.remove(listener)

    def dispatch(self, event: object) -> Delivery:
        """Queue `event` for its listeners and return at once. Any object can be an event."""
        if isinstance(event, Event):
            event = masked(event)
        with self._lock:
            self._adopt_running_loop()
            views = [(listener, listener.view_of(event)) for listener in self._listeners]
            return Delivery([to.offer(view, self._loop) for to, view in views if view is not None])

    async def drain(self, patience: float) -> None:
        """Give the listeners `patience` seconds to catch up, then stop those that have not."""
        busy = [each.task for each in self._listeners if each.task and not each.task.done()]
        if busy:
            _, stuck = await asyncio.wait(busy, timeout=patience)
            for task in stuck:
                task.cancel()

    def _find(self, handler: object) -> _Listener | None:
        return next((each for each in self._listeners if each.handler == handler), None)

    def _adopt_running_loop(self) -> None:
        """A bus can be made, and subscribed to, before its event loop runs."""
        if self._loop is None or self._loop.is_closed():
            self._loop = _running_loop()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
