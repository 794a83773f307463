"""Each call as a timeline, and the order in which calls are listed."""

from dataclasses import dataclass, replace
from itertools import chain, islice

from meanwhile.core.events import (
    CallStatus,
    ScriptWritten,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
)
from meanwhile_ui.models import formats
from meanwhile_ui.models.marks import Mark

PROGRESS_KEPT = 200
PROGRESS_AT_A_GLANCE = 10

_CALL_MARKS = {
    "running": Mark("Running", "running", "accent"),
    "waiting": Mark("Waiting", "pause", "warning"),
    "done": Mark("Done", "done", "good"),
    "error": Mark("Failed", "error", "bad"),
    "cancelled": Mark("Cancelled", "cancelled", "quiet"),
}
_WAITS = {
    "approval": Mark("Waiting for approval", "shield", "warning"),
    "question": Mark("Waiting for your answer", "dots", "warning"),
    "paused": Mark("Paused", "pause", "warning"),
    "time": Mark("Waiting for its time", "clock", "accent"),
}
_REPLY_KINDS = {
    "holding": "Holding phrase",
    "progress": "Progress reply",
    "result": "Result reply",
    "approval": "Approval request",
    "question": "Question",
    "alert": "Alert",
}
_REPLY_MARKS = {
    "scheduled": Mark("scheduled", "clock", "accent"),
    "completed": Mark("completed", "speaker", "quiet"),
    "interrupted": Mark("interrupted", "speaker-off", "warning"),
    "skipped": Mark("skipped", "skip", "quiet"),
}
_UNDONE = Mark("Undone", "undo", "quiet")
_PROGRESS = Mark("", "dot", "quiet")
_HEARD = Mark("Heard", "speaker", "quiet")
_UNSPOKEN = Mark("Waiting to be spoken", "clock", "accent")
_SPEAKING = Mark("Being spoken", "speaker", "accent")
_RETRYING = Mark("Will be offered again", "replay", "accent")


@dataclass(frozen=True, slots=True)
class Step:
    """One line of a timeline, `offset` seconds after the call began."""

    offset: float
    mark: Mark
    text: str = ""


class CallRecord:
    """One tool call, with its status and timeline."""

    def __init__(self, started: ToolCallStarted, at: float) -> None:
        self.call_id = started.call_id
        self.name = started.name
        self.arguments = formats.arguments(started.arguments)
        self.argument_values = started.arguments
        self.title = "Undo" if started.undoes else formats.title(started.name, started.arguments)
        self.show = ""
        """Markdown."""
        self.outcome = ""
        """How it ended, in plain words. Empty where `show` says it all."""
        self.is_step = started.parent_id is not None
        self.is_job = started.job_id is not None and not self.is_step
        self.undoes = started.undoes
        self.can_undo = False
        self.children: list[CallRecord] = []
        """A job's steps."""
        self.code = ""
        self.waiting: str | None = None
        """The reason, for as long as it waits."""
        self.question: ToolCallUpdated | None = None
        """The update that asks, for as long as it waits for an answer."""
        self.update_id = ""
        """That of its latest update, which tells one request for approval from the next."""
        self.started_at = at
        self.ended_at: float | None = None
        self.status: CallStatus = "running"
        self.mark = _CALL_MARKS["running"]
        self.progress: float | None = None
        self.message = ""
        """The latest progress message, and in the end the result or the error."""
        self.steps = {"started": Step(0, Mark("Started", "play", "quiet"), self.arguments)}
        self.revision = 0
        self._progress_keys: list[str] = []
        self._progress_dropped = 0
        self._first_dropped_key = ""
        self._delivery: Mark | None = None
        self._missed = False

    @property
    def has_ended(self) -> bool:
        return self.ended_at is not None

    @property
    def delivery(self) -> Mark | None:
        """Whether the user has heard how the call ended."""
        if self.is_step:
            return None  # its result goes to its job, and is never spoken
        if self._delivery is None and self.status in ("done", "error"):
            return _UNSPOKEN
        return self._delivery

    @property
    def asks_for(self) -> str | None:
        """What it, or one of its steps, needs from the user: "approval" or "question"."""
        waits = {call.waiting for call in (self, *self.children)}
        return next((wait for wait in ("approval", "question") if wait in waits), None)

    @property
    def headline(self) -> Mark:
        return _WAITS[self.asks_for] if self.asks_for and not self.has_ended else self.mark

    @property
    def has_long_timeline(self) -> bool:
        return len(self._progress_keys) > PROGRESS_AT_A_GLANCE

    def steps_at_a_glance(self) -> dict[str, Step]:
        """`steps`, with a count in the place of all but the latest progress."""
        if not self.has_long_timeline:
            return self.steps
        early = self._progress_keys[:-PROGRESS_AT_A_GLANCE]
        first, hidden = self._first_dropped_key or early[0], set(early)
        words = formats.counted(self._progress_dropped + len(early), "earlier update")
        shown = {key: step for key, step in self.steps.items() if key == first or key not in hidden}
        return shown | {first: Step(self.steps[first].offset, Mark(words, "dots", "quiet"))}

    def elapsed(self, now: float) -> float:
        return (now if self.ended_at is None else self.ended_at) - self.started_at

    def as_text(self) -> str:
        lines = [f"{self.name} ({self.call_id}): {self.mark.words}"]
        for step in self.steps.values():
            words = ": ".join(filter(None, (step.mark.words, step.text)))
            lines.append(f"[{formats.duration(step.offset)}] {words}")
        if self.delivery:
            lines.append(self.delivery.words)
        for text in filter(None, (self.code, self.show)):
            lines += ["", text]
        lines += [f"\n{child.as_text()}" for child in self.children]
        return "\n".join(lines)

    def update(self, update: ToolCallUpdated, at: float) -> None:
        self.revision += 1
        if self.status == "waiting":
            self.message = ""  # it was about the wait
        self.status, self.update_id = update.status, update.id
        self.waiting = update.reason if update.status == "waiting" else None
        self.question = update if self.waiting == "question" else None
        self.mark = _WAITS[self.waiting] if self.waiting else _CALL_MARKS[update.status]
        if update.progress is not None:
            self.progress = update.progress
        self.show = update.show or self.show
        step = Step(at - self.started_at, self.mark, update.message)
        if update.is_terminal:
            is_raw = bool(update.show) and update.status == "done"
            self.outcome = update.say or ("" if is_raw else update.message)
            self.ended_at = at
            self.can_undo = update.undoable
            self.message = update.message
            self.steps["ended"] = step
        elif update.message or update.status == "waiting":
            self.message = update.message
            step = replace(step, mark=_PROGRESS) if update.status == "running" else step
            self._add_progress(f"update:{update.id}", step)

    def follow_undo(self, undo: "CallRecord", at: float) -> None:
        """`undo` is the call that takes this one back. If it fails, the user may try again."""
        self.revision += 1
        self.can_undo = undo.has_ended and undo.status != "done"
        if undo.status == "done":
            self.mark = _UNDONE
            self.steps["undone"] = Step(at - self.started_at, _UNDONE)

    def reply(self, reply: ToolReplyUpdated, at: float) -> None:
        self.revision += 1
        key = f"reply:{reply.speech_id}"
        earlier = self.steps.get(key, Step(at - self.started_at, _PROGRESS))
        mark = _REPLY_MARKS[reply.status]
        words = f"{_REPLY_KINDS[reply.kind]} · {_because(mark.words, reply.reason)}"
        step = Step(earlier.offset, mark._replace(words=words), reply.text or earlier.text)
        if reply.kind == "progress":
            self._add_progress(key, step)
        else:
            self.steps[key] = step
        if reply.kind in ("result", "alert"):
            self._track_delivery(reply)

    def _track_delivery(self, reply: ToolReplyUpdated) -> None:
        if reply.heard or self._delivery is _HEARD:
            self._delivery = _HEARD
        elif reply.status != "scheduled" and not reply.will_retry:
            self._missed = True
            self._delivery = Mark(_because("Not heard", reply.reason), "speaker-off", "warning")
        elif not self._missed:
            self._delivery = _SPEAKING if reply.status == "scheduled" else _RETRYING

    def _add_progress(self, key: str, step: Step) -> None:
        if key not in self.steps:
            self._progress_keys.append(key)
        self.steps[key] = step
        if len(self._progress_keys) <= PROGRESS_KEPT:
            return
        # The first step to be dropped leaves its place to a count of all that are.
        oldest = self._progress_keys.pop(0)
        self._progress_dropped += 1
        if self._first_dropped_key:
            del self.steps[oldest]
        else:
            self._first_dropped_key = oldest
        words = f"{formats.counted(self._progress_dropped, 'earlier update')} not kept"
        self.steps[self._first_dropped_key] = Step(
            self.steps[self._first_dropped_key].offset, Mark(words, "dots", "quiet")
        )


class CallLog:
    """All tool calls, in the order in which the panel lists them."""

    def __init__(self) -> None:
        self._running: dict[str, CallRecord] = {}
        self._ended: dict[str, CallRecord] = {}
        self._steps: dict[str, CallRecord] = {}
        self._jobs_by_step: dict[str, CallRecord] = {}

    def __len__(self) -> int:
        return len(self._running) + len(self._ended)

    @property
    def running_count(self) -> int:
        return len(self._running)

    @property
    def asking(self) -> list[CallRecord]:
        """The calls that wait for the user, in the order in which they began."""
        return [call for call in self._running.values() if call.asks_for]

    @property
    def last_ended(self) -> CallRecord | None:
        return next(reversed(self._ended.values()), None)

    def top(self, count: int) -> list[CallRecord]:
        """Calls that ask, and then running and ended ones, each of those with the latest first."""
        asking = dict.fromkeys(self.asking)
        running = (call for call in reversed(self._running.values()) if call not in asking)
        return list(islice(chain(asking, running, reversed(self._ended.values())), count))

    def apply(self, event: ToolExecutionUpdated | ScriptWritten) -> None:
        if isinstance(event, ScriptWritten):
            if call := self._find(event.call_id):
                call.code = event.code
                call.revision += 1
            return
        match update := event.update:
            case ToolCallStarted() if self._find(update.call_id) is None:
                started = CallRecord(update, event.at)
                self._add(started, self._find(update.parent_id or ""))
                self._follow_undo(started, event.at)
            case ToolCallUpdated() if (call := self._find(update.call_id)) and not call.has_ended:
                call.update(update, event.at)
                self._follow_undo(call, event.at)
                self._touch_job_of(call)
                if update.is_terminal and update.call_id in self._running:
                    self._ended[update.call_id] = self._running.pop(update.call_id)
            case ToolReplyUpdated():
                for call in filter(None, map(self._find, update.call_ids)):
                    call.reply(update, event.at)
                    self._touch_job_of(call)

    def _add(self, call: CallRecord, job: CallRecord | None) -> None:
        if job and job.is_job:
            job.children.append(call)
            self._steps[call.call_id], self._jobs_by_step[call.call_id] = call, job
            self._touch_job_of(call)
        else:
            self._running[call.call_id] = call

    def _follow_undo(self, call: CallRecord, at: float) -> None:
        if call.undoes and (undone := self._find(call.undoes)):
            undone.follow_undo(call, at)
            self._touch_job_of(undone)

    def _touch_job_of(self, call: CallRecord) -> None:
        if job := self._jobs_by_step.get(call.call_id):
            job.revision += 1

    def _find(self, call_id: str) -> CallRecord | None:
        return self._running.get(call_id) or self._ended.get(call_id) or self._steps.get(call_id)


def _because(words: str, reason: str | None) -> str:
    return f"{words} ({reason})" if reason else words
