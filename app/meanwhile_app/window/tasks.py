import asyncio
from collections.abc import Coroutine


class TaskSet:
    """Work that a click begins, and that must not outlive the session."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def run(self, work: Coroutine[None, None, None], *, replacing: str | None = None) -> None:
        """`replacing` names the task, and cancels an earlier one of that name."""
        if replacing:
            self.cancel(replacing)
        task = asyncio.create_task(work, name=replacing)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def cancel(self, name: str) -> None:
        for task in self._tasks:
            if task.get_name() == name:
                task.cancel()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)
