"""Runs the conductor against an engine, audio and the runner: facts in, commands out."""

import asyncio
import logging
import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from meanwhile.audio.base import (
    Audio,
    AudioOutput,
    Heard,
    VoiceBegan,
    VoiceEnded,
    VoicePaused,
    VoiceResumed,
)
from meanwhile.conversation import ConversationHistory, Turn
from meanwhile.core.bus import EventBus
from meanwhile.core.conductor import commands, facts
from meanwhile.core.conductor.conductor import Conductor
from meanwhile.core.controls import JobAction
from meanwhile.core.events import (
    AssistantSaid,
    Event,
    Notification,
    ToolExecutionUpdated,
    UserSaid,
    UserSpeaking,
)
from meanwhile.core.model_history import ModelHistory
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec, with_undo
from meanwhile.engines.base import Engine, EngineOutput, PauseJudged, SpeechChunk
from meanwhile.engines.local.parts import Recogniser
from meanwhile.engines.vocabulary import vocabulary_of
from meanwhile.scripts.llm import Llm
from meanwhile.session.change_log import ChangeLog
from meanwhile.session.early_speech import EarlySpeech
from meanwhile.session.engine_switch import EngineSwitch
from meanwhile.session.jobs.job import JobHost
from meanwhile.session.jobs.source import JobSource
from meanwhile.session.jobs.writer import ScriptWriter
from meanwhile.session.scheduled_calls import ScheduledCallRunner
from meanwhile.session.store.store import Store
from meanwhile.session.upcoming import upcoming_tools
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.injected.provider import Provider
from meanwhile.tools.injected.scheduler import Scheduler
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.live_choices import QUICK
from meanwhile.tools.runner import Runner
from meanwhile.tools.source import Services, ToolSource

log = logging.getLogger(__name__)

LISTENER_PATIENCE = 0.3
ROUTINES = "meanwhile:routines"
"""Their place among the plugins' scheduled calls."""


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
        workspace: Workspace | None = None,
        vocabulary: Sequence[str] = (),
    ) -> None:
        """With a `store`, which it closes at its end, the session is recorded and has jobs.

        Scripts come from `script_writer`, or what it chooses each time, or else from the engine's
        model. A speech-to-speech one needs `spare_engine`, to make an engine like the one in use.
        With a `workspace`, it makes the calls that are scheduled there.
        """
        self.bus = bus or EventBus()
        self.history = ModelHistory()
        self._conversation = ConversationHistory()
        self._switch = EngineSwitch(
            engine, instructions, self.history, self.bus, self._loaded_tools, self._take_from_engine
        )
        self.engine_may_start = self._switch.may_start
        """Clear this to hold back the engine, and so its downloads, while all else runs."""
        self._audio = audio
        self._clock = clock
        self._jobs: JobSource | None = None
        if store:
            writer = ScriptWriter(
                script_writer, self._switch.started_engine, spare_engine, self.bus
            )
            host = JobHost(store, self.bus, self._feed, lambda: self._runner.script_specs, writer)
            self._jobs = JobSource(host, Scheduler(workspace, ROUTINES) if workspace else None)
        self.routines = self._jobs.routines if self._jobs else None
        """The saved scripts, if there is a store."""
        services = Services(self.bus, self._conversation, context, provider=Provider(workspace))
        sources = [*sources, *([upcoming_tools(workspace)] if workspace else [])]
        self._runner: Runner = Runner(sources, services, self._feed, self._jobs)
        self._scheduled = workspace and ScheduledCallRunner(
            workspace, self.bus, lambda: self._runner.all_specs, self._feed
        )
        self._change_log = workspace and ChangeLog(workspace)
        self._vocabulary = tuple(vocabulary)
        self._delayed_answer: asyncio.Task[None] | None = None
        self._instructions = instructions
        self._conductor = Conductor(f"{secrets.token_hex(4)}_", self._is_phrase)
        self._facts: deque[facts.Fact] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._idle, self._finished = asyncio.Event(), asyncio.Event()
        self._speech_id: str | None = None
        self._turn = 0
        self._turn_seconds = 0.0
        self._in_turn = False
        self._caption = ""
        self._early_speech = EarlySpeech(self.bus.dispatch)

    async def __aenter__(self) -> "Session":
        if self._jobs:
            self._jobs.record()
        self.bus.subscribe(Notification, self._ring)
        self._audio_start = asyncio.create_task(self._audio.start(self._take_from_audio))
        self._runner_start = asyncio.create_task(self._start_tools())
        self._switch.start()
        self._scheduling = [asyncio.create_task(self._scheduled.run())] if self._scheduled else []
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._jobs:
            await self._jobs.suspend()
        if self._scheduled:
            self._scheduled.stop()
        self._early_speech.take()
        self._feed(facts.ShuttingDown())
        starts = (self._audio_start, self._runner_start, self._switch.starting)
        for task in starts:
            task.cancel()
        await asyncio.wait(starts)
        closing = (self._audio.close(), self._runner.close(), self._switch.close())
        outcomes = await asyncio.gather(*closing, *self._scheduling, return_exceptions=True)
        if self._jobs:
            await self._jobs.close_store()
        if self._change_log:
            await self._change_log.close()
        await self.bus.drain(LISTENER_PATIENCE)
        self.bus.unsubscribe(self._ring)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome

    async def started(self) -> MeanwhileError | None:
        """Wait until it can talk, or return what kept it from starting. That was a `Problem`."""
        await asyncio.shield(self._audio_start)
        await self._switch.started_engine()  # it may be swapped for another meanwhile
        return self._switch.starting.result()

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
        self._runner.refresh_choices()
        self._feed(facts.UserTyped(text.encode(errors="replace").decode(), remote))

    def stop(self) -> None:
        self._feed(facts.StopPressed())

    def cancel(self, call_id: str) -> None:
        self._feed(facts.CancelPressed(call_id))

    def replay(self, call_id: str) -> None:
        self._feed(facts.ReplayPressed(call_id))

    def undo(self, call_id: str) -> None:
        self._feed(facts.UndoPressed(call_id))

    def approve(self, update_id: str, approved: bool) -> None:
        self._feed(facts.ApprovalPressed(update_id, approved))

    def answer(self, update_id: str, text: str) -> None:
        self._feed(facts.AnswerPressed(update_id, text.encode(errors="replace").decode()))

    def steer(self, call_id: str, action: JobAction) -> None:
        self._feed(facts.SteerPressed(call_id, action))

    def call(self, name: str, arguments: dict[str, Any]) -> None:
        self._feed(facts.CallOrdered(f"user_{secrets.token_hex(6)}", name, arguments, by="user"))

    def say_aloud(self, text: str) -> None:
        self._feed(facts.RemarkWanted(text))

    def set_quiet(self, quiet: bool) -> None:
        self._feed(facts.QuietChanged(quiet))

    def set_dictating(self, dictating: bool) -> None:
        """Nothing is said while the user dictates to another app."""
        self._feed(facts.DictationChanged(dictating))

    def set_vocabulary(self, words: Sequence[str]) -> None:
        """The user's own words for the recogniser. They go before the values of `Choices`."""
        self._vocabulary = tuple(words)
        self._engine.vocabulary = vocabulary_of([*words, *self._runner.choices.words])

    def with_choices(self, spec: ToolSpec) -> ToolSpec:
        """`spec` with the latest values of its `Choices`, which are then read again."""
        if spec.live:
            self._runner.refresh_choices()
        return self._runner.choices.filled(spec)

    def set_muted(self, muted: bool) -> None:
        self._audio.set_muted(muted)

    def retry(self) -> None:
        self._switch.retry()

    def use_engine(self, engine: Engine, instructions: str | None = None) -> None:
        """Carry on the conversation, and its running calls, with another engine."""
        self._in_turn = False
        self._early_speech.drop()  # it was not meant for this engine, which may be a cloud's
        self._instructions = self._instructions if instructions is None else instructions
        self._switch.swap(engine, instructions)
        self.set_vocabulary(self._vocabulary)

    @property
    def level(self) -> float:
        return self._audio.level

    @property
    def recogniser(self) -> Recogniser | None:
        """The engine's own, if it has one running on this computer."""
        return getattr(self._engine, "recogniser", None)

    @property
    def _engine(self) -> Engine:
        return self._switch.engine

    def _is_phrase(self, text: str) -> bool:
        from meanwhile.tools.phrases.book import PhraseBook  # slow to import, and seldom needed

        return bool(PhraseBook(self._runner.specs).match_all(text))

    async def _start_tools(self) -> None:
        if self._change_log:
            self._feed(await self._change_log.recall())
        await self._runner.start()
        if self._jobs:
            await self._jobs.adopt()

    async def _loaded_tools(self) -> tuple[ToolSpec, ...]:
        await asyncio.shield(self._runner_start)
        return with_undo(self._runner.specs)

    async def _ring(self, notification: Notification) -> None:
        if notification.ring:
            self._audio.chime("alert")

    def _take_from_audio(self, output: AudioOutput) -> None:
        match output:
            case _ if isinstance(output, Heard) and not self._switch.is_ready:
                self._early_speech.keep(output)
            case VoiceBegan():
                self._turn, self._turn_seconds, self._in_turn = self._turn + 1, 0, True
                self._runner.refresh_choices()
                self._feed(facts.UserStarted(self._turn))
                self._engine.begin_turn(self._turn)
            case Sound():
                if self._in_turn:
                    self._turn_seconds += output.seconds
                    self._engine.hear(output)
            case VoicePaused():
                if self._in_turn:
                    self._engine.pause_turn()
            case VoiceResumed():
                if self._in_turn:
                    self._engine.resume_turn()
            case VoiceEnded():
                if self._in_turn:
                    self._in_turn = False
                    self._feed(facts.UserStopped(self._turn, self._turn_seconds))
                    self._engine.end_turn(self._turn)
            case Event():
                self.bus.dispatch(output)
            case _:
                self._feed(output)

    def _take_from_engine(self, output: EngineOutput | facts.EngineChanged) -> None:
        match output:
            case UserSpeaking(text=text):
                self._show_caption(text)
            case SpeechChunk(speech_id, text, sound):
                if speech_id == self._speech_id:
                    if sound:
                        self._audio.add(speech_id, sound)
                    self._feed(facts.SpeechGrew(speech_id, text, sound.seconds if sound else 0))
            case facts.LinkChanged("ready") if self._switch.is_ready:
                for heard in self._early_speech.take():
                    self._take_from_audio(heard)
                self._feed(output)
            case facts.EngineChanged():
                self._feed(replace(output, instructions=self._instructions))
            case PauseJudged(seconds):
                self._audio.end_after(seconds)
            case facts.SpeechGenerated(speech_id):
                if speech_id == self._speech_id:
                    self._audio.finish(speech_id)
                    self._feed(output)
            case Event():
                self.bus.dispatch(output)
            case _:
                self._feed(output)
        if isinstance(output, facts.Transcribed | facts.LinkChanged | facts.EngineChanged):
            self._show_caption("")

    def _show_caption(self, text: str) -> None:
        if text != self._caption:
            self._caption = text
            self.bus.dispatch(UserSpeaking(text=text))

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
            except Exception:
                # An escaping error would leave the queue stuck, and no later fact would be handled.
                log.exception("Could not take in %s", type(self._facts[0]).__name__)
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
            self.set_vocabulary(self._vocabulary)
            self._engine.set_tools(with_undo(self._runner.specs))
            if self._jobs:
                self._jobs.tools_changed()
        for output in self._conductor.handle(fact, self._clock()):
            try:
                if isinstance(output, UserSaid) and isinstance(fact, facts.Transcribed):
                    self._audio.chime("turn")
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
        elif isinstance(event, ToolExecutionUpdated) and self._scheduled:
            self._scheduled.take(event.update)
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
            case commands.StartCall(call_id, name, arguments, job_id, parent_id, undoes):
                prelude = self._jobs.prelude_of(command) if self._jobs else None
                if undoes and self._change_log:
                    prelude = partial(self._change_log.claim, undoes)
                self._runner.call(call_id, name, arguments, job_id, parent_id, prelude)
            case commands.StepEnded() | commands.SteerJob() if self._jobs:
                self._jobs.carry_out(command)
            case commands.KeepChange() | commands.ForgetChange() | commands.KeepMarks():
                if self._change_log:
                    self._change_log.keep(command)
            case commands.WatchEnded(call_id, status, message) if self._scheduled:
                self._scheduled.end(call_id, status, message)
            case commands.AnswerCall(call_id, text):
                self._runner.answer(call_id, text)
            case commands.CancelCall(call_id):
                self._runner.cancel(call_id)
            case commands.Answer() | commands.Say() | commands.Report():
                self._speak(command)

    def _speak(self, request: commands.SpeechRequest) -> None:
        self._speech_id = request.speech_id
        if isinstance(request, commands.Answer) and self._runner.choices.quick_readings:
            self._delayed_answer = asyncio.create_task(self._answer_with_choices(request))
        else:
            self._engine.speak(request)

    async def _answer_with_choices(self, answer: commands.Answer) -> None:
        """A typed request may name a value that has appeared since the last reading."""
        if readings := self._runner.choices.quick_readings:
            await asyncio.wait(readings, timeout=QUICK)
        if self._speech_id == answer.speech_id:
            self._engine.speak(answer)
