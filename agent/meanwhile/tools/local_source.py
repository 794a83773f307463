import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from meanwhile.tools.choices import read_all
from meanwhile.tools.registry import Tools
from meanwhile.tools.source import Offer, Services


class LocalSource:
    """The tool source for functions that run in this process."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._services: Services | None = None
        self._stop_watching: Callable[[], None] | None = None

    @property
    def offers(self) -> Sequence[Offer]:
        if self._services is None:
            return ()
        return [
            Offer(
                tool.spec,
                "the program's own tools",
                partial(tool.run, self._services),
                partial(read_all, tool.signature.live),
            )
            for tool in self._tools
        ]

    async def start(self, services: Services, changed: Callable[[], None]) -> None:
        self._services = services
        loop = asyncio.get_running_loop()
        self._stop_watching = self._tools._watch(lambda: loop.call_soon_threadsafe(changed))

    async def close(self) -> None:
        if self._stop_watching is not None:
            self._stop_watching()
            self._stop_watching = None
