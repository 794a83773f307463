"""The SQLite file behind `Storage` and `Scheduler`. Workers and sessions each open it directly."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from meanwhile.system.errors import MeanwhileError

LOCK_PATIENCE = 10.0

_FORMAT_1 = (
    """CREATE TABLE stored (
        plugin TEXT NOT NULL, key TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (plugin, key)
    )""",
    # `due` is in ISO 8601. With no offset, it means the local clock, wherever that is by then.
    """CREATE TABLE scheduled (
        id INTEGER PRIMARY KEY AUTOINCREMENT, plugin TEXT NOT NULL, key TEXT NOT NULL,
        due TEXT NOT NULL, tool TEXT NOT NULL, arguments TEXT NOT NULL, taken_by TEXT,
        UNIQUE (plugin, key)
    )""",
)
_FORMAT_2 = (
    # Seconds since the call before it in its series, if a scheduled call of its tool scheduled it.
    "ALTER TABLE scheduled ADD COLUMN pace REAL",
    # A watcher's seconds between runs.
    "ALTER TABLE scheduled ADD COLUMN every REAL",
    # The seconds that a paused call has left. Its `due` never comes.
    "ALTER TABLE scheduled ADD COLUMN paused_with REAL",
    # What the user calls it. Stored reminders and timers get theirs here.
    "ALTER TABLE scheduled ADD COLUMN label TEXT NOT NULL DEFAULT ''",
    """UPDATE scheduled SET label = coalesce(
        'Reminder: ' || nullif(json_extract(arguments, '$.reminder.text'), ''), 'Alarm'
    ) WHERE tool = 'reminder_ring' AND json_valid(arguments)""",
    """UPDATE scheduled SET label = coalesce(
        'Timer: ' || nullif(json_extract(arguments, '$.name'), ''), 'Timer'
    ) WHERE tool = 'timer_ring' AND json_valid(arguments)""",
)

_MIGRATIONS = (_FORMAT_1, _FORMAT_2)
FORMAT = len(_MIGRATIONS)


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """Committed to disk at its end. A file that cannot be read is left as it is."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, LOCK_PATIENCE, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            _set_up(db, path)
            yield db
            db.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        raise MeanwhileError(
            f"Cannot use the plugins' data in {path}: {error}. "
            "Check the disk; if the file is damaged, move it away to start afresh."
        ) from error


def as_json(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"Only JSON values can be kept: text, numbers, booleans, None, lists, dicts ({error})."
        ) from None


def _set_up(db: sqlite3.Connection, path: Path) -> None:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise MeanwhileError(f"A newer Meanwhile wrote {path} (format {found}). Update Meanwhile.")
    if found < FORMAT:
        for statement in chain.from_iterable(_MIGRATIONS[found:]):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT}")
