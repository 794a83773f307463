"""Hands out each scheduled call once, when it is due, however many sessions share the file.

A call stays in the file until it has ended. If the process that took it dies, it is due again.
"""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import psutil

from meanwhile.tools.injected.database import transaction
from meanwhile.tools.injected.scheduler import follow_time_zone
from meanwhile.tools.injected.workspace import Workspace

RETRY_PAUSES = (5, 60, 600, 3600)
"""Seconds before each further try of a call that failed."""


@dataclass(frozen=True)
class DueCall:
    """A scheduled call whose time has come."""

    id: int
    tool: str
    arguments: dict[str, Any]


class DueCalls:
    """Its methods block."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._retries: dict[int, int] = {}

    def next_time(self, tools: Collection[str]) -> float | None:
        """When `take` will next have something, in Unix seconds."""
        if not self._workspace.database.exists():
            return None
        with transaction(self._workspace.database) as db:
            return min((due for due, _ in _free(db, tools)), default=None)

    def take(self, tools: Collection[str], late_by: float = 0) -> list[DueCall]:
        """A call whose tool is not among `tools` waits: its plugin may be broken or disabled."""
        now = self._workspace.clock() - late_by
        with transaction(self._workspace.database) as db:
            calls = [call for due, call in _free(db, tools) if due <= now]
            rows = [(_identity(psutil.Process()), call.id) for call in calls]
            db.executemany("UPDATE scheduled SET taken_by = ? WHERE id = ?", rows)
        return calls

    def settle(self, call: DueCall, *, failed: bool, idempotent: bool) -> bool:
        """Remove a call that has ended, or retry it where that is safe. False if it is given up."""
        if failed and idempotent:
            return self.retry(call)
        self.finish(call)
        return True

    def finish(self, call: DueCall) -> bool:
        """False if it was gone already."""
        with transaction(self._workspace.database) as db:
            removed = db.execute("DELETE FROM scheduled WHERE id = ?", (call.id,)).rowcount
        self._retries.pop(call.id, None)
        return removed > 0

    def retry(self, call: DueCall) -> bool:
        """Make a call that failed due again after a pause. False if it is given up.

        One that was cancelled meanwhile, or has scheduled another under its key, stays gone.
        """
        retries = self._retries.get(call.id, 0)
        if retries == len(RETRY_PAUSES):
            return not self.finish(call)
        due = datetime.fromtimestamp(self._workspace.clock() + RETRY_PAUSES[retries], UTC)
        with transaction(self._workspace.database) as db:
            update = "UPDATE scheduled SET taken_by = NULL, due = ? WHERE id = ?"
            if db.execute(update, (due.astimezone().isoformat(), call.id)).rowcount:
                self._retries[call.id] = retries + 1
        return True

    def put_back(self, call: DueCall) -> None:
        with transaction(self._workspace.database) as db:
            db.execute("UPDATE scheduled SET taken_by = NULL WHERE id = ?", (call.id,))


def _free(db: sqlite3.Connection, tools: Collection[str]) -> list[tuple[float, DueCall]]:
    follow_time_zone()
    rows = db.execute("SELECT id, due, tool, arguments, taken_by FROM scheduled ORDER BY id")
    found = [
        (datetime.fromisoformat(due).timestamp(), DueCall(row, tool, json.loads(arguments)))
        for row, due, tool, arguments, taken_by in rows.fetchall()
        if tool in tools and not (taken_by and _is_alive(taken_by))
    ]
    return sorted(found, key=lambda each: each[0])


def _identity(process: psutil.Process) -> str:
    """Process ids are used again, so the start time is part of it."""
    return f"{process.pid} {process.create_time():.0f}"


def _is_alive(identity: str) -> bool:
    try:
        return _identity(psutil.Process(int(identity.split()[0]))) == identity
    except psutil.Error:
        return False
