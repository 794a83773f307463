"""Runs that write to a store, and a look at the file itself."""

import sqlite3
from contextlib import asynccontextmanager, closing

from meanwhile.core.bus import EventBus
from meanwhile.core.events import ToolCallStarted, ToolExecutionUpdated
from meanwhile.session.store.recorder import Recorder
from meanwhile.session.store.store import Store


class Run:
    def __init__(self, store):
        self.store = store
        self.bus = EventBus()
        self.recorder = Recorder(store, self.bus)

    async def record(self, *events):
        for event in events:
            self.bus.dispatch(event)
        await self.recorder.flush()
        return self.recorder.conversation_id

    async def stored(self):
        return await self.store.conversations.events(self.recorder.conversation_id)


@asynccontextmanager
async def run_on(path):
    async with Store(path) as store:
        run = Run(store)
        async with run.recorder:
            yield run


async def record(path, *events):
    """One whole run. With no session to end its calls, it is stored as a crash would leave it."""
    async with run_on(path) as run:
        return await run.record(*events)


def job_started(call_id, job_id, name="run_script", parent_id=None, at=0.0, **arguments):
    update = ToolCallStarted(
        call_id=call_id, name=name, arguments=arguments, job_id=job_id, parent_id=parent_id
    )
    return ToolExecutionUpdated(update=update, at=at)


def sql(path, statement, *values):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement, values).fetchall()


async def limit_size(store, spare_pages):
    """SQLite then fails as it does on a full disk."""

    def limit(db):
        (pages,) = db.execute("PRAGMA page_count").fetchone()
        db.execute(f"PRAGMA max_page_count = {pages + spare_pages}").fetchall()

    await store.database.read(limit)
