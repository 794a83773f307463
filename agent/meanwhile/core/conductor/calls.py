"""The life of each call, and the one answer that the model gets to it.

| From       | When                                             | To         | The model gets |
|------------|--------------------------------------------------|------------|----------------|
| requested  | a replayed id                                    |            | nothing more   |
| requested  | a repeat, or calls are not allowed               |            | a refusal      |
| requested  | it needs approval                                | waiting    | "not run yet"  |
| requested  | otherwise                                        | open       |                |
| waiting    | the user approves                                | background |                |
| open       | long-running, a second passed, or speech is due  | background | "started"      |
| open       | it ends                                          | ended      | the result     |
| background | it ends                                          | ended      | a late result  |

A job's step goes the same way, but its job gets the result and the model gets nothing.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from meanwhile.core import prompts
from meanwhile.core.conductor import facts, stock_replies
from meanwhile.core.conductor.arguments import as_json, read_arguments
from meanwhile.core.conductor.commands import CancelCall, Result, StartCall, StepEnded
from meanwhile.core.conductor.facts import CallEnded, ToolRequested
from meanwhile.core.conductor.outbox import Outbox
from meanwhile.core.events import CallStatus, ToolCallStarted, ToolCallUpdated
from meanwhile.core.model_history import AnswerStatus, CallAnswer, LateResult, ModelCall
from meanwhile.core.tool_spec import ToolSpec

BACKGROUND_AFTER = 1.0
REPLAYABLE_CALLS = 10_000
SHORT_WAITS = 60.0

Wait = Literal["approval", "paused", "time"]


@dataclass(frozen=True)
class Chain:
    """How far the model has gone with calls since the user last spoke."""

    calls: int = 0
    failures: int = 0

    @property
    def may_go_on(self) -> bool:
        return self.calls < 8 and self.failures < 3


@dataclass(eq=False)
class Call:
    """One tool call, from its request to its result."""

    id: str
    spec: ToolSpec
    arguments: dict[str, Any]
    started_at: float
    job_id: str | None = None
    parent_id: str | None = None
    chain: Chain = field(default_factory=Chain)
    asked_with: str = ""
    """The user's words that led to it."""
    from_earlier_run: bool = False
    ordered_by: Literal["model", "user", "schedule"] = "model"
    answered: bool = True
    cancelling: bool = False
    waiting: Wait | None = None
    wakes_at: float = 0
    progress: float | None = None
    latest_update: ToolCallUpdated | None = None
    result: Result | None = None

    @property
    def has_nothing_to_tell(self) -> bool:
        """A scheduled call that returns nothing, such as a check that found no news."""
        if self.ordered_by != "schedule" or self.result is None:
            return False
        return self.result.status == "done" and not self.result.message

    def is_same_as(self, request: ToolRequested) -> bool:
        arguments, fault = read_arguments(request.arguments)
        return not fault and (self.spec.name, self.arguments) == (request.name, arguments)


class Calls:
    """The running and ended calls. It publishes each change, and answers the model."""

    def __init__(self, outbox: Outbox) -> None:
        self.tools: dict[str, ToolSpec] = {}
        self.running: dict[str, Call] = {}
        self.ended: dict[str, Call] = {}
        self._outbox = outbox
        self._seen_ids: set[str] = set()
        self._outside_text_from: set[str | None] = set()
        """The servers (`ToolSpec.server`) that outside text came from. None is any other source."""

    @property
    def open(self) -> list[Call]:
        """The calls whose answer the model still waits for."""
        return [call for call in self.running.values() if not call.answered]

    def steps_of(self, parent_id: str | None) -> list[Call]:
        """A job's running steps. For None, the running calls that are nobody's steps."""
        return [call for call in self.running.values() if call.parent_id == parent_id]

    def is_parked(self, call: Call) -> bool:
        """Whether it waits for the user, or is an earlier run's job that waits for a time."""
        if steps := self.steps_of(call.id):
            return all(map(self.is_parked, steps))
        if call.cancelling or call.waiting is None:
            return False
        return call.waiting != "time" or call.from_earlier_run

    @property
    def one_wakes_soon(self) -> bool:
        """Whether a job's wait ends in its first minute. Later ones may be an endless loop's."""
        waiting = (call for call in self.running.values() if call.waiting == "time")
        return any(call.wakes_at <= call.started_at + SHORT_WAITS for call in waiting)

    def note_outside_text(self, server: str | None = None) -> None:
        self._outside_text_from.add(server)

    def is_new(self, call_id: str) -> bool:
        """True the first time that this id is seen."""
        new = call_id not in self._seen_ids
        self._seen_ids.add(call_id)
        return new

    def refuse(self, request: ToolRequested, why: str) -> None:
        self._record(request)
        self._outbox.remember(CallAnswer(request.call_id, request.name, why, status="refused"))

    def start(self, request: ToolRequested, chain: Chain) -> Call:
        """The call comes back already ended if its arguments cannot be read."""
        arguments, fault = self._record(request)
        call = self._announce_new(request.call_id, request.name, arguments)
        call.chain, call.answered = chain, False
        if fault:
            self.end(CallEnded(call.id, "error", prompts.arguments_unreadable(fault), misuse=True))
        elif call.spec.hidden:
            self.end(CallEnded(call.id, "error", prompts.unknown_tool(request.name, []), True))
        elif not self._launch_or_ask(call):
            self._send_to_background(call, prompts.AWAITING_APPROVAL)
        elif call.spec.is_long_running:
            self._send_to_background(call)
        return call

    def order(self, order: facts.CallOrdered) -> Call:
        call = self._announce_new(order.call_id, order.name, order.arguments)
        call.ordered_by = order.by
        self._launch_or_ask(call)
        return call

    def start_step(self, step: facts.StepRequested) -> None:
        job = self.running.get(step.parent_id)
        if job is None or job.cancelling:
            self._outbox.send(StepEnded(step.call_id, "cancelled", stock_replies.JOB_ENDED))
        else:
            call = self._announce(step.call_id, step.name, step.arguments, job.job_id, job.id)
            self._launch_or_ask(call, step.may_have_run, step.was_waiting)

    def adopt(self, job: facts.JobAdopted) -> None:
        if job.read_outside:
            self.note_outside_text()
        call = self._announce(job.call_id, job.name, job.arguments, job.job_id)
        call.from_earlier_run = True
        self._launch(call)

    def recover(self, old: facts.ResultRecovered) -> Call | None:
        # Nobody knows now what a job, or a tool that has since gone, brought in.
        if old.job_id or old.name not in self.tools:
            self.note_outside_text()
        self._announce(old.call_id, old.name, old.arguments, old.job_id).from_earlier_run = True
        return self.end(CallEnded(old.call_id, old.status, old.message))

    def approve(self, call: Call) -> None:
        self._update(call, "running", "")
        self._launch(call)

    def progress(self, fact: facts.CallProgressed) -> Call | None:
        if call := self.running.get(fact.call_id):
            if call.spec.reads_outside:
                self.note_outside_text(call.spec.server)
            call.progress = call.progress if fact.progress is None else fact.progress
            self._update(call, "running", fact.message, progress=fact.progress)
        return call

    def wait(self, fact: facts.CallWaiting) -> Call | None:
        if call := self.running.get(fact.call_id):
            call.wakes_at = self._outbox.now + fact.seconds
            self._update(call, "waiting", fact.message, reason=fact.reason)
        return call

    def cancel(self, call: Call) -> None:
        if not call.cancelling:
            call.cancelling = True
            self._outbox.send(CancelCall(call.id))

    def end(self, fact: CallEnded, *, unanswered: bool = False) -> Call | None:
        call = self.running.pop(fact.call_id, None)
        if call is None:
            return None
        name, instruction = call.spec.name, call.spec.result_instruction
        if call.spec.reads_outside and call.waiting != "approval":
            self.note_outside_text(call.spec.server)
        self._update(call, fact.status, fact.message)
        spoken = stock_replies.outcome(
            name, fact, known=name in self.tools, is_prompt=not call.answered
        )
        call.result = Result(
            call.id,
            name,
            fact.status,
            fact.message,
            instruction if fact.status == "done" else None,
            fact.misuse,
            spoken=stock_replies.from_earlier(name, spoken) if _is_old_news(call, fact) else spoken,
        )
        text = prompts.outcome(fact.status, fact.message, instruction)
        if call.parent_id:
            self._outbox.send(StepEnded(call.id, fact.status, fact.message, fact.value, unanswered))
        elif not call.answered:
            self._outbox.remember(CallAnswer(call.id, name, text, status=fact.status))
        elif not call.has_nothing_to_tell:
            self._outbox.remember(
                LateResult(call.id, name, text, as_json(call.arguments), fact.status)
            )
        self.ended[call.id] = call
        if len(self.ended) > REPLAYABLE_CALLS:
            del self.ended[next(iter(self.ended))]
        return call

    def background(self, older_than: float) -> None:
        for call in self.open:
            if self._outbox.now >= call.started_at + older_than:
                self._send_to_background(call)

    def _spec(self, name: str) -> ToolSpec:
        return self.tools.get(name) or ToolSpec(name, "", {})

    def _announce_new(self, call_id: str, name: str, arguments: dict[str, Any]) -> Call:
        job_id = self._outbox.new_id("job") if self._spec(name).is_job else None
        return self._announce(call_id, name, arguments, job_id)

    def _announce(
        self,
        call_id: str,
        name: str,
        arguments: dict[str, Any],
        job_id: str | None,
        parent_id: str | None = None,
    ) -> Call:
        call = Call(call_id, self._spec(name), arguments, self._outbox.now, job_id, parent_id)
        self.running[call_id] = call
        self._outbox.publish(
            ToolCallStarted(
                call_id=call_id, name=name, arguments=arguments, job_id=job_id, parent_id=parent_id
            )
        )
        return call

    def _launch_or_ask(
        self, call: Call, may_have_run: bool = False, was_waiting: bool = False
    ) -> bool:
        """True if it is running."""
        if may_have_run and not call.spec.idempotent:
            why = stock_replies.MAY_HAVE_RUN
        elif call.spec.sends_out and self._may_be_steered(call.spec):
            why = stock_replies.AFTER_OUTSIDE_TEXT
        elif call.spec.confirm or (was_waiting and call.spec.sends_out):
            why = stock_replies.NEEDS_APPROVAL
        else:
            self._launch(call)
            return True
        self._update(call, "waiting", why, reason="approval")
        return False

    def _may_be_steered(self, spec: ToolSpec) -> bool:
        return any(server is None or server != spec.server for server in self._outside_text_from)

    def _launch(self, call: Call) -> None:
        self._outbox.send(
            StartCall(call.id, call.spec.name, call.arguments, call.job_id, call.parent_id)
        )

    def _send_to_background(self, call: Call, text: str = prompts.IN_BACKGROUND) -> None:
        call.answered = True
        status: AnswerStatus = "waiting" if call.waiting else "running"
        self._outbox.remember(CallAnswer(call.id, call.spec.name, text, final=False, status=status))

    def _record(self, request: ToolRequested) -> tuple[dict[str, Any], str | None]:
        arguments, fault = read_arguments(request.arguments)
        self._outbox.remember(ModelCall(request.call_id, request.name, as_json(arguments)))
        return arguments, fault

    def _update(
        self,
        call: Call,
        status: CallStatus,
        message: str,
        *,
        progress: float | None = None,
        reason: Wait | None = None,
    ) -> None:
        call.waiting = reason
        call.latest_update = ToolCallUpdated(
            id=self._outbox.new_id("update"),
            call_id=call.id,
            status=status,
            message=message,
            progress=progress,
            reason=reason,
        )
        self._outbox.publish(call.latest_update)


def _is_old_news(call: Call, end: CallEnded) -> bool:
    """A recovered result comes out of the blue, so it says what it is about."""
    return call.from_earlier_run and not call.job_id and end.status == "done"
