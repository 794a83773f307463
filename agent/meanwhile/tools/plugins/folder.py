import asyncio
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from meanwhile.system.threads import in_thread
from meanwhile.system.watching import LOOK_EVERY, next_change
from meanwhile.tools.plugins.cache import PluginCache
from meanwhile.tools.plugins.choices import Choices
from meanwhile.tools.plugins.dropped import copy_in
from meanwhile.tools.plugins.environments import Environments
from meanwhile.tools.plugins.files import Found, PluginError, find_plugins
from meanwhile.tools.plugins.plugin import Plugin, Surroundings
from meanwhile.tools.plugins.pool import WorkerPool
from meanwhile.tools.source import Offer, Services

START_PATIENCE = 8.0
"""When watching, a plugin that takes longer to load than this joins the session later."""

_Look = tuple[dict[str, Found], frozenset[str]]


class PluginFolder:
    """The plugins in some folders, as a source of tools, and what the user can do with them."""

    def __init__(
        self,
        folders: Sequence[Path],
        cache_dir: Path,
        *,
        state_dir: Path | None = None,
        watch: bool = True,
        recheck: bool = False,
    ) -> None:
        """The first folder is the user's. Earlier ones win, for a plugin's name and a tool's.

        `state_dir` keeps the user's choices and installed packages.
        With `recheck`, plugins that have not changed are imported too: what they load may have.
        """
        self._folders = [folder.absolute() for folder in folders]
        self._cache = PluginCache(cache_dir, trust=not recheck)
        state_dir = (state_dir or cache_dir).absolute()
        self._choices = Choices(state_dir / "choices")
        self._environments = Environments(state_dir / "packages")
        self._watch = watch
        self._plugins: dict[str, Plugin] = {}
        self._applied: dict[str, Found] = {}
        self._around: Surroundings | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._closed = False

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        return tuple(self._plugins.values())

    @property
    def offers(self) -> Sequence[Offer]:
        return [offer for plugin in self.plugins for offer in plugin.offers]

    def plugin(self, name: str) -> Plugin:
        if plugin := self._plugins.get(unicodedata.normalize("NFC", name)):
            return plugin
        names = ", ".join(self._plugins) or "none"
        raise PluginError(f"There is no plugin named {name}. The plugins are: {names}.")

    async def start(self, services: Services, changed: Callable[[], None]) -> None:
        found, chosen = await self._look(), self._choices.all()
        if self._closed:
            return
        pool = WorkerPool(services)
        self._around = Surroundings(
            pool, self._cache, self._choices, self._environments, services.bus, changed
        )
        self._apply(found, keep_workers=False)
        if loads := [plugin.refreshing for plugin in self.plugins if plugin.refreshing]:
            await asyncio.wait(loads, timeout=START_PATIENCE if self._watch else None)
        if self._closed:
            return
        if self._watch:
            pool.keep_spare()
            self._watcher = asyncio.create_task(self._follow(chosen))
        await self._sweep()

    async def close(self) -> None:
        self._closed = True
        if self._watcher is not None:
            self._watcher.cancel()
        for plugin in self.plugins:
            plugin.close()
        if self._around is not None:
            await self._around.pool.close()

    def set_enabled(self, name: str, on: bool) -> None:
        """It is remembered. Calls that are running finish."""
        plugin = self.plugin(name)
        self._choices.set_enabled(plugin.name, on)
        self._apply(self._applied, keep_workers=True)

    def reload(self, name: str) -> None:
        """Import it in a new process, and install its packages if they are allowed but missing."""
        plugin = self.plugin(name)
        plugin.reload(self._applied[plugin.name], force=True)

    async def allow_packages(self, name: str, packages: Sequence[str]) -> None:
        """Agree to the list that the user was shown, and wait until the plugin has loaded.

        Cancelling this stops the installation and takes the consent back.
        """
        plugin = self.plugin(name)
        if not plugin.enabled:
            raise PluginError(f"The plugin {name} is disabled. Enable it first.")
        if sorted(packages) != sorted(plugin.packages):
            now = ", ".join(plugin.packages) or "no packages"
            raise PluginError(f"The plugin {name} has changed, and now asks for {now}.")
        self._choices.allow(plugin.name, plugin.packages)
        self.reload(name)
        try:
            await plugin.settled()
        except asyncio.CancelledError:
            if not self._closed and plugin in self.plugins:
                self._choices.withdraw(plugin.name)
                self.reload(name)
            raise
        if plugin.error is not None:
            raise PluginError(plugin.error)
        if self._closed or plugin.status != "loaded" or plugin not in self.plugins:
            raise PluginError(f"The packages of {name} were not installed: it was interrupted.")

    async def install(self, path: Path, replace: bool = False) -> Path:
        """Copy a plugin or a file of MCP servers into the user's folder, and start to load it."""
        copy = await in_thread(copy_in, path, self._folders[0], replace=replace)
        self._apply(await self._look(), keep_workers=True)
        return copy

    async def _follow(self, chosen: frozenset[str]) -> None:
        def look() -> _Look:
            return find_plugins(self._folders), self._choices.all()

        def known() -> _Look:
            return self._applied, chosen

        while True:
            (first, _), (second, chosen) = await next_change(look, known, LOOK_EVERY)
            self._apply(_settled(self._applied, first, second), keep_workers=True)

    async def _look(self) -> dict[str, Found]:
        return await in_thread(find_plugins, self._folders)

    def _apply(self, found: dict[str, Found], *, keep_workers: bool) -> None:
        if self._around is None or self._closed:
            return
        for name in list(self._plugins):
            if name not in found or found[name].path != self._applied[name].path:
                self._plugins.pop(name).remove()
        self._applied = found
        self._plugins = {
            name: self._plugins.get(name) or self._new_plugin(name, Path(each.path), self._around)
            for name, each in found.items()
        }
        for name, each in found.items():
            self._plugins[name].refresh(each, keep_worker=keep_workers)

    def _new_plugin(self, name: str, path: Path, around: Surroundings) -> Plugin:
        return Plugin(name, path, around, builtin=path.parent != self._folders[0])

    async def _sweep(self) -> None:
        """Only at the start, when no call can be running on packages that a save replaced."""
        known = (each for each in self.plugins if each.status == "loaded" and each.is_settled)
        await in_thread(self._environments.sweep, {each.path: each.environments for each in known})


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
