"""The connection, on a thread of its own. Requests run in the order in which they were made."""

import asyncio
import json
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from meanwhile.session.store import faults
from meanwhile.session.store.opening import open_file, refuse_newer, transaction
from meanwhile.session.store.runs import Runs

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]


class Database:
    """The store's connection. A request that has begun is finished even if it is cancelled."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs = Runs(path.with_name(f"{path.name}.runs"))
        self._thread = ThreadPoolExecutor(1, "store")
        self._connection: sqlite3.Connection | None = None
        self._unusable: str | None = None
        self._closing: asyncio.Future[None] | None = None

    async def read(self, work: Work[T]) -> T:
        return await self._submit(work, "DEFERRED")

    async def write(self, work: Work[T]) -> T:
        """All of `work` is on the disk when this returns, and none of it if this raises."""
        return await self._submit(work, "IMMEDIATE")

    async def compact(self) -> None:
        """Rewrite the file, which leaves no trace of deleted rows."""
        await self._submit(lambda db: db.execute("VACUUM").close(), None)

    async def close(self) -> None:
        if self._closing is None:
            self._closing = asyncio.wrap_future(self._thread.submit(self._close))
            self._thread.shutdown(wait=False)
        await asyncio.shield(self._closing)

    async def _submit(self, work: Work[T], kind: str | None) -> T:
        if self._closing:
            raise faults.StoreError(f"The store {self.path} has been closed.")
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._run, work, kind)))

    def _run(self, work: Work[T], kind: str | None) -> T:
        if self._unusable:
            raise faults.UnusableStoreError(self._unusable)
        try:
            try:
                return self._transact(work, kind)
            except (sqlite3.Error, OSError) as error:
                raise faults.explain(self.path, error) from error
        except faults.UnusableStoreError as error:
            self._unusable = str(error)
            raise

    def _transact(self, work: Work[T], kind: str | None) -> T:
        if self._connection is None:
            self._connection = open_file(self.path)
            # One spoilt character should cost one row at most.
            self._connection.text_factory = lambda data: data.decode(errors="replace")
        if kind is None:
            return work(self._connection)
        with transaction(self._connection, kind):
            # A newer release may have migrated the file since it was opened.
            refuse_newer(self._connection, self.path)
            return work(self._connection)

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
        self.runs.end()

    def decode(self, text: str) -> Any:
        """Parse stored JSON. Raises `UnusableStoreError` if it is damaged."""
        try:
            return json.loads(text)
        except ValueError as error:
            raise faults.damaged(self.path, "a record is unreadable") from error


def encode(value: object) -> str:
    """ASCII, so that every Python string comes back as it was."""
    return json.dumps(value, separators=(",", ":"))


def storable(text: str) -> str:
    """SQLite refuses the lone surrogates that stand for undecodable bytes."""
    return text.encode(errors="replace").decode()
