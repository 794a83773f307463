"""Each call as a timeline, and the order in which calls are listed."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import chain, islice

from meanwhile.events import (
    CallStatus,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
)
from meanwhile_ui.models import formats
from meanwhile_ui.models.marks import Mark

PROGRESS_KEPT = 50

_CALL_MARKS = {
    "running": Mark("Running", "running", "accent"),
    "waiting": Mark("Waiting", "pause", "warning"),
    "done": Mark("Done", "done", "good"),
    "error": Mark("Failed", "error", "bad"),
    "cancelled": Mark("Cancelled", "cancelled", "quiet"),
}
_WAITS = {"approval": "Waiting for approval", "paused": "Paused", "time": "Waiting for its time"}
_REPLY_KINDS = {
    "holding": "Holding phrase",
    "progress": "Progress reply",
    "result": "Result reply",
    "approval": "Approval request",
    "alert": "Alert",
}
_REPLY_MARKS = {
    "scheduled": Mark("scheduled", "clock", "accent"),
    "completed": Mark("completed", "speaker", "quiet"),
    "interrupted": Mark("interrupted", "speaker-off", "warning"),
    "skipped": Mark("skipped", "skip", "quiet"),
}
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


class Call:
    def __init__(self, started: ToolCallStarted, at: float) -> None:
        self.call_id = started.call_id
        self.name = started.name
        self.arguments = formats.arguments(started.arguments)
        self.started_at = at
        self.ended_at: float | None = None
        self.status: CallStatus = "running"
        self.mark = _CALL_MARKS["running"]
        self.progress: float | None = None
        self.message = ""
        """The latest progress message, and in the end the result or the error."""
        self.steps = {"started": Step(0, Mark("Started", "play", "quiet"), self.arguments)}
        self.revision = 0
        self._progress_keys: deque[str] = deque()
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
        if self._delivery is None and self.status in ("done", "error"):
            return _UNSPOKEN
        return self._delivery

    def elapsed(self, now: float) -> float:
        return (now if self.ended_at is None else self.ended_at) - self.started_at

    def as_text(self) -> str:
        lines = [f"{self.name} ({self.call_id}): {self.mark.words}"]
        for step in self.steps.values():
            words = ": ".join(filter(None, (step.mark.words, step.text)))
            lines.append(f"[{formats.duration(step.offset)}] {words}")
        if self.delivery:
            lines.append(self.delivery.words)
        return "\n".join(lines)

    def update(self, update: ToolCallUpdated, at: float) -> None:
        self.revision += 1
        self.status = update.status
        self.mark = _CALL_MARKS[update.status]
        if update.status == "waiting" and update.reason:
            self.mark = self.mark._replace(words=_WAITS[update.reason])
        if update.progress is not None:
            self.progress = update.progress
        step = Step(at - self.started_at, self.mark, update.message)
        if update.is_terminal:
            self.ended_at = at
            self.message = update.message
            self.steps["ended"] = step
        elif update.message or update.status == "waiting":
            self.message = update.message
            step = replace(step, mark=_PROGRESS) if update.status == "running" else step
            self._add_progress(f"update:{update.id}", step)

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
        if reply.kind == "result":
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
        oldest = self._progress_keys.popleft()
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
    def __init__(self) -> None:
        self._running: dict[str, Call] = {}
        self._ended: dict[str, Call] = {}

    def __len__(self) -> int:
        return len(self._running) + len(self._ended)

    @property
    def running_count(self) -> int:
        return len(self._running)

    @property
    def last_ended(self) -> Call | None:
        return next(reversed(self._ended.values()), None)

    def top(self, count: int) -> list[Call]:
        """Running calls and then ended ones, each with the latest first."""
        calls = chain(reversed(self._running.values()), reversed(self._ended.values()))
        return list(islice(calls, count))

    def apply(self, event: ToolExecutionUpdated) -> None:
        match update := event.update:
            case ToolCallStarted() if self._find(update.call_id) is None:
                self._running[update.call_id] = Call(update, event.at)
            case ToolCallUpdated() if update.call_id in self._running:
                self._running[update.call_id].update(update, event.at)
                if update.is_terminal:
                    self._ended[update.call_id] = self._running.pop(update.call_id)
            case ToolReplyUpdated():
                for call in filter(None, map(self._find, update.call_ids)):
                    call.reply(update, event.at)

    def _find(self, call_id: str) -> Call | None:
        return self._running.get(call_id) or self._ended.get(call_id)


def _because(words: str, reason: str | None) -> str:
    return f"{words} ({reason})" if reason else words
