"""Runs the conductor against an engine, audio and the runner: facts in, commands out."""

import asyncio
import logging
import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from meanwhile.audio.base import Audio, AudioOutput, VoiceBegan, VoiceEnded
from meanwhile.bus import EventBus
from meanwhile.conductor import commands, facts
from meanwhile.conductor.conductor import Conductor
from meanwhile.controls import JobAction
from meanwhile.conversation import ConversationHistory, Turn
from meanwhile.engines.base import Engine, EngineHost, EngineOutput, SpeechChunk
from meanwhile.errors import MeanwhileError
from meanwhile.events import (
    AssistantSaid,
    ConnectionUpdated,
    Event,
    Problem,
    ProblemSolved,
    UserSaid,
)
from meanwhile.history import ModelHistory
from meanwhile.jobs.job import JobHost
from meanwhile.jobs.source import Jobs
from meanwhile.jobs.writer import Writer
from meanwhile.scripts.llm import Llm
from meanwhile.sound import Sound
from meanwhile.store.store import Store
from meanwhile.tools.runner import Runner, Services, ToolSource

log = logging.getLogger(__name__)

LISTENER_PATIENCE = 0.3


class Session:
    """One conversation. Use it as an async context manager; it implements `Controls`."""

    def __init__(
        self,
        *,
        engine: Engine,
        audio: Audio,
        sources: Sequence[ToolSource],
        instructions: str,
        context: object = None,
        bus: EventBus | None = None,
        clock: Callable[[], float] = time.monotonic,
        store: Store | None = None,
        script_writer: Llm | Callable[[], Llm | str | None] = lambda: None,
        spare_engine: Callable[[], Engine] | None = None,
    ) -> None:
        """With a `store`, which it closes at its end, the session is recorded and has jobs.

        Scripts come from `script_writer`, or what it chooses each time, or else from the engine's
        model. A speech-to-speech one needs `spare_engine`, to make an engine like the one in use.
        """
        self.bus = bus or EventBus()
        self.history = ModelHistory()
        self._conversation = ConversationHistory()
        self._engine = engine
        self._audio = audio
        self._clock = clock
        self._instructions = instructions
        self._jobs: Jobs | None = None
        if store:
            writer = Writer(script_writer, self._started_engine, spare_engine, self.bus)
            host = JobHost(store, self.bus, self._feed, lambda: self._runner.specs, writer.complete)
            self._jobs = Jobs(host)
        self._runner: Runner = Runner(
            sources, Services(self.bus, self._conversation, context), self._feed, self._jobs
        )
        self._conductor = Conductor(id_prefix=f"{secrets.token_hex(4)}_")
        self._facts: deque[facts.Fact] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._idle, self._finished = asyncio.Event(), asyncio.Event()
        self._engine_ready = False
        self._retiring: list[asyncio.Task[None]] = []
        self._speech_id: str | None = None
        self._turn = 0
        self._in_turn = False

    async def __aenter__(self) -> "Session":
        if self._jobs:
            self._jobs.record()
        self._feed(facts.EngineChanged(self._engine.truncates))
        self._audio_start = asyncio.create_task(self._audio.start(self._take_from_audio))
        self._runner_start = asyncio.create_task(self._start_tools())
        self._engine_start = asyncio.create_task(self._start_engine(again=False))
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._jobs:
            await self._jobs.suspend()
        self._feed(facts.ShuttingDown())
        starts = (self._audio_start, self._runner_start, self._engine_start)
        for task in starts:
            task.cancel()
        await asyncio.wait(starts)
        closing = (self._audio.close(), self._runner.close(), self._engine.close())
        outcomes = await asyncio.gather(*closing, *self._retiring, return_exceptions=True)
        if self._jobs:
            await self._jobs.close_store()
        await self.bus.drain(LISTENER_PATIENCE)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome

    async def started(self) -> MeanwhileError | None:
        """Wait until it can talk, or return what kept it from starting. That was a `Problem`."""
        await asyncio.shield(self._audio_start)
        return await asyncio.shield(self._engine_start)

    async def ready(self) -> None:
        if failure := await self.started():
            raise failure

    async def idle(self) -> None:
        """Wait until every call and every reply has ended."""
        await self._idle.wait()

    async def finished(self) -> None:
        """As `idle`, but it also sits through the first minute's waits of an earlier run's job."""
        await self._finished.wait()

    def say(self, text: str, *, remote: bool = False) -> None:
        # Text that the system could not decode arrives as surrogates, which JSON cannot carry.
        self._feed(facts.UserTyped(text.encode(errors="replace").decode(), remote))

    def stop(self) -> None:
        self._feed(facts.StopPressed())

    def cancel(self, call_id: str) -> None:
        self._feed(facts.CancelPressed(call_id))

    def replay(self, call_id: str) -> None:
        self._feed(facts.ReplayPressed(call_id))

    def approve(self, call_id: str, approved: bool) -> None:
        self._feed(facts.ApprovalPressed(call_id, approved))

    def steer(self, call_id: str, action: JobAction) -> None:
        self._feed(facts.SteerPressed(call_id, action))

    def set_muted(self, muted: bool) -> None:
        self._audio.set_muted(muted)

    def retry(self) -> None:
        if self._engine_start.done() and not self._engine_ready:
            self._engine_start = asyncio.create_task(self._start_engine(again=True))

    def use_engine(self, engine: Engine) -> None:
        """Carry on the conversation, and its running calls, with another engine."""
        self._engine_ready = self._in_turn = False
        self._feed(facts.EngineChanged(engine.truncates))
        self._engine_start.cancel()
        self._retiring.append(asyncio.create_task(self._retire(self._engine, self._engine_start)))
        self._engine = engine
        self._engine_start = asyncio.create_task(self._start_engine(again=True))

    @property
    def level(self) -> float:
        return self._audio.level

    async def _retire(self, engine: Engine, start: asyncio.Task[MeanwhileError | None]) -> None:
        await asyncio.wait([start])
        await engine.close()

    async def _start_tools(self) -> None:
        await self._runner.start()
        if self._jobs:
            await self._jobs.adopt()

    async def _started_engine(self) -> Engine:
        while not self._engine_start.done():  # a job may be adopted before the engine is up
            await asyncio.wait([self._engine_start])
        return self._engine

    async def _start_engine(self, *, again: bool) -> MeanwhileError | None:
        if again:
            self.bus.dispatch(ProblemSolved(source="engine"))
        engine = self._engine
        try:
            # The last engine must be gone first: two language models may not fit in memory.
            await asyncio.shield(asyncio.gather(self._runner_start, *self._retiring))
            engine.set_tools(self._runner.specs)
            emit = partial(self._take_from_engine, engine)
            await engine.start(EngineHost(self._instructions, self.history, emit))
        except Exception as error:
            failure = MeanwhileError.wrap(error, "Meanwhile could not start")
            self.bus.dispatch(Problem(source="engine", message=str(failure)))
            return failure
        self._engine_ready = True
        self._feed(facts.LinkChanged("ready"))
        return None

    def _take_from_audio(self, output: AudioOutput) -> None:
        match output:
            case VoiceBegan():
                if self._engine_ready:
                    self._turn, self._in_turn = self._turn + 1, True
                    self._feed(facts.UserStarted(self._turn))
                    self._engine.begin_turn(self._turn)
            case Sound():
                if self._in_turn:
                    self._engine.hear(output)
            case VoiceEnded():
                if self._in_turn:
                    self._in_turn = False
                    self._feed(facts.UserStopped(self._turn))
                    self._engine.end_turn(self._turn)
            case Event():
                self.bus.dispatch(output)
            case _:
                self._feed(output)

    def _take_from_engine(self, engine: Engine, output: EngineOutput) -> None:
        if engine is not self._engine and not isinstance(output, ConnectionUpdated):
            return
        match output:
            case SpeechChunk(speech_id, text, sound):
                if speech_id == self._speech_id:
                    if sound:
                        self._audio.add(speech_id, sound)
                    self._feed(facts.SpeechGrew(speech_id, text, sound.seconds if sound else 0))
            case facts.SpeechGenerated(speech_id):
                if speech_id == self._speech_id:
                    self._audio.finish(speech_id)
                    self._feed(output)
            case Event():
                self.bus.dispatch(output)
            case _:
                self._feed(output)

    def _feed(self, fact: facts.Fact) -> None:
        """Facts that arise while commands are being carried out wait their turn."""
        self._facts.append(fact)
        if len(self._facts) > 1:
            return
        while self._facts:
            try:
                if self._speech_id and (played := self._audio.played(self._speech_id)):
                    self._conduct(facts.PlaybackMoved(self._speech_id, played))
                self._conduct(self._facts[0])
            finally:
                self._facts.popleft()
        self._wake_at(self._conductor.deadline)
        (self._idle.set if self._conductor.is_idle else self._idle.clear)()
        (self._finished.set if self._conductor.is_finished else self._finished.clear)()

    def _wake_at(self, deadline: float | None) -> None:
        """A timer that fires too early does no harm, so it is replaced only by a sooner one."""
        if deadline is not None and deadline < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer_due, wait = deadline, deadline - self._clock()
            self._timer = asyncio.get_running_loop().call_later(wait, self._wake)

    def _wake(self) -> None:
        self._timer_due = math.inf
        self._feed(facts.TimePassed())

    def _conduct(self, fact: facts.Fact) -> None:
        if isinstance(fact, facts.ToolsChanged):
            self._engine.set_tools(fact.tools)
            if self._jobs:
                self._jobs.tools_changed()
        for output in self._conductor.handle(fact, self._clock()):
            try:
                if isinstance(output, Event):
                    self._publish(output)
                else:
                    self._carry_out(output)
            except Exception:
                # The commands that follow end calls and replies, so they must still go out.
                log.exception("Could not carry out %s", type(output).__name__)

    def _publish(self, event: Event) -> None:
        if isinstance(event, UserSaid):
            self._conversation.add(Turn("user", event.text))
        elif isinstance(event, AssistantSaid) and event.text:
            self._conversation.add(Turn("assistant", event.text))
        # The conductor runs on the monotonic clock, and listeners want the wall's.
        event = event.model_copy(update={"at": time.time()})
        if not (self._jobs and self._jobs.holds_back(event)):
            self.bus.dispatch(event)

    def _carry_out(self, command: commands.Command) -> None:
        match command:
            case commands.Remember(entry):
                self.history.add(entry)
                self._engine.remember(entry)
            case commands.OpenGate(speech_id):
                self._audio.open_gate(speech_id)
            case commands.CloseGate():
                self._audio.close_gate()
            case commands.EndSpeech(speech_id):
                self._speech_id = None
                self._audio.discard(speech_id)
                self._engine.end_speech(command)
            case commands.StartCall(call_id, name, arguments, job_id, parent_id):
                prelude = self._jobs.prelude_of(command) if self._jobs else None
                self._runner.call(call_id, name, arguments, job_id, parent_id, prelude)
            case commands.StepEnded() | commands.SteerJob() if self._jobs:
                self._jobs.carry_out(command)
            case commands.CancelCall(call_id):
                self._runner.cancel(call_id)
            case commands.Answer() | commands.Say() | commands.Report():
                self._speech_id = command.speech_id
                self._engine.speak(command)
