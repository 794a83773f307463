"""Starts workers, keeps one spare, and ends them all."""

import asyncio
import os

from meanwhile.plugin_host.client import Worker
from meanwhile.tools.source import Services


class WorkerPool:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._workers: set[Worker] = set()
        self._spare: Worker | None = None
        self._starting = asyncio.Semaphore(os.cpu_count() or 2)

    def keep_spare(self) -> None:
        """From now on, have a worker waiting with its libraries loaded."""
        self._spare = self._spawn()

    async def take(self) -> Worker:
        """A worker that has no plugin yet."""
        async with self._starting:
            worker = self._spare
            if worker is not None:
                self.keep_spare()
            if worker is None or not worker.takes_calls:
                worker = self._spawn()
            try:
                await worker.started.wait()
            except asyncio.CancelledError:
                worker.retire()
                raise
            return worker

    async def close(self) -> None:
        self._spare = None
        for worker in self._workers:
            worker.retire()
        if self._workers:
            await asyncio.wait([worker.exited for worker in self._workers], timeout=0.5)

    def _spawn(self) -> Worker:
        worker = Worker(self._services)
        self._workers.add(worker)
        worker.exited.add_done_callback(lambda _: self._workers.discard(worker))
        return worker
