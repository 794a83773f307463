"""The user's saved scripts: checking, saving, scheduling and deleting them, with no model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from meanwhile import markup
from meanwhile.scripts.check import faults_of
from meanwhile.scripts.parameters import Parameters
from meanwhile.scripts.toolbox import Signatures, Toolbox
from meanwhile.session.store.scripts import Scripts, key_of
from meanwhile.spoken import When, in_words
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools import script_tools
from meanwhile.tools.injected.scheduler import ScheduledCall, Scheduler
from meanwhile.tools.schema import Schema
from meanwhile.tools.tool_result import ToolResult

LONGEST_NAME = 80
SHORTEST_REPEAT = 60
MOST_SAID = 10


@dataclass(frozen=True)
class Routine:
    """A saved script, as the user sees it."""

    name: str
    code: str
    parameters: Schema
    timing: str = ""
    """When it runs by itself, in words."""


class Routines:
    """A session's saved scripts. Its methods raise `MeanwhileError`, with the cause."""

    def __init__(
        self, scripts: Scripts, scheduler: Scheduler | None, toolbox: Callable[[], Toolbox]
    ) -> None:
        self._scripts, self._scheduler, self._toolbox = scripts, scheduler, toolbox
        self.parameters: dict[str, Schema] = {}
        """By name, for each one that was there at the last `refresh`."""
        self.watchers: list[Callable[[], None]] = []
        """Each is called after a change."""

    async def refresh(self) -> None:
        saved = await self._scripts.all()
        self.parameters = {each.name: Parameters(each.code).schema for each in saved}
        for watcher in self.watchers:
            watcher()

    async def all(self) -> list[Routine]:
        timings = {call.key: self._timing(call) for call in await self._scheduled()}
        return [
            Routine(x.name, x.code, Parameters(x.code).schema, timings.get(key_of(x.name), ""))
            for x in await self._scripts.all()
        ]

    async def told(self) -> ToolResult[None]:
        """The list, to say and to show."""
        if not (routines := await self.all()):
            return ToolResult("You have no routines. Write one on the Routines page.")
        count, names = len(routines), [each.name for each in routines[:MOST_SAID]]
        more = f", and {count - MOST_SAID} more" if count > MOST_SAID else ""
        rows = ((x.name, ", ".join(x.parameters["properties"]), x.timing) for x in routines)
        return ToolResult(
            f"You have {count} routine{'s' * (count > 1)}: {', '.join(names)}{more}.",
            markup.table(["Routine", "Takes", "Runs"], rows),
        )

    def functions(self) -> dict[str, str]:
        """What a script may call: each name, with its signature and description."""
        return {
            name: f"{name}{Signatures().of(name, spec)}  # {spec.description}"
            for name, spec in sorted(self._toolbox().items())
        }

    async def check(self, code: str) -> list[str]:
        """Its faults. Nothing is run."""
        return await in_thread(faults_of, Parameters(code).with_samples(), self._toolbox(), None)

    async def save(self, name: str, code: str, *, replaces: str | None = None) -> None:
        """Work in progress may be saved. `replaces` is the name that it had so far."""
        if len(name) > LONGEST_NAME:
            raise MeanwhileError(f"A routine's name may have {LONGEST_NAME} characters.")
        is_renamed = replaces is None or key_of(replaces) != key_of(name)
        if is_renamed and (other := await self._scripts.get(name)):
            raise MeanwhileError(f"There is a routine named {other.name}. Choose another name.")
        old = await self._scripts.get(replaces) if replaces else None
        # An edit may leave in what outside text dictated, so the mark stays.
        read_outside = bool(old and old.details.get("read_outside", True))
        await self._scripts.save(name, code, {"task": name, "read_outside": read_outside})
        if old and is_renamed:
            for call in await self._scheduled(old.name):
                await self._set(call.when, call.arguments | {"name": " ".join(name.split())})
            await self.delete(old.name)
        await self.refresh()

    async def delete(self, name: str) -> None:
        await self.unschedule(name)
        await self._scripts.delete(name)
        await self.refresh()

    async def schedule(self, name: str, words: str, values: Mapping[str, Any]) -> None:
        """`words` are a time as a reminder takes it, such as "every weekday at 8 am"."""
        if (saved := await self._scripts.get(name)) is None:
            raise MeanwhileError(f"There is no routine named {name}. Save it first.")
        if faults := Parameters(saved.code).faults(values):
            raise MeanwhileError(" ".join(faults))
        try:
            when = When.read(words)
        except ValueError as error:
            raise MeanwhileError(str(error)) from None
        now = self._schedule.now()
        if question := when.question(now):
            raise MeanwhileError(question)
        if not when.has_time:
            raise MeanwhileError("At what time of day should it run?")
        if (due := when.resolve(now)).timestamp() <= now.timestamp():
            raise MeanwhileError("That time has passed. Give a later one.")
        second = when.following(now, due) if when.repeats else None
        if second and second.timestamp() - due.timestamp() < SHORTEST_REPEAT:
            raise MeanwhileError("It can repeat once a minute at most.")
        plan = {"when": when.words, "since": now.isoformat()}
        await self._set(due, {"name": saved.name, "arguments": dict(values), **plan})
        await self.refresh()

    async def unschedule(self, name: str) -> None:
        was_set = (
            await in_thread(self._scheduler.cancel, key_of(name)) if self._scheduler else False
        )
        if was_set:
            await self.refresh()

    async def schedule_next(self, arguments: dict[str, Any]) -> None:
        """As a scheduled run begins. Its own row goes, so that a crash does not start it twice."""
        when, since = _plan_in(arguments)
        if when.repeats and (due := when.following(since, self._schedule.now())):
            await self._set(due, arguments)
        else:
            await self.unschedule(arguments["name"])

    @property
    def _schedule(self) -> Scheduler:
        if self._scheduler is None:
            raise MeanwhileError("This session makes no scheduled calls.")
        return self._scheduler

    async def _scheduled(self, name: str | None = None) -> list[ScheduledCall]:
        calls = await in_thread(self._scheduler.pending) if self._scheduler else []
        return [call for call in calls if name is None or call.key == key_of(name)]

    async def _set(self, due: datetime, arguments: dict[str, Any]) -> None:
        name, call_at = arguments["name"], self._schedule.call_at
        named = partial(call_at, key=key_of(name), label=f"Routine: {name}")
        await in_thread(named, due, script_tools.RUN_DUE, arguments)

    def _timing(self, call: ScheduledCall) -> str:
        (when, since), today = _plan_in(call.arguments), self._schedule.now().date()
        if when.repeats:
            return when.described(since, today)
        return in_words(call.when.astimezone().replace(tzinfo=None), today)


def _plan_in(arguments: Mapping[str, Any]) -> tuple[When, datetime]:
    return When.read(arguments["when"]), datetime.fromisoformat(arguments["since"])
