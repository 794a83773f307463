"""What a conversation that is over left unfinished or unheard, read from its events."""

from collections.abc import Iterable

from meanwhile.core import prompts
from meanwhile.core.conductor.replies import Ending
from meanwhile.core.events import (
    Event,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
    ToolUpdate,
)
from meanwhile.session.store.event_rows import update_of

CUT_OFF_REPLY = "cut off"
_LETS_GO = (
    Ending.DISMISSED,
    Ending.CALLED_INSTEAD,
    Ending.QUIET,
    Ending.NOTHING_TO_TELL,
    Ending.UNDONE,
)


class UnfinishedWork:
    """The calls and replies of a past conversation that never ended, or were never heard."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._calls: dict[str, ToolCallStarted] = {}
        self._ends: dict[str, ToolCallUpdated] = {}
        self._open_replies: dict[str, ToolReplyUpdated] = {}
        self._in_last_reply: set[str] = set()
        self._settled: set[str] = set()
        self._partly_let_go: set[str] = set()
        self._last_at = 0.0
        for event in events:
            self._last_at = event.at
            match update := update_of(event):
                case ToolCallStarted():
                    self._calls[update.call_id] = update
                case ToolCallUpdated() if update.is_terminal:
                    self._ends[update.call_id] = update
                case ToolReplyUpdated():
                    self._take_reply(update)

    def closing_events(self) -> list[Event]:
        """The ends that a crash kept from being sent. Steps end before their scripts."""
        updates: list[ToolUpdate] = [
            reply.model_copy(update={"status": "interrupted", "reason": CUT_OFF_REPLY})
            for reply in self._open_replies.values()
        ]
        updates += [_cut_off(each) for each in reversed(self._calls) if each not in self._ends]
        updates += self._skipped_results()
        return [ToolExecutionUpdated(update=update, at=self._last_at) for update in updates]

    def unheard(self) -> list[tuple[ToolCallStarted, ToolCallUpdated]]:
        """Each top-level call that the user has yet to hear of, and how it ended."""
        found = []
        for call_id, call in self._calls.items():
            end = self._ends.get(call_id)
            if end is None or is_shut_down(end):
                end = _cut_off(call_id)
            users_wish = end.status == "cancelled" and end.message != prompts.CUT_OFF
            if call.parent_id is None and call_id not in self._settled and not users_wish:
                found.append((call, end))
        return found

    def _skipped_results(self) -> list[ToolReplyUpdated]:
        """Every result has a reply, so those that still waited for theirs get one, as at a quit."""
        told = self._in_last_reply | self._settled
        ends = [
            self._ends.get(call_id) or _cut_off(call_id)
            for call_id, call in self._calls.items()
            if call.parent_id is None and call_id not in told
        ]
        if not ends:
            return []
        reply = ToolReplyUpdated(
            speech_id="cut_off",
            kind="result",
            call_ids=tuple(end.call_id for end in ends),
            update_ids=tuple(end.id for end in ends),
            status="scheduled",
        )
        return [reply, reply.model_copy(update={"status": "skipped", "reason": CUT_OFF_REPLY})]

    def _take_reply(self, reply: ToolReplyUpdated) -> None:
        if reply.status == "scheduled":
            self._open_replies[reply.speech_id] = reply
        else:
            self._open_replies.pop(reply.speech_id, None)
        if reply.kind in ("result", "alert"):
            self._take_result_reply(reply)

    def _take_result_reply(self, reply: ToolReplyUpdated) -> None:
        if reply.will_retry:
            self._in_last_reply.difference_update(reply.call_ids)
        else:
            self._in_last_reply.update(reply.call_ids)
        if reply.status == "scheduled":
            if self._partly_let_go.intersection(reply.call_ids):
                self._settled |= self._partly_let_go.difference(reply.call_ids)
                self._partly_let_go.clear()
        elif reply.heard or reply.reason == Ending.NO_SPEAKER:
            self._settled.update(reply.call_ids)
        elif reply.reason in _LETS_GO:
            # `will_retry` is true if any one call is retried. Their next reply shows which.
            (self._partly_let_go if reply.will_retry else self._settled).update(reply.call_ids)


def is_shut_down(end: ToolCallUpdated) -> bool:
    return (end.status, end.message) == ("cancelled", prompts.SHUT_DOWN)


def _cut_off(call_id: str) -> ToolCallUpdated:
    return ToolCallUpdated(
        id=f"cut_off_{call_id}", call_id=call_id, status="cancelled", message=prompts.CUT_OFF
    )
