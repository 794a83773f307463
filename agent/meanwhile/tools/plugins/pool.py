import asyncio
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from meanwhile.tools.plugins.client import Worker
from meanwhile.tools.plugins.files import PluginError
from meanwhile.tools.plugins.output import Output
from meanwhile.tools.plugins.process import EXIT_GRACE, Child, spawn_worker
from meanwhile.tools.plugins.reader import SchemaReader
from meanwhile.tools.source import Services

FORKS = True
"""On Linux. Elsewhere each worker is a new interpreter."""


class WorkerPool:
    """Starts workers, keeps one spare, and ends them all."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._workers: set[Worker] = set()
        self._spare: Worker | None = None
        self._starting = asyncio.Semaphore(os.cpu_count() or 2)
        self._launch: Callable[[], Child] | None = None
        self._close_server: Callable[[], None] = lambda: None
        self.reader = SchemaReader(lambda: self._add(self._launcher()))

    def keep_spare(self) -> None:
        """From now on, have a worker waiting with its libraries loaded."""
        self._spare = self._add(self._launcher())

    async def take(self, plugin: str, packages: Path | None, output: Output) -> Worker:
        """A worker that has no plugin yet, and none of its own copies of these packages."""
        async with self._starting:
            worker = self._spare
            if worker is not None:
                self.keep_spare()
            if worker is None or not worker.takes_calls:
                worker = self._add(self._launcher())
            await _started(worker, output)
            if packages is None or not (shared := worker.libraries & _modules(packages)):
                return worker
            worker.retire()
            worker = self._add(partial(spawn_worker, packages))
            await _started(worker, output)
            if not worker.takes_calls:
                raise PluginError(
                    f"{plugin}: its packages bring a version of {', '.join(sorted(shared))} on "
                    "which Meanwhile's part of its process cannot run. Allow a current version."
                )
            return worker

    async def close(self) -> None:
        self._spare = None
        for worker in self._workers:
            worker.retire()
        await self._exits(EXIT_GRACE + 0.05)
        self._close_server()
        await self._exits(0.15)

    async def _exits(self, patience: float) -> None:
        if self._workers:
            await asyncio.wait([worker.exited for worker in self._workers], timeout=patience)

    def _launcher(self) -> Callable[[], Child]:
        if sys.platform == "linux" and FORKS and self._launch is None:
            from meanwhile.tools.plugins.forks import ForkServer

            server = ForkServer()
            self._launch, self._close_server = server.launch, server.close
        return self._launch or spawn_worker

    def _add(self, launch: Callable[[], Child]) -> Worker:
        worker = Worker(self._services, launch)
        self._workers.add(worker)
        worker.exited.add_done_callback(lambda _: self._workers.discard(worker))
        return worker


async def _started(worker: Worker, output: Output) -> None:
    worker.print_to(output)
    try:
        await worker.started.wait()
    except asyncio.CancelledError:
        worker.retire()
        raise


def _modules(packages: Path) -> set[str]:
    return {each.name.partition(".")[0] for each in packages.glob("*")}
