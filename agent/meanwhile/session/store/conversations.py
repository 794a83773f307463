"""Listing, searching, reading and deleting conversations."""

import logging
import sqlite3
from dataclasses import dataclass

from meanwhile.core.events import Event
from meanwhile.session.store.database import Database, storable
from meanwhile.session.store.event_rows import as_json, fold, lines_of, parse, text_of
from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.unfinished import UnfinishedWork

log = logging.getLogger(__name__)

MAX_TERMS = 32
EXCERPT = 120
EXCERPT_LEAD = 20
_AROUND_A_WORD = ".,;:!?\"'()\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"
_HAS_TERM = "EXISTS (SELECT 1 FROM events WHERE conversation_id = c.id AND instr(words, ?))"


@dataclass(frozen=True)
class Conversation:
    """A stored conversation, as a row of the history list."""

    id: int
    started_at: float
    first_words: str
    """The user's, or failing those the first text of any kind."""
    is_live: bool
    """Its process is still running."""
    excerpt: str = ""
    """Text that a search matched."""


class Conversations:
    """Lists, searches, reads and deletes stored conversations."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def find(
        self, query: str = "", *, limit: int = 100, before: int | None = None
    ) -> list[Conversation]:
        """Those that hold every word of `query`, newest first, from the id `before` downwards."""
        terms = _terms(query)
        tests = " AND ".join(["(? IS NULL OR id < ?)", *[_HAS_TERM] * len(terms)])

        def select(db: sqlite3.Connection) -> list[Conversation]:
            rows = db.execute(
                "SELECT id, started_at, first_words, owner FROM conversations c "
                f"WHERE {tests} ORDER BY id DESC LIMIT ?",
                (before, before, *terms, limit),
            ).fetchall()
            alive = self._database.runs.alive()
            return [
                Conversation(
                    number,
                    started_at,
                    first_words or _excerpt(db, number, ""),
                    owner in alive,
                    _excerpt(db, number, max(terms, key=len)) if terms else "",
                )
                for number, started_at, first_words, owner in rows
            ]

        return await self._database.read(select)

    async def events(self, conversation_id: int) -> list[Event]:
        """Those of its events whose types this release knows."""
        return await self._database.read(lambda db: list(parse(self._lines(db, conversation_id))))

    async def lines(self, conversation_id: int) -> list[str]:
        """All of its events, as JSON."""
        return await self._database.read(lambda db: self._lines(db, conversation_id))

    async def delete(self, conversation_id: int) -> None:
        def remove(db: sqlite3.Connection) -> None:
            owner = db.execute("SELECT owner FROM conversations WHERE id = ?", (conversation_id,))
            if (row := owner.fetchone()) and row[0] in self._database.runs.alive():
                raise StoreError("That conversation is still going on. Delete it once it is over.")
            _remove(db, conversation_id)

        await self._database.write(remove)
        await self._compact()

    async def delete_all(self) -> None:
        """All that are over. Open jobs and saved scripts stay."""

        def remove(db: sqlite3.Connection) -> None:
            rows = db.execute("SELECT id, owner FROM conversations").fetchall()
            alive = self._database.runs.alive()
            for conversation_id, owner in rows:
                if owner not in alive:
                    _remove(db, conversation_id)
            db.execute(
                "DELETE FROM jobs WHERE status != 'open' "
                "AND id NOT IN (SELECT job_id FROM events WHERE job_id NOT NULL)"
            )

        await self._database.write(remove)
        await self._compact()

    async def delete_ended_before(self, moment: float) -> None:
        """Those that are over, have no result left to tell, and last had an event before that."""

        def remove(db: sqlite3.Connection) -> int:
            rows = db.execute(
                "SELECT id, owner FROM conversations c WHERE started_at < ? AND ? > coalesce(("
                "SELECT json_extract(json, '$.at') FROM events WHERE conversation_id = c.id "
                "ORDER BY id DESC LIMIT 1), 0)",
                (moment, moment),
            ).fetchall()
            alive = self._database.runs.alive()
            over = [
                conversation_id
                for conversation_id, owner in rows
                if owner not in alive and not _has_untold(db, conversation_id, owner)
            ]
            for conversation_id in over:
                _remove(db, conversation_id)
            return len(over)

        if await self._database.write(remove):
            await self._compact()

    def _lines(self, db: sqlite3.Connection, conversation_id: int) -> list[str]:
        owner = db.execute("SELECT owner FROM conversations WHERE id = ?", (conversation_id,))
        if (row := owner.fetchone()) is None:
            raise StoreError("That conversation has been deleted.")
        lines = lines_of(db, conversation_id)
        if row[0] is not None and row[0] not in self._database.runs.alive():
            # It is over, but no start since then has wound it up.
            lines += map(as_json, UnfinishedWork(parse(lines)).closing_events())
        return lines

    async def _compact(self) -> None:
        """Deleting has zeroed the rows. This also removes old copies from pages' spare room."""
        try:
            await self._database.compact()
        except StoreError as error:
            # Compacting needs free space, and deleting is how the user makes some.
            log.warning("The store was not compacted: %s", error)


def _has_untold(db: sqlite3.Connection, conversation_id: int, owner: str | None) -> bool:
    if owner is not None:  # no start has wound it up yet
        return any(UnfinishedWork(parse(lines_of(db, conversation_id))).unheard())
    waiting = db.execute("SELECT 1 FROM unheard WHERE conversation_id = ?", (conversation_id,))
    return waiting.fetchone() is not None


def _remove(db: sqlite3.Connection, conversation_id: int) -> None:
    db.execute(
        "DELETE FROM jobs WHERE status != 'open' "
        "AND id IN (SELECT job_id FROM events WHERE conversation_id = ?)",
        (conversation_id,),
    )
    db.execute("DELETE FROM conversations WHERE id = ?", (conversation_id,))


def _terms(query: str) -> list[str]:
    words = [word.strip(_AROUND_A_WORD) or word for word in fold(storable(query)).split()]
    return list(dict.fromkeys(words))[:MAX_TERMS]


def _excerpt(db: sqlite3.Connection, conversation_id: int, term: str) -> str:
    rows = db.execute(
        "SELECT json FROM events WHERE conversation_id = ? AND words != '' AND instr(words, ?) "
        "ORDER BY id LIMIT 1",
        (conversation_id, term),
    )
    text = " ".join("".join(map(text_of, parse(line for (line,) in rows))).split())
    start = max(0, fold(text).find(term) - EXCERPT_LEAD)
    return ("…" if start else "") + text[start : start + EXCERPT]
