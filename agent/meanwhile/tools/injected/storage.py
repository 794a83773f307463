"""A plugin's own lasting values."""

import json
import sqlite3
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.injected.database import as_json, transaction
from meanwhile.tools.injected.workspace import Workspace

MAX_BYTES = 10_000_000


class Storage(MutableMapping[str, Any]):
    """A dict of JSON values that survives restarts. Reading gives a copy: assign to store."""

    def __init__(self, workspace: Workspace, plugin: str) -> None:
        self._path, self._plugin = workspace.database, plugin

    def __getitem__(self, key: str) -> Any:
        with transaction(self._path) as db:
            return self._read(db, key)

    def __setitem__(self, key: str, value: Any) -> None:
        with transaction(self._path) as db:
            self._write(db, key, value)

    @contextmanager
    def editing(self, key: str, default: Any) -> Iterator[Any]:
        """Yields a list or dict to change in place, and stores it unless the block raises.

        Other calls and processes wait, so keep the block short, with no await and no other use
        of the storage or the scheduler.
        """
        with transaction(self._path) as db:
            try:
                value = self._read(db, key)
            except KeyError:
                value = default
            yield value
            self._write(db, key, value)

    def __delitem__(self, key: str) -> None:
        with transaction(self._path) as db:
            delete = "DELETE FROM stored WHERE plugin = ? AND key = ?"
            if not db.execute(delete, self._address(key)).rowcount:
                raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        with transaction(self._path) as db:
            select = "SELECT key FROM stored WHERE plugin = ? ORDER BY rowid"
            return iter([key for (key,) in db.execute(select, (self._plugin,))])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def _read(self, db: sqlite3.Connection, key: str) -> Any:
        select = "SELECT json FROM stored WHERE plugin = ? AND key = ?"
        row = db.execute(select, self._address(key)).fetchone()
        if row is None:
            raise KeyError(key)
        return json.loads(row[0])

    def _write(self, db: sqlite3.Connection, key: str, value: Any) -> None:
        db.execute(
            "INSERT INTO stored VALUES (?, ?, ?) "
            "ON CONFLICT (plugin, key) DO UPDATE SET json = excluded.json",
            (*self._address(key), as_json(value)),
        )
        measure = "SELECT sum(length(key) + length(json)) FROM stored WHERE plugin = ?"
        if db.execute(measure, (self._plugin,)).fetchone()[0] > MAX_BYTES:
            raise MeanwhileError(
                f"A plugin may store {MAX_BYTES / 1e6:g} MB, and this would be more. "
                "Delete some of its values, or keep large ones in files."
            )

    def _address(self, key: str) -> tuple[str, str]:
        if not isinstance(key, str):
            raise TypeError(f"A key must be a str, not {key!r}.")
        return self._plugin, key
