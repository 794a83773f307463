"""Opens the file: makes it, or checks it before anything is written, and migrates it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from meanwhile.session.store import faults, schema

LOCK_PATIENCE = 30.0

_SETTINGS = (
    # The default rollback journal stays: at rest there is one file, which a copy backs up whole.
    "PRAGMA synchronous = EXTRA",
    "PRAGMA fullfsync = ON",  # macOS needs this to reach the disk itself
    "PRAGMA secure_delete = ON",
    "PRAGMA cell_size_check = ON",
)
# Closing any descriptor of a file drops all of this process's POSIX locks on it.
_creating = threading.Lock()


def open_file(path: Path) -> sqlite3.Connection:
    with _creating, suppress(FileExistsError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600, exist_ok=False)
    _inspect(path)
    db = _connect(path, "rw")
    try:
        for setting in _SETTINGS:
            db.execute(setting)
        if schema.version_of(db) < schema.current_version():
            with transaction(db, "IMMEDIATE"):
                schema.migrate(db, schema.current_version())
        # Only now, so that a migration can rebuild a table without losing the rows under it.
        db.execute("PRAGMA foreign_keys = ON")
    except BaseException:
        db.close()
        raise
    with suppress(OSError):  # some file systems have no modes
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)
    return db


@contextmanager
def transaction(db: sqlite3.Connection, kind: str) -> Iterator[None]:
    db.execute(f"BEGIN {kind}")
    with db:
        yield


def refuse_newer(db: sqlite3.Connection, path: Path) -> None:
    if (found := schema.version_of(db)) > schema.current_version():
        raise faults.newer(path, found, schema.current_version())


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    # A Windows share becomes file://server/…, which SQLite takes only as file:////server/….
    address = path.as_uri().removeprefix("file://")
    uri = f"file://{'' if address.startswith('/') else '//'}{address}?mode={mode}"
    return sqlite3.connect(uri, uri=True, timeout=LOCK_PATIENCE, isolation_level=None)


def _inspect(path: Path, mode: str = "ro") -> None:
    try:
        with closing(_connect(path, mode)) as db, transaction(db, "DEFERRED"):
            _check(db, path)
    except UnicodeDecodeError as error:
        raise faults.damaged(path, "its list of tables is unreadable") from error
    except sqlite3.Error as error:
        cut_off = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_ROLLBACK
        if cut_off and mode == "ro":
            _inspect(path, "rw")  # SQLite must first undo the half of a write that a crash left
        elif faults.primary_code(error) in (0, sqlite3.SQLITE_ERROR):
            raise faults.damaged(path, error) from error
        else:
            raise


def _check(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
        if path.stat().st_size:
            raise faults.foreign(path)
        return
    refuse_newer(db, path)
    if schema.version_of(db) < 1:
        raise faults.damaged(path, "it has no format version")
    if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        raise faults.damaged(path, verdict.splitlines()[-1])
    if missing := schema.missing_columns(db):
        raise faults.damaged(path, f"it lacks {missing[0]}")
