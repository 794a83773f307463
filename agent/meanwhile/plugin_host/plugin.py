"""One plugin through its saves: the last good version, and what is wrong with the newest."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from meanwhile.bus import EventBus
from meanwhile.events import PluginUpdated, Problem, ProblemSolved
from meanwhile.plugin_host.cache import PluginCache
from meanwhile.plugin_host.files import Found, PluginError, Stamp, read_code
from meanwhile.plugin_host.pool import WorkerPool
from meanwhile.plugin_host.version import Version
from meanwhile.threads import in_thread
from meanwhile.tools.source import Offer
from meanwhile.tools.spec import ToolSpec


class Plugin:
    def __init__(
        self,
        name: str,
        path: Path,
        pool: WorkerPool,
        cache: PluginCache,
        bus: EventBus,
        changed: Callable[[], None],
    ) -> None:
        self.name = name
        self.path = path
        self.error: str | None = None
        self.refreshing: asyncio.Task[None] | None = None
        self._pool = pool
        self._cache = cache
        self._bus = bus
        self._changed = changed
        self._stamp: Stamp | None = None
        self._good: Version | None = None
        self._save_error: str | None = None
        self._announced_tools: tuple[ToolSpec, ...] = ()

    @property
    def tools(self) -> tuple[ToolSpec, ...]:
        return self._good.specs if self._good else ()

    @property
    def offers(self) -> list[Offer]:
        good = self._good
        return [Offer(spec, str(self.path), good.run) for spec in good.specs] if good else []

    def refresh(self, found: Found, *, keep_worker: bool) -> None:
        """Load the files if they were saved. That supersedes a load which is under way."""
        if found.stamp != self._stamp:
            self._stamp = found.stamp
            if self.refreshing is not None:
                self.refreshing.cancel()
            self.refreshing = asyncio.create_task(self._load(found, keep_worker))

    def close(self) -> None:
        if self.refreshing is not None:
            self.refreshing.cancel()
        self._replace(None)

    def remove(self) -> None:
        self.close()
        self._cache.forget(self.path)
        self._changed()
        self._bus.dispatch(PluginUpdated(plugin=self.name, status="removed"))
        if self.error is not None:
            self._bus.dispatch(ProblemSolved(source=f"plugin:{self.name}"))

    async def _load(self, found: Found, keep_worker: bool) -> None:
        trusted = True
        if self._good is None and (cached := await in_thread(self._cache.read, self.path)):
            self._good = Version(cached.code, cached.specs, self._pool, self._version_changed)
            trusted = cached.trusted
        try:
            code = await in_thread(read_code, self.name, found)
            good = self._good
            if good is None or good.code != code or good.error or not trusted:
                await self._try(Version(code, (), self._pool, self._version_changed), keep_worker)
            self._save_error = None
        except PluginError as error:
            self._save_error = str(error)
        self._announce()

    async def _try(self, candidate: Version, keep_worker: bool) -> None:
        try:
            if await asyncio.shield(candidate.load()) is None:
                raise PluginError(candidate.error)
        except asyncio.CancelledError:
            candidate.retire()
            raise
        self._replace(candidate)
        self._cache.write(candidate.code, candidate.specs)
        if not keep_worker:
            candidate.rest()

    def _replace(self, version: Version | None) -> None:
        if self._good is not None:
            self._good.retire()
        self._good = version

    def _version_changed(self, version: Version) -> None:
        """Code that is unchanged can still fail, or offer other tools, in a later worker."""
        if version is not self._good:
            return
        if version.specs != self._announced_tools:
            self._cache.write(version.code, version.specs)
            self._announce()
        elif (self._save_error or version.error) != self.error:
            self._announce()

    def _announce(self) -> None:
        was_broken = self.error is not None
        self.error = self._save_error or (self._good.error if self._good else None)
        self._announced_tools = self.tools
        self._changed()
        self._bus.dispatch(
            PluginUpdated(
                plugin=self.name,
                status="loaded" if self.error is None else "failed",
                tools=tuple(spec.name for spec in self.tools),
                error=self.error,
            )
        )
        source = f"plugin:{self.name}"
        if self.error is not None:
            kept = (
                "\nIts last good version stays in use." if self.tools and self._save_error else ""
            )
            self._bus.dispatch(Problem(source=source, message=self.error + kept))
        elif was_broken:
            self._bus.dispatch(ProblemSolved(source=source))
