"""Jobs, each with a journal that only grows. An open job belongs to one run at a time."""

import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from meanwhile.session.store.database import Database, encode, storable
from meanwhile.session.store.faults import StoreError

JobEnd = Literal["done", "error", "cancelled"]


@dataclass(frozen=True)
class StoredJob:
    """A job and its journal. `name` and `arguments` are those of the call that began it."""

    id: str
    name: str
    arguments: dict[str, Any]
    created_at: float
    status: Literal["open"] | JobEnd
    journal: tuple[dict[str, Any], ...]


class JobStore:
    """The store's jobs and their journals."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(
        self, job_id: str, name: str, arguments: Mapping[str, Any], *entries: Mapping[str, Any]
    ) -> None:
        """Begin an open job that belongs to this run, with its journal's first `entries`."""
        row = (job_id, time.time(), storable(name), encode(dict(arguments)))
        lines = [encode(dict(entry)) for entry in entries]

        def insert(db: sqlite3.Connection) -> None:
            added = db.execute(
                "INSERT OR IGNORE INTO jobs (id, created_at, name, arguments, owner, status) "
                "VALUES (?, ?, ?, ?, ?, 'open')",
                (*row, self._database.runs.mine()),
            )
            if not added.rowcount:
                raise StoreError(f"There is already a job {job_id}.")
            _add_lines(db, job_id, lines)

        await self._database.write(insert)

    async def append(self, job_id: str, *entries: Mapping[str, Any]) -> None:
        """Once this returns, the entries survive a kill or a power cut."""
        lines = [encode(dict(entry)) for entry in entries]

        def insert(db: sqlite3.Connection) -> None:
            mine = (job_id, self._database.runs.mine())
            if not db.execute("SELECT 1 FROM jobs WHERE id = ? AND owner = ?", mine).fetchone():
                raise StoreError(f"The job {job_id} has ended, or belongs to another Meanwhile.")
            _add_lines(db, job_id, lines)

        await self._database.write(insert)

    async def claim(self) -> list[StoredJob]:
        """Take over the open jobs of runs that have ended, oldest first."""

        def take(db: sqlite3.Connection) -> list[StoredJob]:
            runs = self._database.runs
            rows = db.execute(
                "SELECT id, owner FROM jobs WHERE status = 'open' ORDER BY created_at, rowid"
            ).fetchall()
            alive = runs.alive()
            orphans = [job_id for job_id, owner in rows if owner not in alive]
            for job_id in orphans:
                db.execute("UPDATE jobs SET owner = ? WHERE id = ?", (runs.mine(), job_id))
            return [job for job_id in orphans if (job := self._load(db, job_id))]

        return await self._database.write(take)

    async def get(self, job_id: str) -> StoredJob | None:
        return await self._database.read(lambda db: self._load(db, job_id))

    async def last_done(self) -> StoredJob | None:
        """Of the jobs that ran to their end, the one that was last written to."""

        def select(db: sqlite3.Connection) -> StoredJob | None:
            row = db.execute(
                "SELECT job_id FROM journal JOIN jobs ON jobs.id = job_id WHERE status = 'done' "
                "ORDER BY journal.id DESC LIMIT 1"
            ).fetchone()
            return self._load(db, row[0]) if row else None

        return await self._database.read(select)

    def _load(self, db: sqlite3.Connection, job_id: str) -> StoredJob | None:
        row = db.execute(
            "SELECT name, arguments, created_at, status FROM jobs WHERE id = ?", (job_id,)
        ).fetchone()
        if row is None:
            return None
        name, arguments, created_at, status = row
        lines = db.execute("SELECT json FROM journal WHERE job_id = ? ORDER BY id", (job_id,))
        journal = tuple(self._database.decode(line) for (line,) in lines.fetchall())
        return StoredJob(
            job_id, name, self._database.decode(arguments), created_at, status, journal
        )


def close_job(db: sqlite3.Connection, job_id: str, status: str, owner: str) -> None:
    db.execute(
        "UPDATE jobs SET status = ?, owner = NULL WHERE id = ? AND owner = ?",
        (status, job_id, owner),
    )


def _add_lines(db: sqlite3.Connection, job_id: str, lines: list[str]) -> None:
    db.executemany(
        "INSERT INTO journal (job_id, at, json) VALUES (?, ?, ?)",
        [(job_id, time.time(), line) for line in lines],
    )
