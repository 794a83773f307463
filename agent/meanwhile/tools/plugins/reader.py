"""Reads many plugins' schemas in one worker, so that a first start is quick on every system.

It is only a short cut. Whatever goes wrong here, the plugin is then loaded in a worker of its own.
"""

import asyncio
from collections.abc import Callable

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.tools.plugins.client import Worker
from meanwhile.tools.plugins.files import PluginCode
from meanwhile.tools.plugins.output import Output

PATIENCE = 1.0
"""Seconds for which one plugin's import may hold up the others."""


class SchemaReader:
    """Reads many plugins' schemas in one worker, so that a first start is quick on every system."""

    def __init__(self, new_worker: Callable[[], Worker]) -> None:
        self._new_worker = new_worker
        self._worker: Worker | None = None
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def read(self, code: PluginCode, output: Output) -> tuple[ToolSpec, ...] | None:
        self._waiting += 1
        try:
            async with self._turn:
                return await self._read(code, output)
        finally:
            self._waiting -= 1
            if not self._waiting and self._worker is not None:
                self._worker.retire()

    async def _read(self, code: PluginCode, output: Output) -> tuple[ToolSpec, ...] | None:
        if self._worker is None or not self._worker.takes_calls:
            self._worker = self._new_worker()
        worker, reading = self._worker, None
        try:
            await worker.started.wait()
            reading = await worker.read(code, PATIENCE)
        finally:
            if reading is None or reading["spoiled"]:
                worker.retire()
        if reading is None or not reading["tools"]:
            return None
        output.keep(reading["printed"].encode(errors="replace"))
        return tuple(map(ToolSpec.from_json, reading["tools"]))
