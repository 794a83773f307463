"""Takes changes back: on "undo that", at a click, and when a correction replaces one.

| The change                    | What happens                                              |
|-------------------------------|-----------------------------------------------------------|
| gave a way back               | that runs as a call of its own, and the change is gone    |
| is still running              | it is cancelled; if it ends as done anyway, it is undone  |
| gave no way back              | the user is told so, and nothing older is touched         |
| failed, or was cancelled      | it was no change                                          |

Ways back run one at a time, and a correction starts once the call that it replaces is undone.
"""

from dataclasses import replace
from difflib import SequenceMatcher

from meanwhile.core import prompts
from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.agenda import Agenda
from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.conductor.call import Call
from meanwhile.core.conductor.calls import Calls
from meanwhile.core.conductor.commands import ForgetChange, KeepChange
from meanwhile.core.conductor.facts import CallEnded
from meanwhile.core.conductor.outbox import Outbox
from meanwhile.core.conductor.replies import Ending, Replies
from meanwhile.core.model_history import Note
from meanwhile.core.tool_spec import Change

CHANGES_KEPT = 100
CORRECTION_WINDOW = 300.0
"""Seconds after which "No, …" is no longer about a call."""


class Undo:
    """Starts each call that may run, and keeps the changes so that they can be taken back."""

    def __init__(self, outbox: Outbox, calls: Calls, agenda: Agenda, replies: Replies) -> None:
        self._outbox, self._calls, self._agenda, self._replies = outbox, calls, agenda, replies
        self._changes: dict[str, Change] = {}
        """By call, in the order in which they began."""
        self._doomed: dict[str, bool] = {}
        """Running calls that are being taken back, and whether quietly."""
        self._queue: list[Call] = []

    @property
    def last(self) -> Change | None:
        return next(reversed(self._standing()), None)

    def recall(self, earlier: tuple[Change, ...]) -> None:
        self._changes = {change.call_id: change for change in earlier} | self._changes

    def call_of(self, change: Change | None) -> Call | None:
        """None for a change of an earlier run."""
        call_id = change.call_id if change else ""
        return self._calls.running.get(call_id) or self._calls.ended.get(call_id)

    def take_back_last(self) -> None:
        if change := self.last:
            self._take_back(change)
        else:
            self._agenda.remarks.append(stock_replies.NOTHING_TO_UNDO)
        self._start_queued()

    def take_back(self, call_id: str) -> None:
        """A second click, or one for a call that is unknown, does nothing."""
        for change in self._standing():
            if change.call_id == call_id:
                self._take_back(change)
        self._start_queued()

    def corrected_by(self, call: Call) -> Change | None:
        """The previous turn's change with the same tool. Of several, the one most like `call`."""
        earlier: list[tuple[Change, Call]] = []
        for change in reversed(self._standing()):
            made = self.call_of(change)
            turns_ago = call.exchange.number - made.exchange.number if made else 2
            if turns_ago == 0 and change.tool != call.spec.name:
                return None  # the model is putting it right by itself
            if made and turns_ago == 1 and change.tool == call.spec.name and not made.parent_id:
                earlier += [(change, made)] * (
                    call.started_at < made.started_at + CORRECTION_WINDOW
                )
        return max(earlier, key=lambda each: _likeness(each[1], call))[0] if earlier else None

    def start(self, call: Call) -> None:
        if call.undoes:
            self._drop_result(call.undoes.call_id)
        elif call.corrects and (change := self.corrected_by(call)):
            self._take_back(change, quietly=True)
        if call.undoes or call.corrects:
            self._queue.append(call)
            self._start_queued()
        else:
            self._launch(call)

    def call_ended(self, call: Call, end: CallEnded) -> None:
        if call.undoes:
            self._way_back_ended(call, call.undoes, end)
        elif call.id in self._changes and end.message != prompts.SHUT_DOWN:
            self._change_ended(call, end)
        self._start_queued()

    def shut_down(self) -> None:
        self._queue.clear()

    def _standing(self) -> list[Change]:
        going = {call.undoes.call_id for call in self._calls.running.values() if call.undoes}
        going |= self._doomed.keys()
        return [change for change in self._changes.values() if change.call_id not in going]

    def _take_back(self, change: Change, *, quietly: bool = False, at: int | None = None) -> None:
        if running := self._calls.running.get(change.call_id):
            self._doomed[running.id] = running.is_quiet = quietly
            self._calls.cancel(running)
        elif change.way_back:
            self._drop_result(change.call_id)
            call = self._calls.order_undo(change, self._outbox.new_id("undo"))
            call.is_quiet = quietly
            self._queue.insert(len(self._queue) if at is None else at, call)
        elif not quietly:
            self._agenda.remarks.append(stock_replies.CANNOT_UNDO)
        elif not self._calls.spec(change.tool).idempotent:
            self._agenda.remarks.append(stock_replies.EARLIER_STANDS)

    def _drop_result(self, call_id: str) -> None:
        """A result that the user has yet to hear is no longer true."""
        call = self._calls.ended.get(call_id)
        if call and (item := self._agenda.remove("result", call)):
            self._replies.skip([item], Ending.UNDONE)

    def _change_ended(self, call: Call, end: CallEnded) -> None:
        quietly = self._doomed.pop(call.id, None)
        if end.status != "done":
            del self._changes[call.id]
            self._outbox.send(ForgetChange(call.id))
            return
        if end.way_back:
            self._keep(replace(self._changes[call.id], way_back=end.way_back))
        if quietly is not None:
            self._take_back(self._changes[call.id], quietly=quietly, at=0)

    def _way_back_ended(self, call: Call, change: Change, end: CallEnded) -> None:
        if end.status == "done":
            self._changes.pop(change.call_id, None)
            note = prompts.undone(change.tool)
            self._outbox.remember(Note(note, undone=change.call_id))
        elif end.message == stock_replies.ALREADY_UNDONE:
            self._changes.pop(change.call_id, None)
        elif call.launched and end.message != prompts.SHUT_DOWN:
            self._outbox.send(KeepChange(change))  # the user may try again

    def _start_queued(self) -> None:
        running = self._calls.running
        while self._queue and not any(
            call.id in self._doomed or (call.undoes and call.launched) for call in running.values()
        ):
            if (call := self._queue.pop(0)).id in running:
                self._launch(call)

    def _launch(self, call: Call) -> None:
        if call.is_change and call.spec.name in self._calls.tools:
            self._keep(Change(call.id, call.spec.name))
        self._calls.launch(call)

    def _keep(self, change: Change) -> None:
        self._changes[change.call_id] = change
        self._outbox.send(KeepChange(change))
        ended = [call_id for call_id in self._changes if call_id not in self._calls.running]
        for call_id in ended[:-CHANGES_KEPT]:
            del self._changes[call_id]


def _likeness(one: Call, other: Call) -> float:
    first, second = (as_json(call.arguments)[:500] for call in (one, other))
    return SequenceMatcher(None, first, second).ratio()
