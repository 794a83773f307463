"""Calls that a plugin wants made later. `due_calls.py` makes them."""

import json
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any

from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.injected.database import as_json, transaction
from meanwhile.tools.injected.workspace import Workspace

MAX_PENDING = 1_000
_NEVER = datetime(3000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class ScheduledCall:
    """A tool call that is stored to be made at a later time."""

    key: str
    when: datetime
    """Naive if it follows the local clock."""
    tool: str
    arguments: dict[str, Any]
    label: str = ""
    every: timedelta | None = None
    """A watcher's time between runs."""
    paused_with: timedelta | None = None
    """The time that a paused call has left. Its `when` never comes."""


class Scheduler:
    """Scheduled calls survive restarts and sleep. One that was missed runs as soon as it can."""

    def __init__(self, workspace: Workspace, plugin: str) -> None:
        self._workspace, self._plugin = workspace, plugin

    def now(self) -> datetime:
        """The local time, with its offset. In a test, `Bench` sets it."""
        follow_time_zone()
        return datetime.fromtimestamp(self._workspace.clock(), UTC).astimezone()

    def call_at(
        self,
        when: datetime | timedelta,
        tool: str | Callable[..., Any],
        arguments: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        label: str = "",
        paused: bool = False,
    ) -> str:
        """Schedule one call, in place of any that has this `key`. Returns the key.

        A naive `when` follows the local clock, through summer time and travel. `label` is
        what the user sees under Upcoming, in place of the tool's description. A `paused` call is
        listed with the `timedelta` that it has left, and is not made.
        """
        left = None
        if paused:
            if not isinstance(when, timedelta):
                raise TypeError(f"A paused call takes the timedelta that is left, not {when!r}.")
            left, when = when, _NEVER
        if isinstance(when, timedelta):
            when = self.now() + when
        if not isinstance(when, datetime):
            raise TypeError(f"`when` must be a datetime or a timedelta, not {when!r}.")
        when.timestamp()  # raises now, and not in the session, for a year that is out of range
        key = secrets.token_hex(8) if key is None else key
        name, values = _name_of(tool), dict(arguments or {})
        return self._store(ScheduledCall(key, when, name, values, label, paused_with=left))

    def call_every(
        self,
        interval: timedelta,
        tool: str | Callable[..., Any],
        arguments: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        label: str = "",
    ) -> str:
        """Start a watcher, in place of any that has this `key`. Returns the key.

        It first runs after `interval`, and goes on until it is cancelled. A run that returns None
        leaves no card and says nothing. With no `key`, the tool and arguments make one.
        """
        if not isinstance(interval, timedelta):
            raise TypeError(f"`interval` must be a timedelta, not {interval!r}.")
        if interval <= timedelta():
            raise ValueError(f"`interval` must be longer than nothing, not {interval}.")
        name, values = _name_of(tool), dict(arguments or {})
        key = sha256(as_json([name, values]).encode()).hexdigest()[:16] if key is None else key
        return self._store(ScheduledCall(key, self.now() + interval, name, values, label, interval))

    def cancel(self, key: str) -> bool:
        """False if there was no such call."""
        with transaction(self._workspace.database) as db:
            delete = "DELETE FROM scheduled WHERE plugin = ? AND key = ?"
            return db.execute(delete, (self._plugin, key)).rowcount > 0

    def pending(self) -> list[ScheduledCall]:
        """This plugin's watchers, and its calls that have not begun, the soonest first."""
        follow_time_zone()
        with transaction(self._workspace.database) as db:
            rows = db.execute(
                "SELECT key, due, tool, arguments, label, every, paused_with FROM scheduled "
                "WHERE plugin = ? AND (taken_by IS NULL OR every) ORDER BY id",
                (self._plugin,),
            ).fetchall()
        calls = [
            ScheduledCall(
                key,
                datetime.fromisoformat(due),
                tool,
                json.loads(arguments),
                label,
                timedelta(seconds=every) if every else None,
                None if left is None else timedelta(seconds=left),
            )
            for key, due, tool, arguments, label, every, left in rows
        ]
        return sorted(calls, key=lambda call: call.when.timestamp())

    def _store(self, call: ScheduledCall) -> str:
        every = call.every.total_seconds() if call.every else None
        left = None if call.paused_with is None else call.paused_with.total_seconds()
        what = (call.tool, as_json(call.arguments), " ".join(call.label.split()))
        row = (self._plugin, call.key, call.when.isoformat(), *what, every, left)
        with transaction(self._workspace.database) as db:
            columns = "plugin, key, due, tool, arguments, label, every, paused_with"
            db.execute(f"REPLACE INTO scheduled ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            count = "SELECT count(*) FROM scheduled WHERE plugin = ?"
            if db.execute(count, (self._plugin,)).fetchone()[0] > MAX_PENDING:
                raise MeanwhileError(f"A plugin may have {MAX_PENDING:,} calls scheduled.")
        return call.key


def follow_time_zone() -> None:
    """The C library reads the zone once, and a laptop travels."""
    if hasattr(time, "tzset"):
        time.tzset()


def _name_of(tool: str | Callable[..., Any]) -> str:
    name = tool if isinstance(tool, str) else getattr(tool, "__meanwhile_tool__", tool)
    name = getattr(name, "name", name)
    if not isinstance(name, str):
        raise TypeError(f"{tool!r} is not a tool. Pass a tool, or its name.")
    return name
