import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from meanwhile.core import prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.tools.plugins.client import Worker
from meanwhile.tools.plugins.files import PluginCode, PluginError
from meanwhile.tools.plugins.output import Output
from meanwhile.tools.plugins.pool import WorkerPool
from meanwhile.tools.source import Invocation, LiveValues, Outcome


class Version:
    """One version of a plugin's code, and the worker that runs it."""

    def __init__(
        self,
        code: PluginCode,
        specs: tuple[ToolSpec, ...],
        packages: tuple[str, ...],
        environment: Path | None,
        pool: WorkerPool,
        output: Output,
        changed: Callable[["Version"], None],
    ) -> None:
        """`changed` is called when a worker has reported its `specs`, or an `error`."""
        self.code = code
        self.specs = specs
        self.packages = packages
        self.environment = environment
        self.error: str | None = None
        self._output = output
        self._pool = pool
        self._changed = changed
        self._loading: asyncio.Task[Worker | None] | None = None
        self._calls = 0
        self._retired = False

    @property
    def is_installed(self) -> bool:
        return self.environment is None or os.path.isdir(self.environment)  # noqa: PTH112

    async def read_specs(self) -> bool:
        """Try to learn its `specs` without a worker of its own."""
        if self.environment is None:
            self.specs = await self._pool.reader.read(self.code, self._output) or ()
        return bool(self.specs)

    def load(self) -> asyncio.Task[Worker | None]:
        """Its worker, which is started if need be. None means that `error` says why not."""
        if self._loading is not None and self._loading.done():
            worker = self._loading.result()
            if worker is None or not worker.takes_calls:
                self._loading = None
        if self._loading is None:
            self._loading = asyncio.create_task(self._start_worker())
        return self._loading

    async def run(self, call: Invocation) -> Outcome:
        self._calls += 1
        try:
            loading = self.load()
            await call.wait_for(loading)
            if call.stop.is_set():
                return Outcome("cancelled")
            if worker := loading.result():
                return await worker.run(call)
            return Outcome("error", prompts.plugin_not_started(self.code.name, self.error or ""))
        finally:
            self._calls -= 1
            if self._retired:
                self.rest()

    async def read_choices(self, tool: str) -> LiveValues:
        if self.error or self._retired:
            return {}  # only a call is reason to start it again
        loading = self.load()
        await asyncio.wait([loading])
        worker = None if loading.cancelled() else loading.result()
        return await worker.read_choices(tool) if worker else {}

    def rest(self) -> None:
        """End the worker, unless it has work. The next call starts another."""
        if self._calls == 0 and self._loading is not None:
            loading, self._loading = self._loading, None
            if not loading.cancel() and (worker := loading.result()):
                worker.retire()

    def retire(self) -> None:
        """Calls that are running finish on this version. Then its worker ends."""
        self._retired = True
        self.rest()

    async def _start_worker(self) -> Worker | None:
        worker = None
        try:
            worker = await self._pool.take(self.code.path, self.environment, self._output)
            await worker.load(self.code, self.environment, self._take_specs)
        except (PluginError, OSError, asyncio.CancelledError) as error:
            if worker is not None:
                worker.retire()
            if isinstance(error, asyncio.CancelledError):
                raise
            own = isinstance(error, PluginError)
            self.error = str(error) if own else f"{self.code.path}: no process for it ({error})."
            self._changed(self)
            return None
        return worker

    def _take_specs(self, specs: tuple[ToolSpec, ...]) -> None:
        self.specs, self.error = specs, None
        self._changed(self)
