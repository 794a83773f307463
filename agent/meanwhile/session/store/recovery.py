"""Winds up the conversations of runs that have ended, and hands on what was never heard.

A result waits in the table `unheard` until the transaction that stores it as a call of a later
conversation. So at every moment just one of the two holds it, whenever a crash comes.
"""

import secrets
import sqlite3

from meanwhile.core import prompts
from meanwhile.core.conductor.facts import ResultRecovered
from meanwhile.session.store.database import Database, encode
from meanwhile.session.store.event_rows import add_events, lines_of, parse
from meanwhile.session.store.unfinished import UnfinishedWork


def recover(database: Database, db: sqlite3.Connection) -> list[ResultRecovered]:
    alive = database.runs.alive()
    owned = db.execute("SELECT id, owner FROM conversations WHERE owner NOT NULL ORDER BY id")
    for conversation_id, owner in owned.fetchall():
        if owner not in alive:
            _wind_up(db, conversation_id)
            db.execute("UPDATE conversations SET owner = NULL WHERE id = ?", (conversation_id,))
    rows = db.execute(
        "SELECT owner, call_id, name, arguments, status, message, job_id FROM unheard ORDER BY id"
    )
    results = [
        ResultRecovered(call_id, name, database.decode(arguments), status, message, job_id)
        for owner, call_id, name, arguments, status, message, job_id in rows.fetchall()
        if owner not in alive
    ]
    db.executemany(
        "UPDATE unheard SET owner = ? WHERE call_id = ?",
        [(database.runs.mine(), result.call_id) for result in results],
    )
    return results


def _wind_up(db: sqlite3.Connection, conversation_id: int) -> None:
    ends = UnfinishedWork(parse(lines_of(db, conversation_id)))
    add_events(db, conversation_id, ends.closing_events())
    for call, end in ends.unheard():
        still_waits = db.execute("SELECT 1 FROM unheard WHERE call_id = ?", (call.call_id,))
        if still_waits.fetchone():
            continue
        # A job goes on by itself, unless it was cut off before it had been stored.
        job = db.execute("SELECT 1 FROM jobs WHERE id = ?", (call.job_id,))
        if job.fetchone() and end.message == prompts.CUT_OFF:
            continue
        db.execute(
            "INSERT INTO unheard (conversation_id, call_id, name, arguments, status, message, "
            "job_id) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                conversation_id,
                f"recovered_{secrets.token_hex(8)}",
                call.name,
                encode(call.arguments),
                end.status,
                end.message,
                call.job_id,
            ),
        )
