"""Plays the user: types into a real session, and records what comes of each turn."""

import asyncio
import os
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from meanwhile.audio.files import FileAudio
from meanwhile.core import events
from meanwhile.core.bus import EventBus
from meanwhile.core.conductor.conductor import SILENT
from meanwhile.core.prompts import DEFAULT_INSTRUCTIONS
from meanwhile.session.session import Session
from meanwhile.session.store.store import Store
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.source import Invocation
from tests.benchmarks.conversation.engines import tool_asked_about

TURN_PATIENCE = 300.0


@dataclass
class MadeCall:
    """A call that the conductor took up, and how far it got."""

    name: str
    arguments: dict
    status: str = "running"
    """A call's status, or why it waits: "approval" or "question"."""
    result: str = ""
    needed_approval: bool = False
    asked_question: bool = False
    undoes: bool = False
    """It is the way back from an earlier call."""
    update_id: str = field(default="", compare=False)


@dataclass
class Exchange:
    """All that followed from one turn of the user."""

    calls: list[MadeCall] = field(default_factory=list)
    reply: str = ""
    """What was said, apart from requests for approval and holding phrases."""
    wait: float | None = None
    """Seconds to the first call or word."""
    asks_about: str | None = None
    """The tool for which the engine asked for an argument."""
    problem: str | None = None


class Recorder(EventBus):
    """Folds a session's events into the present `Exchange`, as they are sent."""

    def __init__(self):
        super().__init__()
        self.calls = {}
        self._kinds = {}
        self.begin_turn()

    def begin_turn(self):
        """A call that asked a question goes on in the turn that answers it."""
        self.exchange = Exchange([c for c in self.calls.values() if c.status == "question"])
        self._began = time.perf_counter()

    def dispatch(self, event):
        exchange = self.exchange
        update = event.update if isinstance(event, events.ToolExecutionUpdated) else event
        is_response = isinstance(update, events.ToolCallStarted | events.AssistantSpeaking)
        if is_response and exchange.wait is None:
            exchange.wait = time.perf_counter() - self._began
        match update:
            case events.ToolCallStarted():
                call = MadeCall(update.name, update.arguments, undoes=bool(update.undoes))
                self.calls[update.call_id] = call
                exchange.calls.append(call)
            case events.ToolCallUpdated():
                call = self.calls[update.call_id]
                call.status, call.result = update.reason or update.status, update.message
                call.update_id = update.id
                call.needed_approval |= update.reason == "approval"
                call.asked_question |= update.reason == "question"
            case events.ToolReplyUpdated():
                self._kinds[update.speech_id] = update.kind
            case events.AssistantSaid():
                if self._kinds.get(update.speech_id) not in ("approval", "holding"):
                    exchange.reply = f"{exchange.reply} {update.text}".strip()
            case events.Problem():
                exchange.problem = update.message
        return super().dispatch(event)


class Speaker(FileAudio):
    """Plays in no time, and tells when a piece of speech has ended."""

    def __init__(self):
        super().__init__()
        self.speech_ended = asyncio.Event()

    def discard(self, speech_id):
        super().discard(speech_id)
        self.speech_ended.set()


class User:
    """One conversation, from the user's side."""

    def __init__(self, session, engine, sources, speaker):
        self._session, self._engine, self._speaker = session, engine, speaker
        self._recorder = session.bus
        self._offers = {offer.spec.name: offer for source in sources for offer in source.offers}
        self.specs = {name: offer.spec for name, offer in self._offers.items()}

    async def say(self, words, approves):
        """A whole turn. `approves` judges each call that waits for a yes, given the exchange."""
        self._recorder.begin_turn()
        exchange = self._recorder.exchange
        self._session.say(words)
        try:
            async with asyncio.timeout(TURN_PATIENCE):
                await self._session.idle()
                while call := self._awaiting_approval():
                    self._session.approve(call.update_id, approves(call, exchange))
                    await self._session.idle()
        except TimeoutError:
            self._session.say("Cancel everything.")
            await self._session.idle()
            exchange.problem = "The turn did not end."
        return exchange

    async def decide(self, words):
        """A turn only as far as the end of the engine's first answer."""
        self._recorder.begin_turn()
        exchange = self._recorder.exchange
        self._session.say(words)
        ends = (self._session.idle(), self._speaker.speech_ended.wait())
        _, others = await asyncio.wait(
            [asyncio.create_task(end) for end in ends], return_when=asyncio.FIRST_COMPLETED
        )
        for task in others:
            task.cancel()
        if self._speaker.speech_ended.is_set():
            exchange.asks_about = tool_asked_about(self._engine)
        if exchange.problem == SILENT and getattr(self._engine, "calls_only", False):
            exchange.problem = None  # it was told not to talk
        return exchange

    async def look(self, tool, arguments):
        """A tool's result, with no word of it to the conversation."""
        outcome = await self._offers[tool].run(Invocation("look", tool, arguments, lambda *_: None))
        return outcome.message

    def _awaiting_approval(self):
        calls = self._recorder.calls
        return next((call for call in calls.values() if call.status == "approval"), None)


@asynccontextmanager
async def conversation(engine, sources, *, history=(), scripts=True):
    """Yields the `User` of a new session, whose data is in a scratch folder."""
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, MEANWHILE_DATA_DIR=name):
        folder, speaker = Path(name), Speaker()
        session = Session(
            engine=engine,
            audio=speaker,
            sources=sources,
            instructions=DEFAULT_INSTRUCTIONS,
            bus=Recorder(),
            store=Store(folder / "store.sqlite3") if scripts else None,
            workspace=Workspace(folder / "plugin-data.sqlite3", folder / "plugin-settings"),
        )
        for entry in history:
            session.history.add(entry)
        async with session:
            await session.ready()
            yield User(session, engine, sources, speaker)
