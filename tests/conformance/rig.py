"""A real session with a few tools, around any engine whose model is scripted."""

import asyncio
import json
from collections import Counter, defaultdict

from meanwhile import AssistantSaid, RunContext, StateChanged, ToolCallStarted, Tools, UserSaid
from meanwhile.core.conductor.facts import MicrophoneChanged
from meanwhile.session.session import Session
from meanwhile.tools.local_source import LocalSource
from tests.fakes.scripted_model import Reply
from tests.fakes.stepped_audio import SteppedAudio
from tests.support.trace import of_type, trace

PATIENCE = 20


def call(name, **arguments):
    return name, json.dumps(arguments)


def calling(*calls, text=""):
    return Reply(text, calls)


class Rig:
    """The conductor's clock stands still until `advance`, so load cannot reorder events."""

    def __init__(self, engine, model, workspace=None):
        self.model = model
        self.audio = SteppedAudio()
        self.events = []
        self.runs = Counter()
        self.tools = self._make_tools()
        self._released = defaultdict(asyncio.Event)
        self._progress = asyncio.Queue()
        self._news = asyncio.Event()
        self._now = 0.0
        self.session = Session(
            engine=engine,
            audio=self.audio,
            sources=[LocalSource(self.tools)],
            instructions="Be brief.",
            clock=lambda: self._now,
            workspace=workspace,
        )
        self.session.bus.subscribe(self._record)

    def _make_tools(self):
        tools = Tools()

        @tools.action("Add two numbers", read_only=True)
        async def add(a: int, b: int):
            self.runs["add"] += 1
            return f"The sum is {a + b}."

        @tools.action("Book a table")
        async def book():
            self.runs["book"] += 1
            await self._released["book"].wait()
            return "Your table is booked for eight, by the window."

        @tools.action("Back up a folder", is_long_running=True, holding_instruction="Backing up.")
        async def back_up(ctx: RunContext, folder: str = "photos"):
            self.runs["back_up"] += 1
            await self._released["progress"].wait()
            while not self._progress.empty():
                await ctx.update(self._progress.get_nowait(), progress=0.5)
            await self._released["back_up"].wait()
            return f"Copied 42 files from {folder} to the backup disk."

        @tools.action("Look up a contact", read_only=True, result_instruction="Say only the city.")
        async def look_up():
            self.runs["look_up"] += 1
            return {"name": "Ada", "city": "Oslo"}

        @tools.action("Fail")
        async def explode():
            raise ValueError("The disk is on fire")

        @tools.action("Never return", timeout=0.01)
        async def hang():
            await asyncio.Event().wait()

        return tools

    async def _record(self, event):
        self.events.append(event)
        self._news.set()

    # What the test does

    def types(self, text, answer=None):
        if answer:
            self.model.answers.append(answer)
        self.session.say(text)

    async def says(self, text, answer=None):
        self.audio.begin_speaking()
        await self.finishes_saying(text, answer)

    async def finishes_saying(self, text, answer=None):
        """Ends an utterance, and waits for its words, if it has any."""
        turns = len(of_type(self.events, UserSaid))
        self.model.transcripts.append(text)
        if answer:
            self.model.answers.append(answer)
        self.audio.stop_speaking()
        if text:
            await self.until(lambda: len(of_type(self.events, UserSaid)) > turns)

    def release(self, tool):
        self._released["progress"].set()
        self._released[tool].set()

    def report_progress(self, *messages):
        for message in messages:
            self._progress.put_nowait(message)
        self._released["progress"].set()

    def advance(self, seconds):
        self._now += seconds
        self.audio.emit(MicrophoneChanged(True))  # any fact has the conductor look at the clock

    # What it waits for

    async def until(self, condition):
        try:
            async with asyncio.timeout(PATIENCE):
                while not condition():
                    self._news.clear()
                    await self._news.wait()
        except TimeoutError:
            raise AssertionError(f"Gave up in state {self.state}, after {self.trace}") from None

    async def sees(self, line, times=1):
        await self.until(lambda: self.trace.count(line) >= times)

    async def model_is_asked(self):
        await asyncio.wait_for(self.model.asked.wait(), PATIENCE)

    async def reaches(self, state):
        await self.session.bus.drain(PATIENCE)
        await self.until(lambda: self.state == state)

    async def settles(self):
        await self.reaches("listening")
        await asyncio.wait_for(self.session.idle(), PATIENCE)
        await self.session.bus.drain(PATIENCE)

    # What happened

    @property
    def trace(self):
        return trace(self.events)

    @property
    def state(self):
        return of_type(self.events, StateChanged)[-1].state

    @property
    def said(self):
        return [event.text for event in of_type(self.events, AssistantSaid)]

    def call_id(self, name):
        return next(c.call_id for c in of_type(self.events, ToolCallStarted) if c.name == name)

    async def model_knows(self):
        """The conversation as the model has it, found by asking one more question."""
        self.types("Anything else?", Reply("No."))
        await self.settles()
        assert self.said[-1] == "No."
        return self.model.seen[-1][:-1]
