"""Hands out each scheduled call once, when it is due, however many sessions share the file.

A call stays in the file until it has ended. If the process that took it dies, it is due again,
and marked as one that may have run.

A tool repeats by scheduling its own next call. That call is given the `pace` of the series, so
that one which fails before it has scheduled another does not end the series. The first has no
pace, so if it fails the user is asked whether to run it again. A watcher's row stays, and is due
again `every` seconds after each run.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import psutil

from meanwhile.tools.injected.database import transaction
from meanwhile.tools.injected.scheduler import follow_time_zone
from meanwhile.tools.injected.workspace import Workspace

RETRY_PAUSES = (5, 60, 600, 3600)
"""Seconds before each further try of an idempotent call that failed."""
SERIES_FAILURES = 10
"""So many turns of a series may fail in a row, and it still goes on."""
_RESTORED = ("plugin", "key", "due", "tool", "arguments", "label", "every", "pace", "paused_with")
_CUT_OFF = "0 0"
"""Taken by a process that is never alive."""


@dataclass(frozen=True)
class DueCall:
    """A scheduled call whose time has come."""

    id: int
    plugin: str
    tool: str
    arguments: dict[str, Any]
    due: datetime
    pace: float | None
    may_have_run: bool
    newest_id: int
    """A call with a higher id was scheduled after this one began."""
    taken_at: float
    key: str
    label: str
    every: float | None
    is_taken: bool
    """A session that is alive is running it."""
    paused_with: float | None

    @property
    def public_id(self) -> str:
        """It outlasts a new time for the same key."""
        return f"upcoming:{self.plugin}:{self.key}"


class DueCalls:
    """The scheduled calls of a workspace, as a session takes them. Its methods block."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._failures: Counter[int] = Counter()

    def upcoming(self) -> list[DueCall]:
        """The watchers and all that nobody is running, soonest first. It works on a full disk."""
        if not self._workspace.database.exists():
            return []
        with transaction(self._workspace.database) as db:
            return [call for call in self._all(db) if call.every or not call.is_taken]

    def remove(self, public_id: str) -> dict[str, Any] | None:
        """Returns what `restore` takes, or None if there is no such call."""
        with transaction(self._workspace.database) as db:
            call = next((each for each in self._all(db) if each.public_id == public_id), None)
            if call is None:
                return None
            select = f"SELECT {', '.join(_RESTORED)} FROM scheduled WHERE id = ?"
            row = db.execute(select, (call.id,)).fetchone()
            db.execute("DELETE FROM scheduled WHERE id = ?", (call.id,))
        return dict(zip(_RESTORED, row, strict=True))

    def restore(self, row: Mapping[str, Any]) -> None:
        """A call that has taken its key since then stays."""
        columns, places = ", ".join(_RESTORED), ", ".join(f":{name}" for name in _RESTORED)
        with transaction(self._workspace.database) as db:
            db.execute(f"INSERT OR IGNORE INTO scheduled ({columns}) VALUES ({places})", dict(row))

    def next_time(self, tools: Collection[str]) -> float | None:
        """When `take` will next have something, in Unix seconds."""
        free = (call for call in self.upcoming() if call.tool in tools and not call.is_taken)
        return next((call.due.timestamp() for call in free), None)

    def take(self, tools: Collection[str], late_by: float = 0) -> list[DueCall]:
        """A call whose tool is not among `tools` waits: its plugin may be broken or disabled."""
        now = self._workspace.clock() - late_by
        with transaction(self._workspace.database) as db:
            calls = [call for call in self._free(db, tools) if call.due.timestamp() <= now]
            rows = [(_identity(psutil.Process()), call.id) for call in calls]
            db.executemany("UPDATE scheduled SET taken_by = ? WHERE id = ?", rows)
        return calls

    def settle(
        self, call: DueCall, *, failed: bool, idempotent: bool, may_ask: bool = False
    ) -> bool:
        """Remove a call that has ended, or make it due again. False if it is given up.

        One that was cancelled meanwhile, or has scheduled another under its key, stays gone.
        With `may_ask`, a failed one that could have begun a series is kept for the user's yes.
        """
        if call.every:
            self._run_again(call, call.every)
            return True
        with transaction(self._workspace.database) as db:
            has_next = _pass_on_pace(db, call)
            tries = self._further_tries(call, idempotent, has_next) if failed else []
            if failed and may_ask and not (tries or has_next):
                self._postpone(db, call, RETRY_PAUSES[0], may_have_run=True)
                return True
            later = tries[self._failures[call.id] :]
            if later:
                update = "UPDATE scheduled SET taken_by = NULL, due = ? WHERE id = ?"
                was_there = db.execute(update, (later[0].isoformat(), call.id)).rowcount
            else:
                was_there = db.execute("DELETE FROM scheduled WHERE id = ?", (call.id,)).rowcount
        self._failures[call.id] += 1
        if not (later and was_there):
            del self._failures[call.id]
        return bool(later or not tries or not was_there)

    def put_back(self, call: DueCall, *, may_have_run: bool) -> None:
        with transaction(self._workspace.database) as db:
            update = "UPDATE scheduled SET taken_by = ? WHERE id = ?"
            db.execute(update, (_CUT_OFF if may_have_run else None, call.id))

    def postpone(self, call: DueCall, seconds: float) -> None:
        """For a call that did not begin this time."""
        with transaction(self._workspace.database) as db:
            self._postpone(db, call, seconds, may_have_run=call.may_have_run)

    def _postpone(
        self, db: sqlite3.Connection, call: DueCall, seconds: float, *, may_have_run: bool
    ) -> None:
        due = datetime.fromtimestamp(self._workspace.clock() + seconds, UTC).astimezone()
        update = "UPDATE scheduled SET taken_by = ?, due = ? WHERE id = ?"
        db.execute(update, (_CUT_OFF if may_have_run else None, due.isoformat(), call.id))

    def _run_again(self, watcher: DueCall, every: float) -> None:
        """It keeps to its beat. Runs that were missed are not made up for."""
        due = watcher.due.timestamp()
        due += (max(0, self._workspace.clock() - due) // every + 1) * every
        if due - self._workspace.clock() < every / 1000:  # rounding must not make it due at once
            due += every
        row = (datetime.fromtimestamp(due, UTC).astimezone().isoformat(), watcher.id)
        with transaction(self._workspace.database) as db:
            db.execute("UPDATE scheduled SET taken_by = NULL, due = ? WHERE id = ?", row)

    def _further_tries(self, call: DueCall, idempotent: bool, has_next: bool) -> list[datetime]:
        """When it is next due, after one failure in a row, after two, and so on."""
        now = datetime.fromtimestamp(self._workspace.clock(), UTC).astimezone()
        tries = [now + timedelta(seconds=pause) for pause in RETRY_PAUSES if idempotent]
        if call.pace and not has_next:
            missed = max(0, now.timestamp() - call.due.timestamp()) // call.pace
            tries += [call.due + timedelta(seconds=(missed + 1) * call.pace)] * SERIES_FAILURES
        return tries

    def _free(self, db: sqlite3.Connection, tools: Collection[str]) -> list[DueCall]:
        return [call for call in self._all(db) if call.tool in tools and not call.is_taken]

    def _all(self, db: sqlite3.Connection) -> list[DueCall]:
        follow_time_zone()
        columns = "id, plugin, tool, arguments, due, pace, taken_by, key, label, every, paused_with"
        rows = db.execute(f"SELECT {columns} FROM scheduled ORDER BY id").fetchall()
        found = [
            DueCall(
                row,
                plugin,
                tool,
                json.loads(arguments),
                datetime.fromisoformat(due),
                pace,
                may_have_run=taken_by is not None,
                newest_id=row if taken_by else rows[-1][0],
                taken_at=self._workspace.clock(),
                key=key,
                label=label,
                every=every,
                is_taken=bool(taken_by and _is_alive(taken_by)),
                paused_with=left,
            )
            for row, plugin, tool, arguments, due, pace, taken_by, key, label, every, left in rows
        ]
        return sorted(found, key=lambda call: call.due.timestamp())


def _pass_on_pace(db: sqlite3.Connection, call: DueCall) -> bool:
    """Whether the call has scheduled its tool again."""
    select = "SELECT id, due FROM scheduled WHERE id > ? AND plugin = ? AND tool = ?"
    following = db.execute(select, (call.newest_id, call.plugin, call.tool)).fetchall()
    if len(following) == 1 and not call.may_have_run:
        [(row, due)] = following
        pace = max(1, round(datetime.fromisoformat(due).timestamp() - call.taken_at))
        db.execute("UPDATE scheduled SET pace = ? WHERE id = ?", (pace, row))
    return bool(following)


def _identity(process: psutil.Process) -> str:
    """Process ids are used again, so the start time is part of it."""
    return f"{process.pid} {process.create_time():.0f}"


def _is_alive(identity: str) -> bool:
    try:
        return _identity(psutil.Process(int(identity.split()[0]))) == identity
    except psutil.Error:
        return False
