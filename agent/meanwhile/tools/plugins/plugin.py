import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from meanwhile.core.bus import EventBus
from meanwhile.core.events import PluginUpdated, Problem, ProblemSolved
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.threads import in_thread
from meanwhile.tools.plugins.cache import PluginCache
from meanwhile.tools.plugins.choices import Choices
from meanwhile.tools.plugins.environments import Environments
from meanwhile.tools.plugins.files import Found, PluginCode, PluginError, read_code
from meanwhile.tools.plugins.installer import Installation
from meanwhile.tools.plugins.output import Output
from meanwhile.tools.plugins.pool import WorkerPool
from meanwhile.tools.plugins.requirements import declared_packages
from meanwhile.tools.plugins.version import Version
from meanwhile.tools.results import cut
from meanwhile.tools.source import Offer


@dataclass(frozen=True)
class Surroundings:
    """What the plugins of a folder share."""

    pool: WorkerPool
    cache: PluginCache
    choices: Choices
    environments: Environments
    bus: EventBus
    changed: Callable[[], None]


class Plugin:
    """One plugin through its saves: the last good version, and what is wrong with the newest."""

    def __init__(self, name: str, path: Path, around: Surroundings, *, builtin: bool) -> None:
        self.name = name
        self.path = path
        self.builtin = builtin
        self.enabled = True
        self.error: str | None = None
        self.packages: tuple[str, ...] = ()
        """Those that its newest save declares."""
        self.message = ""
        """What it is waiting for, or installing."""
        self.progress: float | None = None
        self.refreshing: asyncio.Task[None] | None = None
        self._around = around
        self._found: Found | None = None
        self._output = Output()
        self._good: Version | None = None
        self._hold_up: Literal["waiting", "installing"] | None = None
        self._save_error: str | None = None
        self._announced_tools: tuple[ToolSpec, ...] = ()
        self._has_problem = False

    @property
    def status(self) -> Literal["loaded", "failed", "disabled", "waiting", "installing"]:
        if not self.enabled:
            return "disabled"
        return self._hold_up or ("loaded" if self.error is None else "failed")

    @property
    def tools(self) -> tuple[ToolSpec, ...]:
        return self._good.specs if self._good else ()

    @property
    def offers(self) -> list[Offer]:
        if (good := self._good) is None:
            return []
        specs = (replace(spec, family=self.name) for spec in good.specs)
        return [
            Offer(spec, str(self.path), good.run, partial(good.read_choices, spec.name))
            for spec in specs
        ]

    @property
    def output(self) -> str:
        return self._output.text

    @property
    def wanted_packages(self) -> tuple[str, ...]:
        """Those that await the user's consent."""
        return self.packages if self.status == "waiting" else ()

    @property
    def settings_schema(self) -> dict[str, Any] | None:
        return next((spec.settings for spec in self.tools if spec.settings), None)

    @property
    def is_settled(self) -> bool:
        return self.refreshing is None or self.refreshing.done()

    @property
    def environments(self) -> list[Path | None]:
        """Those of its newest save and of its last good version."""
        return [self._place(self.packages), self._good.environment if self._good else None]

    def refresh(self, found: Found, *, keep_worker: bool) -> None:
        """Load it again if the files were saved, or the user has made a choice about it."""
        choices = self._around.choices
        is_due = (
            found != self._found
            or choices.is_enabled(self.name) != self.enabled
            or (self.status == "waiting" and choices.allows(self.name, self.packages))
        )
        if is_due:
            self.reload(found, keep_worker=keep_worker)

    def reload(self, found: Found, *, keep_worker: bool = True, force: bool = False) -> None:
        """This supersedes a load that is under way. `force` imports even unchanged code."""
        if self.refreshing is not None:
            self.refreshing.cancel()
        self._found = found
        self.enabled = self._around.choices.is_enabled(self.name)
        if self.enabled:
            self.refreshing = asyncio.create_task(self._load(found, keep_worker, force))
        else:
            self._replace(None)
            self._save_error = None
            self._announce(None)

    async def settled(self) -> None:
        """Wait until no load is under way."""
        while self.refreshing is not None and not self.is_settled:
            await asyncio.wait([self.refreshing])

    def close(self) -> None:
        if self.refreshing is not None:
            self.refreshing.cancel()
        self._replace(None)

    def remove(self) -> None:
        self.close()
        self._around.cache.forget(self.path)
        self._around.changed()
        self._around.bus.dispatch(PluginUpdated(plugin=self.name, status="removed"))
        self._report(None)

    async def _load(self, found: Found, keep_worker: bool, force: bool) -> None:
        self._save_error = None
        try:
            if self._good is None and not await self._restore():
                force = True
            candidate = self._version(await in_thread(read_code, self.name, found))
            self.packages = candidate.packages
            good = self._good
            if force or good is None or good.code != candidate.code or good.error:
                if not await self._provide_packages(candidate):
                    return
                await self._try(candidate, keep_worker)
        except PluginError as error:
            self._save_error = str(error)
        self._announce(None)

    async def _restore(self) -> bool:
        """Take the last good version from the cache. True if its schemas can be trusted."""
        cached = await in_thread(self._around.cache.read, self.path)
        if cached is None:
            return False
        with contextlib.suppress(PluginError):  # it may have been good on another Python
            if (version := self._version(cached.code, cached.specs)).is_installed:
                self._good = version
        return cached.trusted

    def _version(self, code: PluginCode, specs: tuple[ToolSpec, ...] = ()) -> Version:
        packages = declared_packages(code)
        return Version(
            code,
            specs,
            packages,
            self._place(packages),
            self._around.pool,
            self._output,
            self._version_changed,
        )

    def _place(self, packages: tuple[str, ...]) -> Path | None:
        return self._around.environments.place(self.path, packages)

    async def _provide_packages(self, candidate: Version) -> bool:
        """False if the user has yet to agree."""
        good, names = self._good, ", ".join(self.packages)
        is_in_use = good is not None and good.packages == self.packages and good.is_installed
        if candidate.environment is None or is_in_use:
            return True
        if not self._around.choices.allows(self.name, self.packages):
            self._announce("waiting", f"It needs these packages: {names}.")
            return False
        if not candidate.is_installed:
            self._announce("installing", f"Installing {names}")
            job = Installation(self.path, self.packages, self._around.environments, self._output)
            await job.run(candidate.environment, self._publish)
        return True

    async def _try(self, candidate: Version, keep_worker: bool) -> None:
        try:
            is_read = not keep_worker and await candidate.read_specs()
            if not is_read and await asyncio.shield(candidate.load()) is None:
                raise PluginError(candidate.error)
            _check_settings(candidate)
        except (asyncio.CancelledError, PluginError):
            candidate.retire()
            raise
        self._replace(candidate)
        self._around.cache.write(candidate.code, candidate.specs)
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
            self._around.cache.write(version.code, version.specs)
        elif self._fault() == self.error:
            return
        self._announce(self._hold_up, self.message)

    def _fault(self) -> str | None:
        fault = self._save_error or (self._good.error if self._good else None)
        return fault and cut(fault)

    def _announce(
        self, hold_up: Literal["waiting", "installing"] | None, message: str = ""
    ) -> None:
        self._hold_up = hold_up
        self.error = self._fault()
        self._announced_tools = self.tools
        self._around.changed()
        self._publish(message, None)
        problem = self.error
        if hold_up == "waiting":
            name = self.name if self.name.isidentifier() else f'"{self.name}"'
            problem = (
                f"The plugin {self.name} needs these packages: {', '.join(self.packages)}. "
                f"Allow them on the Plugins page, or run `meanwhile plugins allow {name}`."
            )
        if problem and self.tools and (self._save_error or hold_up == "waiting"):
            problem += "\nIts last good version stays in use."
        self._report(problem)

    def _publish(self, message: str, progress: float | None) -> None:
        self.message, self.progress = message, progress
        self._around.bus.dispatch(
            PluginUpdated(
                plugin=self.name,
                status=self.status,
                tools=tuple(spec.name for spec in self.tools),
                error=self.error,
                message=message or None,
                progress=progress,
            )
        )

    def _report(self, problem: str | None) -> None:
        source = f"plugin:{self.name}"
        if problem is not None:
            self._around.bus.dispatch(Problem(source=source, message=problem))
        elif self._has_problem:
            self._around.bus.dispatch(ProblemSolved(source=source))
        self._has_problem = problem is not None


def _check_settings(version: Version) -> None:
    """A plugin has one file and one form, and each class would refuse the other's values."""
    specs = [spec for spec in version.specs if spec.settings]
    for other in specs:
        if other.settings != specs[0].settings:
            raise PluginError(
                f"{version.code.path}: {specs[0].name} and {other.name} take different settings "
                "classes. Put all of a plugin's settings in one class."
            )
