import asyncio
import time
from collections.abc import Awaitable, Callable

from meanwhile.engines.cloud.faults import DroppedError
from meanwhile.engines.cloud.timeouts import Timeouts


class Reconnector:
    """Holds a connection for as long as it is wanted, and tries again when it drops."""

    def __init__(
        self,
        timeouts: Timeouts,
        *,
        converse: Callable[[], Awaitable[None]],
        dropped: Callable[[], None],
        gave_up: Callable[[Exception], None],
    ) -> None:
        """`converse` connects, and runs until it raises."""
        self._timeouts = timeouts
        self._converse, self._dropped, self._gave_up = converse, dropped, gave_up
        self._task: asyncio.Task[None] | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self._failures = 0
        self._down_since: float | None = None

    def open(self) -> None:
        if not self._task:
            self._failures, self._down_since = 0, None
            self._task = asyncio.create_task(self._run())

    def renew(self) -> None:
        """Replace a connection that still works. It counts as a try, in case none ever does."""
        self.hang_up()
        if self._failures < len(self._timeouts.backoff):
            self._failures += 1
            self._task = asyncio.create_task(self._run())

    def connected(self) -> None:
        self._down_since = None

    def reset_tries(self) -> None:
        """For a new request or a finished one. Not for connecting: a server may accept and drop."""
        self._failures = 0

    def hang_up(self) -> None:
        task, self._task = self._task, None
        if task:
            task.cancel()
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        self.hang_up()
        await asyncio.gather(*self._closing, return_exceptions=True)

    async def _run(self) -> None:
        while True:
            try:
                await self._converse()
            except Exception as error:
                if self._task is not asyncio.current_task():
                    return
                if not (isinstance(error, DroppedError) and self._may_try_again()):
                    self._task = None
                    self._gave_up(error)
                    return
            wait = self._timeouts.backoff[self._failures]
            self._failures += 1
            self._dropped()
            await asyncio.sleep(wait)

    def _may_try_again(self) -> bool:
        now = time.monotonic()
        self._down_since = self._down_since or now
        in_time = now - self._down_since < self._timeouts.outage
        return in_time and self._failures < len(self._timeouts.backoff)
