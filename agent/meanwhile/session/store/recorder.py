import asyncio
import sqlite3
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from meanwhile.core import events
from meanwhile.core.bus import EventBus
from meanwhile.core.conductor.facts import ResultRecovered
from meanwhile.core.events import Event, Problem, ProblemSolved
from meanwhile.session.store import recovery
from meanwhile.session.store.database import storable
from meanwhile.session.store.event_rows import add_events, update_of
from meanwhile.session.store.faults import UnusableStoreError
from meanwhile.session.store.jobs import close_job
from meanwhile.session.store.store import Store
from meanwhile.session.store.thinning import EventThinner
from meanwhile.session.store.unfinished import is_shut_down
from meanwhile.system.errors import MeanwhileError

SOURCE = "store"
RETRY_AFTER = 5.0
MAX_BATCH = 500
MAX_PRELUDE = 100
MAX_BACKLOG = 100_000
FIRST_WORDS = 200

_TALK = (events.UserSaid, events.AssistantSaid, events.ToolExecutionUpdated)


@dataclass(frozen=True)
class _Entry:
    event: Event
    ends_job: str | None = None


class Recorder:
    """Listens to a session's bus, and stores its events as one conversation.

    Make it before the session starts, and close it after the session and before the store.

    It never raises: a store that fails is a `Problem`, and what is unsaved is tried again.
    """

    def __init__(self, store: Store, bus: EventBus) -> None:
        self.conversation_id: int | None = None
        """None until somebody has spoken or a call has begun, and that is stored."""
        self._database = store.database
        self._bus = bus
        self._thinner = EventThinner()
        self._prelude: deque[_Entry] = deque(maxlen=MAX_PRELUDE)
        self._backlog: list[_Entry] = []
        self._jobs: dict[str, str] = {}
        self._begun = False
        self._given_up = False
        self._problem: str | None = None
        self._writer: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()
        self._closed = asyncio.Event()
        bus.subscribe(Event, self._take)

    async def __aenter__(self) -> "Recorder":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def recover(self) -> list[ResultRecovered]:
        """The results that earlier runs never told, oldest first, for the conductor."""
        try:
            return await self._database.write(partial(recovery.recover, self._database))
        except Exception as error:
            self.report(error)
            return []

    async def flush(self) -> None:
        """Store all that has been dispatched so far."""
        await asyncio.sleep(0)  # `_take` never waits, so the bus needs one turn for its backlog
        await asyncio.shield(self._write_backlog())

    async def close(self) -> None:
        self._bus.unsubscribe(self._take)
        self._closed.set()
        await self.flush()
        if self._writer:
            await asyncio.shield(self._writer)

    async def _take(self, event: Event) -> None:
        own = isinstance(event, Problem | ProblemSolved) and event.source == SOURCE
        if own or self._given_up:
            return
        entries = [_Entry(kept, self._job_ended_by(kept)) for kept in self._thinner.take(event)]
        if not self._begun and isinstance(event, _TALK):
            self._begun, self._backlog = True, list(self._prelude)
        if not self._begun:
            self._prelude.extend(entries)
            return
        has_room = len(self._backlog) < MAX_BACKLOG
        self._backlog += [entry for entry in entries if has_room or entry.ends_job]
        if self._backlog and (self._writer is None or self._writer.done()):
            self._writer = asyncio.create_task(self._keep_writing())

    def _job_ended_by(self, event: Event) -> str | None:
        match update := update_of(event):
            case events.ToolCallStarted(job_id=str(job_id), parent_id=None):
                self._jobs[update.call_id] = job_id
            case events.ToolCallUpdated() if update.is_terminal and not is_shut_down(update):
                return self._jobs.pop(update.call_id, None)
        return None

    async def _keep_writing(self) -> None:
        while self._backlog and not self._closed.is_set():
            if not await self._write_backlog():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closed.wait(), RETRY_AFTER)

    async def _write_backlog(self) -> bool:
        """What arrives during one transaction is the next one's batch."""
        async with self._writing:
            while batch := self._backlog[:MAX_BATCH]:
                try:
                    self.conversation_id = await self._database.write(partial(self._save, batch))
                except Exception as error:
                    self.report(error)
                    return False
                del self._backlog[: len(batch)]
                if self._problem:
                    self._problem = None
                    self._bus.dispatch(ProblemSolved(source=SOURCE))
        return True

    def _save(self, batch: list[_Entry], db: sqlite3.Connection) -> int:
        owner = self._database.runs.mine()
        conversation_id = self.conversation_id or _begin(db, batch, owner)
        add_events(db, conversation_id, [entry.event for entry in batch])
        for entry in batch:
            if isinstance(entry.event, events.UserSaid) and entry.event.text:
                db.execute(
                    "UPDATE conversations SET first_words = ? WHERE id = ? AND first_words IS NULL",
                    (storable(entry.event.text[:FIRST_WORDS]), conversation_id),
                )
            update = update_of(entry.event)
            if isinstance(update, events.ToolCallUpdated) and update.is_terminal:
                db.execute("DELETE FROM unheard WHERE call_id = ?", (storable(update.call_id),))
                if entry.ends_job:
                    close_job(db, entry.ends_job, update.status, owner)
        return conversation_id

    def report(self, error: Exception) -> None:
        """Show a fault of the store, unless it is the one on show."""
        if isinstance(error, UnusableStoreError):
            self._given_up = True
            self._backlog.clear()
        message = str(MeanwhileError.wrap(error, "The conversation could not be saved"))
        if message != self._problem:
            self._problem = message
            self._bus.dispatch(Problem(source=SOURCE, message=message))


def _begin(db: sqlite3.Connection, batch: list[_Entry], owner: str) -> int:
    started_at = next(entry.event.at for entry in batch if isinstance(entry.event, _TALK))
    insert = "INSERT INTO conversations (started_at, owner) VALUES (?, ?)"
    conversation_id = db.execute(insert, (started_at, owner)).lastrowid
    assert conversation_id is not None
    return conversation_id
