"""Scripts that the user has saved. Names match whatever their case and spacing."""

import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from meanwhile.session.store.database import Database, encode, storable
from meanwhile.session.store.faults import StoreError


@dataclass(frozen=True)
class SavedScript:
    """A script that the user has saved under a name."""

    name: str
    code: str
    details: dict[str, Any]
    saved_at: float


class Scripts:
    """The store's saved scripts, by name."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def save(self, name: str, code: str, details: Mapping[str, Any] | None = None) -> None:
        """It replaces a script of the same name. `details` is any JSON that belongs with it."""
        if not key_of(name):
            raise StoreError("A script needs a name to be saved under.")
        row = (key_of(name), _tidy(name), time.time(), storable(code), encode(dict(details or {})))
        insert = "REPLACE INTO scripts (key, name, saved_at, code, details) VALUES (?, ?, ?, ?, ?)"
        await self._database.write(lambda db: db.execute(insert, row).close())

    async def get(self, name: str) -> SavedScript | None:
        return next(iter(await self._select("WHERE key = ?", key_of(name))), None)

    async def all(self) -> list[SavedScript]:
        return await self._select("ORDER BY key")

    async def delete(self, name: str) -> bool:
        """False if there was none."""
        return await self._database.write(
            lambda db: db.execute("DELETE FROM scripts WHERE key = ?", (key_of(name),)).rowcount > 0
        )

    async def _select(self, clause: str, *values: str) -> list[SavedScript]:
        def select(db: sqlite3.Connection) -> list[SavedScript]:
            rows = db.execute(f"SELECT name, code, details, saved_at FROM scripts {clause}", values)
            return [
                SavedScript(name, code, self._database.decode(details), saved_at)
                for name, code, details, saved_at in rows.fetchall()
            ]

        return await self._database.read(select)


def _tidy(name: str) -> str:
    return " ".join(storable(name).split())


def key_of(name: str) -> str:
    """What all spellings of a name share."""
    return _tidy(name).casefold()
