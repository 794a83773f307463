"""The plugins in some folders, as a source of tools."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from meanwhile.plugin_host.cache import PluginCache
from meanwhile.plugin_host.files import Found, find_plugins
from meanwhile.plugin_host.plugin import Plugin
from meanwhile.plugin_host.pool import WorkerPool
from meanwhile.threads import in_thread
from meanwhile.tools.source import Offer, Services

LOOK_EVERY = 0.4
SETTLE = 0.1
"""A change counts once it has lasted this long: editors save in several steps."""
START_PATIENCE = 8.0
"""When watching, a plugin that takes longer to load than this joins the session later."""


class PluginFolder:
    def __init__(
        self, folders: Sequence[Path], cache_dir: Path, *, watch: bool = True, recheck: bool = False
    ) -> None:
        """Earlier folders win, both for a plugin's name and for a tool's.

        With `recheck`, plugins that have not changed are imported too: what they load may have.
        """
        self._folders = [folder.absolute() for folder in folders]
        self._cache = PluginCache(cache_dir, trust=not recheck)
        self._watch = watch
        self._plugins: dict[str, Plugin] = {}
        self._pool: WorkerPool | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._closed = False

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        return tuple(self._plugins.values())

    @property
    def offers(self) -> Sequence[Offer]:
        return [offer for plugin in self.plugins for offer in plugin.offers]

    async def start(self, services: Services, changed: Callable[[], None]) -> None:
        found = await self._look()
        if self._closed:
            return
        self._pool = pool = WorkerPool(services)
        self._new_plugin = partial(
            Plugin, pool=pool, cache=self._cache, bus=services.bus, changed=changed
        )
        self._apply(found, keep_workers=False)
        if loads := [plugin.refreshing for plugin in self.plugins if plugin.refreshing]:
            await asyncio.wait(loads, timeout=START_PATIENCE if self._watch else None)
        if self._watch and not self._closed:
            pool.keep_spare()
            self._watcher = asyncio.create_task(self._follow(found))

    async def close(self) -> None:
        self._closed = True
        if self._watcher is not None:
            self._watcher.cancel()
        for plugin in self.plugins:
            plugin.close()
        if self._pool is not None:
            await self._pool.close()

    async def _follow(self, applied: dict[str, Found]) -> None:
        """Polls, because notifications miss linked files, network drives and a new folder."""
        pause = LOOK_EVERY
        while True:
            await asyncio.sleep(pause)
            began = time.monotonic()
            found = await self._look()
            pause = min(max(LOOK_EVERY, 50 * (time.monotonic() - began)), 5 * LOOK_EVERY)
            if found != applied:
                await asyncio.sleep(SETTLE)
                applied = _settled(applied, found, await self._look())
                self._apply(applied, keep_workers=True)

    async def _look(self) -> dict[str, Found]:
        return await in_thread(find_plugins, self._folders)

    def _apply(self, found: dict[str, Found], *, keep_workers: bool) -> None:
        for name, plugin in list(self._plugins.items()):
            if name not in found or found[name].path != plugin.path:
                self._plugins.pop(name).remove()
        self._plugins = {
            name: self._plugins.get(name) or self._new_plugin(name, each.path)
            for name, each in found.items()
        }
        for name, each in found.items():
            self._plugins[name].refresh(each, keep_worker=keep_workers)


def _settled(
    applied: dict[str, Found], first: dict[str, Found], second: dict[str, Found]
) -> dict[str, Found]:
    """What two looks agree on. A plugin that is still changing stays as it was."""
    settled = {}
    for name in second | applied:
        steady = first.get(name) == second.get(name)
        if state := (second if steady else applied).get(name):
            settled[name] = state
    return settled
