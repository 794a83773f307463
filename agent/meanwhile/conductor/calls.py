"""The life of each call, and the one answer that the model gets to it.

| From       | When                                             | To         | The model gets |
|------------|--------------------------------------------------|------------|----------------|
| requested  | a replayed id                                    |            | nothing more   |
| requested  | a repeat, or calls are not allowed               |            | a refusal      |
| requested  | otherwise                                        | open       |                |
| open       | long-running, a second passed, or speech is due  | background | "started"      |
| open       | it ends                                          | ended      | the result     |
| background | it ends                                          | ended      | a late result  |
"""

import json
from dataclasses import dataclass
from typing import Any, NoReturn

from meanwhile import wording
from meanwhile.conductor import lines
from meanwhile.conductor.commands import CancelCall, Result, StartCall
from meanwhile.conductor.facts import CallEnded, CallProgressed, ToolRequested
from meanwhile.conductor.outbox import Outbox
from meanwhile.events import CallStatus, ToolCallStarted, ToolCallUpdated
from meanwhile.history import CallAnswer, LateResult, ModelCall
from meanwhile.tools.spec import ToolSpec

BACKGROUND_AFTER = 1.0
REPLAYABLE_CALLS = 10_000


@dataclass(frozen=True)
class Chain:
    """How far the model has gone with calls since the user last spoke."""

    calls: int = 0
    failures: int = 0

    @property
    def may_go_on(self) -> bool:
        return self.calls < 8 and self.failures < 3


@dataclass
class Call:
    id: str
    spec: ToolSpec
    arguments: dict[str, Any]
    started_at: float
    chain: Chain
    answered: bool = False
    cancelling: bool = False
    latest_progress: ToolCallUpdated | None = None
    result: Result | None = None
    result_update_id: str = ""

    def is_same_as(self, request: ToolRequested) -> bool:
        arguments, fault = _read_arguments(request.arguments)
        return not fault and (self.spec.name, self.arguments) == (request.name, arguments)


class Calls:
    def __init__(self, outbox: Outbox) -> None:
        self.tools: dict[str, ToolSpec] = {}
        self.running: dict[str, Call] = {}
        self.ended: dict[str, Call] = {}
        self._outbox = outbox
        self._seen_ids: set[str] = set()

    @property
    def open(self) -> list[Call]:
        """The calls whose answer the model still waits for."""
        return [call for call in self.running.values() if not call.answered]

    def is_new(self, request: ToolRequested) -> bool:
        """True the first time that this request's id is seen."""
        new = request.call_id not in self._seen_ids
        self._seen_ids.add(request.call_id)
        return new

    def refuse(self, request: ToolRequested, why: str) -> None:
        self._record(request)
        self._outbox.remember(CallAnswer(request.call_id, request.name, why))

    def start(self, request: ToolRequested, chain: Chain) -> Call:
        """The call comes back already ended if its arguments cannot be read."""
        arguments, fault = self._record(request)
        spec = self.tools.get(request.name) or ToolSpec(request.name, "", {})
        call = Call(request.call_id, spec, arguments, self._outbox.now, chain)
        self.running[call.id] = call
        self._outbox.publish(ToolCallStarted(call_id=call.id, name=spec.name, arguments=arguments))
        if fault:
            self.end(CallEnded(call.id, "error", wording.arguments_unreadable(fault), misuse=True))
            return call
        self._outbox.send(StartCall(call.id, spec.name, arguments))
        if spec.is_long_running:
            self._send_to_background(call)
        return call

    def progress(self, fact: CallProgressed) -> Call | None:
        if call := self.running.get(fact.call_id):
            call.latest_progress = self._update(call, "running", fact.message, fact.progress)
        return call

    def cancel(self, call_id: str) -> None:
        if (call := self.running.get(call_id)) and not call.cancelling:
            call.cancelling = True
            self._outbox.send(CancelCall(call_id))

    def end(self, fact: CallEnded) -> Call | None:
        call = self.running.pop(fact.call_id, None)
        if call is None:
            return None
        name, instruction = call.spec.name, call.spec.result_instruction
        call.result_update_id = self._update(call, fact.status, fact.message).id
        call.result = Result(
            call.id,
            name,
            fact.status,
            fact.message,
            instruction if fact.status == "done" else None,
            fact.misuse,
            spoken=lines.outcome(name, fact, known=name in self.tools),
        )
        text = wording.outcome(fact.status, fact.message, instruction)
        if call.answered:
            late = wording.late_outcome(name, _as_json(call.arguments), text)
            self._outbox.remember(LateResult(call.id, name, late))
        else:
            self._outbox.remember(CallAnswer(call.id, name, text))
        self.ended[call.id] = call
        if len(self.ended) > REPLAYABLE_CALLS:
            del self.ended[next(iter(self.ended))]
        return call

    def background(self, older_than: float) -> None:
        for call in self.open:
            if self._outbox.now >= call.started_at + older_than:
                self._send_to_background(call)

    def _send_to_background(self, call: Call) -> None:
        call.answered = True
        answer = CallAnswer(call.id, call.spec.name, wording.IN_BACKGROUND, final=False)
        self._outbox.remember(answer)

    def _record(self, request: ToolRequested) -> tuple[dict[str, Any], str | None]:
        arguments, fault = _read_arguments(request.arguments)
        self._outbox.remember(ModelCall(request.call_id, request.name, _as_json(arguments)))
        return arguments, fault

    def _update(
        self, call: Call, status: CallStatus, message: str, progress: float | None = None
    ) -> ToolCallUpdated:
        update = ToolCallUpdated(
            id=self._outbox.new_id("update"),
            call_id=call.id,
            status=status,
            message=message,
            progress=progress,
        )
        self._outbox.publish(update)
        return update


def _as_json(arguments: object) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _read_arguments(text: str) -> tuple[dict[str, Any], str | None]:
    """The arguments, or none and what is wrong with them."""
    try:
        value = json.loads(text.strip() or "{}", parse_constant=_refuse_constant)
        _as_json(value).encode()  # half of a surrogate pair parses, but cannot be sent on
    except (ValueError, RecursionError) as error:
        return {}, wording.not_json(text, str(error))
    if not isinstance(value, dict):
        return {}, wording.not_an_object(text)
    return value, None
