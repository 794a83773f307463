import asyncio
import itertools
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.question import Question
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.masking import mask, masked, register_secret
from meanwhile.tools.plugins.files import PluginCode, PluginError
from meanwhile.tools.plugins.messages import Message, pack_event, unpack_event
from meanwhile.tools.plugins.output import Output
from meanwhile.tools.plugins.process import Child, WorkerProcess
from meanwhile.tools.source import Ask, Invocation, LiveValues, Outcome, Services, nobody_answers

IMPORT_LIMIT = 20.0
MAX_EVENT_BACKLOG = 10_000
"""A worker that is further behind than this misses events."""


@dataclass
class _Pending:
    call: Invocation
    outcome: asyncio.Future[Outcome]
    was_asked: bool = False
    """The worker's loop has seen the cancel, so it is not blocked."""


class Worker:
    """The host's side of one worker."""

    def __init__(self, services: Services, launch: Callable[[], Child]) -> None:
        loop = asyncio.get_running_loop()
        self._services = services
        self._plugin = ""
        self._on_tools: Callable[[tuple[ToolSpec, ...]], None] = lambda specs: None
        self._load_error: asyncio.Future[str | None] = loop.create_future()
        self._reading: asyncio.Future[Message] = loop.create_future()
        self._pending: dict[str, _Pending] = {}
        self._questions: dict[int, asyncio.Task[None]] = {}
        self._choices: dict[int, asyncio.Future[LiveValues]] = {}
        self._numbers = itertools.count()
        self._listening = False
        self._own_events: dict[int, object] = {}
        self._turns_sent = 0
        self._kill_reason: str | None = None
        self.takes_calls = True
        self.started = asyncio.Event()
        """Set once Python is up, or has failed to come up."""
        self.libraries: set[str] = set()
        """The modules from outside the standard library that it had loaded by then."""
        self._process = WorkerProcess(launch, self._receive)
        self.exited = self._process.exited
        self.exited.add_done_callback(self._bury)

    def print_to(self, output: Output) -> None:
        self._process.output = output

    async def read(self, code: PluginCode, patience: float) -> Message | None:
        """Have it import a plugin just to describe it. None if no answer came."""
        self._reading = asyncio.get_running_loop().create_future()
        self._process.send("read", code=asdict(code))
        ends: list[asyncio.Future[Any]] = [self._reading, self.exited]
        await asyncio.wait(ends, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        return self._reading.result() if self._reading.done() else None

    async def load(
        self,
        code: PluginCode,
        packages: Path | None,
        on_tools: Callable[[tuple[ToolSpec, ...]], None],
    ) -> None:
        """Import the plugin. `on_tools` gets its tools now, and again if it adds some."""
        self._plugin, self._on_tools = code.name, on_tools
        self._process.send("load", code=asdict(code), packages=packages and str(packages))
        ends: list[asyncio.Future[Any]] = [self._load_error, self.exited]
        await asyncio.wait(ends, timeout=IMPORT_LIMIT, return_when=asyncio.FIRST_COMPLETED)
        if self._load_error.done():
            if error := self._load_error.result():
                raise PluginError(error)
        elif self.exited.done():
            raise PluginError(f"{code.path}: while it was loading, {self._cause_of_death()}.")
        else:
            raise PluginError(
                f"{code.path}: it was still loading after {IMPORT_LIMIT:g} s. "
                "Move slow or endless work from the top of the file into a tool."
            )
        if not self.exited.done():
            self._services.bus.subscribe(self._forward)

    async def run(self, call: Invocation) -> Outcome:
        if self.exited.done():
            return self._death_notice()
        pending = _Pending(call, asyncio.get_running_loop().create_future())
        self._send_new_turns()
        self._process.send(
            "call",
            id=call.call_id,
            name=call.name,
            arguments=call.arguments,
            wants_value=call.wants_value,
        )
        self._pending[call.call_id] = pending
        call.start_clock()
        try:
            if not await call.wait_for(pending.outcome):
                self._process.send("cancel", id=call.call_id)
            return await pending.outcome
        except asyncio.CancelledError:
            # The tool will not stop. Its neighbours may finish first, if they are able to.
            self.takes_calls = False
            if not pending.was_asked:
                self._kill_reason = f"it was blocked, and had to be killed to stop {call.name}"
                self._process.kill()
            raise
        finally:
            del self._pending[call.call_id]
            if not self.takes_calls:
                self.retire()

    async def read_choices(self, tool: str) -> LiveValues:
        number = next(self._numbers)
        reading: asyncio.Future[LiveValues] = asyncio.Future()
        self._choices[number] = reading
        self._process.send("read_choices", number=number, tool=tool)
        ends: list[asyncio.Future[Any]] = [reading, self.exited]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._choices[number]
        return reading.result() if reading.done() else {}

    def retire(self) -> None:
        """Take no more calls, and exit after the last."""
        self.takes_calls = False
        if not self._pending:
            self._process.stop()

    def _receive(self, message: Message) -> None:
        pending = self._pending.get(message.get("id", ""))
        match message["kind"]:
            case "ready":
                self.libraries = set(message["libraries"])
                self.started.set()
            case "reading" if not self._reading.done():
                self._reading.set_result(message)
            case "tools" | "failed":
                if "tools" in message:
                    self._on_tools(tuple(map(ToolSpec.from_json, message["tools"])))
                if "traceback" in message:  # for the Plugins page: a terminal gets the error alone
                    self._process.output.keep(mask(message["traceback"]).encode(errors="replace"))
                if not self._load_error.done():
                    self._load_error.set_result(message.get("error"))
            case "progress" if pending:
                pending.call.report(message["text"], message["progress"], message["show"])
            case "question" | "withdrawn" | "choices":
                self._take_numbered(message, pending)
            case "asked" if pending:
                pending.was_asked = True
            case "ended" if pending and not pending.outcome.done():
                pending.outcome.set_result(Outcome.from_json(message["outcome"]))
            case "secret":
                register_secret(message["value"])
                self._process.send("masked")
            case "listening":
                self._listening = True
            case "event":
                event = masked(unpack_event(message["event"]))  # or the bus would make a copy
                self._own_events[id(event)] = event
                self._services.bus.dispatch(event)

    def _take_numbered(self, message: Message, pending: _Pending | None) -> None:
        number = message["number"]
        match message["kind"]:
            case "question":  # it may be from a thread that has outlived its call
                ask = pending.call.ask if pending else nobody_answers
                asking = self._questions[number] = asyncio.create_task(self._ask(ask, message))
                asking.add_done_callback(lambda _: self._questions.pop(number))
            case "withdrawn" if number in self._questions:
                self._questions[number].cancel()
            case "choices" if (reading := self._choices.get(number)) and not reading.done():
                reading.set_result(message["values"])

    async def _ask(self, ask: Ask, message: Message) -> None:
        text = await ask(Question(message["text"], tuple(message["choices"]), message["exact"]))
        self._process.send("answer", number=message["number"], text=text)

    async def _forward(self, event: object) -> None:
        self._send_new_turns()
        is_echo = self._own_events.pop(id(event), None) is not None
        if self._listening and not is_echo and self._process.backlog < MAX_EVENT_BACKLOG:
            self._process.send("event", event=pack_event(event))

    def _send_new_turns(self) -> None:
        if len(self._services.history) > self._turns_sent:
            turns = self._services.history.turns[self._turns_sent :]
            self._turns_sent += len(turns)
            self._process.send("turns", turns=[asdict(turn) for turn in turns])

    def _bury(self, _: object) -> None:
        self.takes_calls = False
        self.started.set()
        self._services.bus.unsubscribe(self._forward)
        for pending in self._pending.values():
            if not pending.outcome.done():
                pending.outcome.set_result(self._death_notice())

    def _death_notice(self) -> Outcome:
        return Outcome("error", prompts.plugin_stopped(self._plugin, self._cause_of_death()))

    def _cause_of_death(self) -> str:
        return self._kill_reason or self.exited.result()
