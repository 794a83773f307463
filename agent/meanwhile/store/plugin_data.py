"""A small table of JSON values for each plugin."""

import sqlite3
from typing import Any

from meanwhile.store.database import Database, encode, storable
from meanwhile.store.faults import StoreError

MAX_PLUGIN_BYTES = 10_000_000


class PluginData:
    def __init__(self, database: Database, plugin: str) -> None:
        self._database = database
        self._plugin = storable(plugin)

    async def get(self, key: str, default: object = None) -> Any:
        def select(db: sqlite3.Connection) -> Any:
            row = db.execute(
                "SELECT json FROM plugin_data WHERE plugin = ? AND key = ?", self._address(key)
            ).fetchone()
            return self._database.decode(row[0]) if row else default

        return await self._database.read(select)

    async def all(self) -> dict[str, Any]:
        def select(db: sqlite3.Connection) -> dict[str, Any]:
            rows = db.execute(
                "SELECT key, json FROM plugin_data WHERE plugin = ? ORDER BY key", (self._plugin,)
            )
            return {key: self._database.decode(text) for key, text in rows.fetchall()}

        return await self._database.read(select)

    async def set(self, key: str, value: object) -> None:
        row = (*self._address(key), encode(value))

        def replace(db: sqlite3.Connection) -> None:
            db.execute("REPLACE INTO plugin_data (plugin, key, json) VALUES (?, ?, ?)", row)
            (size,) = db.execute(
                "SELECT sum(length(key) + length(json)) FROM plugin_data WHERE plugin = ?",
                (self._plugin,),
            ).fetchone()
            if size > MAX_PLUGIN_BYTES:
                raise StoreError(
                    f"The plugin {self._plugin} may store {MAX_PLUGIN_BYTES / 1e6:g} MB, and this "
                    "would be more. Delete some of its values, or keep large ones in files."
                )

        await self._database.write(replace)

    async def delete(self, key: str) -> bool:
        """False if there was no such key."""
        delete = "DELETE FROM plugin_data WHERE plugin = ? AND key = ?"
        return await self._database.write(
            lambda db: db.execute(delete, self._address(key)).rowcount > 0
        )

    def _address(self, key: str) -> tuple[str, str]:
        return self._plugin, storable(key)
