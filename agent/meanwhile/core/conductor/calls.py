"""The life of each call, and the one answer that the model gets to it.

| From       | When                                             | To         | The model gets |
|------------|--------------------------------------------------|------------|----------------|
| requested  | a replayed id                                    |            | nothing more   |
| requested  | a repeat, a doubtful call, or none is allowed    |            | a refusal      |
| requested  | it needs approval                                | waiting    | "not run yet"  |
| requested  | otherwise                                        | open       |                |
| waiting    | the user approves                                | background |                |
| open       | its tool asks the user a question                | waiting    | "asking"       |
| background | its tool asks a question, or for approval        | waiting    |                |
| waiting    | the user answers                                 | background |                |
| open       | long-running, a second passed, or speech is due  | background | "started"      |
| open       | it ends                                          | ended      | the result     |
| background | it ends                                          | ended      | a late result  |

A job's step goes the same way, but its job gets the result and the model gets nothing.
"""

from itertools import islice
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.conductor import facts, questions, stock_replies
from meanwhile.core.conductor.arguments import as_json, read_arguments
from meanwhile.core.conductor.call import Call, Wait
from meanwhile.core.conductor.commands import (
    AnswerCall,
    CancelCall,
    KeepMarks,
    Result,
    StartCall,
    StepEnded,
    WatchEnded,
)
from meanwhile.core.conductor.evidence import Evidence
from meanwhile.core.conductor.facts import CallEnded, ToolRequested
from meanwhile.core.conductor.outbox import Outbox
from meanwhile.core.conductor.outside_text import OutsideText
from meanwhile.core.conductor.policy import Verdict
from meanwhile.core.events import CallStatus, ToolCallStarted, ToolCallUpdated
from meanwhile.core.model_history import AnswerStatus, CallAnswer, LateResult, ModelCall
from meanwhile.core.question import AWAITING_ANSWER, Question
from meanwhile.core.tool_spec import UNDO_TOOL, Change, ToolSpec

BACKGROUND_AFTER = 1.0
REPLAYABLE_CALLS = 10_000
LOOKED_BACK_AT = 200
SHORT_WAITS = 60.0


class Calls:
    """The running and ended calls. It publishes each change, and answers the model."""

    def __init__(self, outbox: Outbox) -> None:
        self.tools: dict[str, ToolSpec] = {}
        self.running: dict[str, Call] = {}
        self.ended: dict[str, Call] = {}
        self.evidence = Evidence()
        self.outside_text = OutsideText()
        self._outbox = outbox
        self._seen_ids: set[str] = set()
        self.approved_watchers: set[str | None] = set()

    @property
    def open(self) -> list[Call]:
        """The calls whose answer the model still waits for."""
        return [call for call in self.running.values() if not call.answered]

    def steps_of(self, parent_id: str | None) -> list[Call]:
        """A job's running steps. For None, the running calls that are nobody's steps."""
        announced = (call for call in self.running.values() if not call.unannounced)
        return [call for call in announced if call.parent_id == parent_id]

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

    def of_turn(self, number: int) -> list[Call]:
        """The model's calls for one of the user's requests, among the latest that have ended."""
        latest = islice(reversed(self.ended.values()), LOOKED_BACK_AT)
        return [
            call
            for call in latest
            if call.exchange.number == number and call.ordered_by == "model" and not call.parent_id
        ]

    def spec(self, name: str) -> ToolSpec:
        unknown = UNDO_TOOL if name == UNDO_TOOL.name else ToolSpec(name, "", {})
        return self.tools.get(name, unknown)

    def is_known(self, name: str) -> bool:
        return name in self.tools or name == UNDO_TOOL.name

    def is_new(self, call_id: str) -> bool:
        """True the first time that this id is seen."""
        new = call_id not in self._seen_ids
        self._seen_ids.add(call_id)
        return new

    def refuse(self, request: ToolRequested, why: str) -> None:
        self._record(request)
        self._outbox.remember(CallAnswer(request.call_id, request.name, why, status="refused"))

    def take_request(self, request: ToolRequested, undoes: Change | None = None) -> Call:
        """Announce a model's call. It comes back already ended if it cannot be run."""
        arguments, fault = self._record(request)
        if undoes:
            call = self.order_undo(undoes, request.call_id)
            call.ordered_by = "model"
        else:
            call = self._announce_new(request.call_id, request.name, arguments)
        call.answered = False
        if fault:
            self.end(CallEnded(call.id, "error", prompts.arguments_unreadable(fault), misuse=True))
        elif call.spec.hidden and not undoes:
            self.end(CallEnded(call.id, "error", prompts.unknown_tool(request.name, []), True))
        return call

    def order(self, order: facts.CallOrdered) -> Call:
        call_id, name, arguments = order.call_id, order.name, order.arguments
        if order.watcher:
            call = Call(call_id, self.spec(name), arguments, self._outbox.now)
            call.unannounced = ToolCallStarted(call_id=call_id, name=name, arguments=arguments)
            call.watcher, call.tells_fault = order.watcher, order.tells_fault
            self.running[call_id] = call
        else:
            call = self._announce_new(call_id, name, arguments)
        call.ordered_by = order.by
        return call

    def order_undo(self, change: Change, call_id: str) -> Call:
        assert change.way_back is not None
        name, arguments = change.way_back.tool, change.way_back.arguments
        call = self._announce(call_id, name, arguments, None, undoes=change)
        call.ordered_by = "user"
        return call

    def take_step(self, step: facts.StepRequested) -> Call | None:
        job = self.running.get(step.parent_id)
        if job is None or job.cancelling or not job.launched:
            self._outbox.send(StepEnded(step.call_id, "cancelled", stock_replies.JOB_ENDED))
            return None
        call = self._announce(step.call_id, step.name, step.arguments, job.job_id, job.id)
        call.exchange = job.exchange
        return call

    def ask(self, call: Call, verdict: Verdict) -> None:
        """Have the call wait for the user's yes."""
        tool, arguments = (UNDO_TOOL, {}) if call.undoes else (call.spec, call.arguments)
        call.verdict, call.question = verdict, questions.spoken(verdict, tool, arguments)
        self._update(call, "waiting", questions.shown(verdict, tool, arguments), reason="approval")
        if not call.answered:
            self._send_to_background(call, prompts.AWAITING_APPROVAL)

    def launch(self, call: Call) -> None:
        call.launched = True
        undoes = call.undoes.call_id if call.undoes else None
        self._outbox.send(
            StartCall(call.id, call.spec.name, call.arguments, call.job_id, call.parent_id, undoes)
        )
        if call.spec.is_long_running and not call.answered:
            self._send_to_background(call)

    def adopt(self, job: facts.JobAdopted) -> None:
        self._recall(job.past)
        call = self._announce(job.call_id, job.name, job.arguments, job.job_id)
        call.from_earlier_run = True
        self.launch(call)

    def recover(self, old: facts.ResultRecovered) -> Call | None:
        if old.job_id:
            self._recall(old.past)
        elif old.name not in self.tools:  # nobody knows now what it brought in
            self.outside_text.came()
        call = self._announce(old.call_id, old.name, old.arguments, old.job_id)
        call.from_earlier_run = call.launched = True
        return self.end(CallEnded(old.call_id, old.status, old.message, say=old.say, show=old.show))

    def _recall(self, past: facts.JobPast) -> None:
        if past.read_outside:
            self.outside_text.came()
        for name, output in past.outputs:
            self.outside_text.read(self.spec(name), output)

    def approve(self, call: Call) -> None:
        if call.watcher:
            self.approved_watchers.add(call.watcher)
        self._update(call, "running", "")
        if call.verdict is Verdict.OUTSIDE_TEXT and call.is_change:
            marks = self.outside_text.mark(call.spec, call.arguments, call.exchange)
            self._outbox.send(KeepMarks(tuple(marks)))

    def put_question(self, call: Call, question: Question) -> None:
        text, choices = question.text, question.choices
        self.outside_text.read(call.spec, " ".join((text, *choices)))
        if question.exact:
            call.verdict, call.question = Verdict.CONFIRM, stock_replies.approval(text)
            call.tellings, call.is_aside = 0, False
            self._update(call, "waiting", f"{text}\n{question.exact}", reason="approval")
        else:
            self._update(call, "waiting", text, reason="question", choices=choices)
        if not call.answered:
            self._send_to_background(call, AWAITING_ANSWER)

    def stop_waiting(self, call: Call) -> None:
        self._update(call, "running", "")

    def answer(self, call: Call, text: str | None) -> None:
        if text is not None:
            self.evidence.read(text)
        self.stop_waiting(call)
        self._outbox.send(AnswerCall(call.id, text))

    def progress(self, fact: facts.CallProgressed) -> Call | None:
        call = self.running.get(fact.call_id)
        if call and call.waiting in ("question", "approval"):
            return None  # it would take the question off the card
        if call and not call.unannounced:
            self.outside_text.read(call.spec, fact.message)
            call.progress = call.progress if fact.progress is None else fact.progress
            call.news = fact.message or call.news
            self._update(call, "running", fact.message, progress=fact.progress, show=fact.show)
        return call

    def wait(self, fact: facts.CallWaiting) -> Call | None:
        if call := self.running.get(fact.call_id):
            call.wakes_at = self._outbox.now + fact.seconds
            self._update(call, "waiting", fact.message, reason=fact.reason)
        return call

    def cancel(self, call: Call) -> None:
        if not call.cancelling:
            call.cancelling = call.is_called_off = True
            if call.launched and call.waiting == "approval":
                self.stop_waiting(call)  # so that no late yes reaches it
            self._outbox.send(CancelCall(call.id))

    def end(self, fact: CallEnded, *, unanswered: bool = False) -> Call | None:
        call = self.running.pop(fact.call_id, None)
        if call is None:
            return None
        if call.unannounced and not _is_news(call, fact):
            self._outbox.send(WatchEnded(call.id, fact.status, fact.message))
            return None
        (name, arguments), instruction = call.as_requested, call.spec.result_instruction
        output = prompts.with_data(fact.message, fact.data)
        if call.launched:
            self.outside_text.read(call.spec, output)
            self.evidence.read(output)
        if call.launched and fact.status == "done":
            result, offered = fact.data or fact.message, self.tools.values()
            if marks := self.outside_text.mark_result(call.spec, result, offered):
                self._outbox.send(KeepMarks(tuple(marks)))
        undoable = call.is_change and fact.status == "done" and fact.way_back is not None
        self._update(
            call, fact.status, fact.message, undoable=undoable, show=fact.show, say=fact.say
        )
        spoken = self._in_words(call, fact, unanswered)
        if _is_old_news(call, fact):
            spoken = stock_replies.from_earlier(call.spec.spoken_name, spoken)
        call.result = Result(
            call.id,
            name,
            fact.status,
            fact.message,
            instruction if fact.status == "done" else None,
            fact.misuse,
            spoken=spoken,
            is_worded=bool(fact.say),
        )
        text = prompts.outcome(fact.status, output, instruction)
        if call.parent_id:
            self._outbox.send(
                StepEnded(call.id, fact.status, fact.message, fact.value, unanswered, fact.say)
            )
        elif not call.answered:
            self._outbox.remember(CallAnswer(call.id, name, text, status=fact.status))
        elif call.ordered_by == "model" or not call.has_nothing_to_tell:
            self._outbox.remember(LateResult(call.id, name, text, as_json(arguments), fact.status))
        self.ended[call.id] = call
        if len(self.ended) > REPLAYABLE_CALLS:
            del self.ended[next(iter(self.ended))]
        return call

    def background(self, older_than: float) -> None:
        for call in self.open:
            if self._outbox.now >= call.started_at + older_than:
                self._send_to_background(call)

    def _in_words(self, call: Call, end: CallEnded, unanswered: bool) -> str:
        declined = end.message == prompts.NOT_APPROVED and not unanswered
        if declined and call.verdict in (Verdict.GUESS, Verdict.FOR_GOOD):
            return stock_replies.NOT_STARTED
        if call.undoes and end.status == "done" and not end.message:
            return stock_replies.UNDONE
        known, is_prompt = call.spec.name in self.tools, not call.answered or bool(call.undoes)
        return stock_replies.outcome(call.spec.spoken_name, end, known=known, is_prompt=is_prompt)

    def _announce_new(self, call_id: str, name: str, arguments: dict[str, Any]) -> Call:
        job_id = self._outbox.new_id("job") if self.spec(name).is_job else None
        return self._announce(call_id, name, arguments, job_id)

    def _announce(
        self,
        call_id: str,
        name: str,
        arguments: dict[str, Any],
        job_id: str | None,
        parent_id: str | None = None,
        *,
        undoes: Change | None = None,
    ) -> Call:
        call = Call(call_id, self.spec(name), arguments, self._outbox.now, job_id, parent_id)
        call.undoes = undoes
        self.running[call_id] = call
        self._outbox.publish(
            ToolCallStarted(
                call_id=call_id,
                name=name,
                arguments=arguments,
                job_id=job_id,
                parent_id=parent_id,
                undoes=undoes.call_id if undoes else None,
            )
        )
        return call

    def _send_to_background(self, call: Call, text: str = prompts.IN_BACKGROUND) -> None:
        call.answered = True
        status: AnswerStatus = "waiting" if call.waiting else "running"
        self._outbox.remember(
            CallAnswer(call.id, call.as_requested[0], text, final=False, status=status)
        )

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
        choices: tuple[str, ...] = (),
        undoable: bool = False,
        show: str = "",
        say: str = "",
    ) -> None:
        if call.unannounced:
            self._outbox.publish(call.unannounced)
            call.unannounced = None
        call.waiting = reason
        call.latest_update = ToolCallUpdated(
            id=self._outbox.new_id("update"),
            call_id=call.id,
            status=status,
            message=message,
            progress=progress,
            reason=reason,
            choices=choices,
            undoable=undoable,
            show=show,
            say=say,
        )
        self._outbox.publish(call.latest_update)


def _is_news(watch: Call, end: CallEnded) -> bool:
    """A failure in the tool's own words, such as a failed build, is news and no fault."""
    if end.status == "error":
        return watch.tells_fault or bool(end.say)
    return end.status == "done" and bool(end.message)


def _is_old_news(call: Call, end: CallEnded) -> bool:
    """A recovered result comes out of the blue, so it says what it is about."""
    return call.from_earlier_run and not call.job_id and end.status == "done"
