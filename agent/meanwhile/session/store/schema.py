"""The file's format. A migration that has been released is never edited: add another."""

import sqlite3
from contextlib import closing

APPLICATION_ID = int.from_bytes(b"Mnwl")

Migration = tuple[str, ...]

# Times are Unix seconds. An `owner` is the id of a run (see runs.py).
_FORMAT_1: Migration = (
    """CREATE TABLE conversations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        started_at REAL NOT NULL,
        first_words TEXT,
        owner TEXT
    )""",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        job_id TEXT,
        words TEXT NOT NULL,
        json TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_conversation ON events (conversation_id)",
    """CREATE TABLE unheard (
        id INTEGER PRIMARY KEY,
        conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        owner TEXT,
        call_id TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        arguments TEXT NOT NULL,
        status TEXT NOT NULL,
        message TEXT NOT NULL,
        job_id TEXT
    )""",
    """CREATE TABLE jobs (
        id TEXT NOT NULL PRIMARY KEY,
        created_at REAL NOT NULL,
        owner TEXT,
        status TEXT NOT NULL,
        name TEXT NOT NULL,
        arguments TEXT NOT NULL
    )""",
    """CREATE TABLE journal (
        id INTEGER PRIMARY KEY,
        job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        at REAL NOT NULL,
        json TEXT NOT NULL
    )""",
    "CREATE INDEX journal_by_job ON journal (job_id)",
    """CREATE TABLE scripts (
        key TEXT NOT NULL PRIMARY KEY,
        name TEXT NOT NULL,
        saved_at REAL NOT NULL,
        code TEXT NOT NULL,
        details TEXT NOT NULL
    )""",
)

MIGRATIONS: list[Migration] = [_FORMAT_1]
"""`MIGRATIONS[n]` turns format n into format n + 1. An empty file has format 0."""


def current_version() -> int:
    return len(MIGRATIONS)


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, target: int) -> None:
    """Call this inside a transaction, so that the file gets every step or none."""
    for version in range(version_of(db), target):
        for statement in MIGRATIONS[version]:
            db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {version + 1}")


def missing_columns(db: sqlite3.Connection) -> list[str]:
    """What the file's format version promises and the file lacks."""
    with closing(sqlite3.connect(":memory:")) as model:
        migrate(model, version_of(db))
        return sorted(_columns(model) - _columns(db))


def _columns(db: sqlite3.Connection) -> set[str]:
    rows = db.execute(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table'"
    )
    return {f"{table}.{column}" for table, column in rows}
