"""Asks the user about one waiting call at a time, and knows when a "yes" is theirs.

| From     | When                                         | To                       |
|----------|----------------------------------------------|--------------------------|
| queued   | the calls ahead of it are settled            | asking                   |
| asking   | the question is played to its end            | asked                    |
| asked    | other speech begins                          | lapsed                   |
| lapsed   | a "yes", which may be meant for that speech  | asking                   |
| asked    | a "yes" that began in silence                | approved                 |
| asked    | a spoken "yes", if no voice began the call   | asking                   |
| any      | a click                                      | approved or refused      |
| unqueued | other words, or a minute with no answer      | refused                  |

A call that is already running may ask too, as a coding agent does while the user looks elsewhere.
Only a no refuses that. After other words it is asked again, twice, once those have had their
answer. After silence it waits on its card until the user next speaks.
"""

from typing import Literal

from meanwhile.core.conductor.agenda import Agenda, Item
from meanwhile.core.conductor.call import Call
from meanwhile.core.conductor.calls import Calls

ANSWER_PATIENCE = 60.0
MOST_TELLINGS = 3
PAUSE_FOR_ANSWER = 8.0
"""Other replies leave the user this long to answer."""


class Approvals:
    """The state of the one approval question that is being put to the user."""

    def __init__(self, calls: Calls, agenda: Agenda) -> None:
        self.call: Call | None = None
        """The call that the question is about."""
        self.phase: Literal["asking", "asked", "lapsed"] = "asking"
        self._asked_at = 0.0
        self._repeats_are_due = False
        self._repeats_wait_until = 0.0
        self._calls = calls
        self._agenda = agenda

    @property
    def deadlines(self) -> list[float]:
        waits = (PAUSE_FOR_ANSWER, ANSWER_PATIENCE) if self.call and self.phase != "asking" else ()
        times = [self._asked_at + wait for wait in waits]
        return [*times, self._repeats_wait_until] if self._repeats_are_due else times

    def keeps_others_waiting(self, now: float) -> bool:
        return bool(self.call) and self.phase == "asked" and now < self._asked_at + PAUSE_FOR_ANSWER

    def is_overdue(self, now: float) -> bool:
        return (
            bool(self.call) and self.phase != "asking" and now >= self._asked_at + ANSWER_PATIENCE
        )

    def move_on(self, now: float, *, may_repeat: bool) -> None:
        """Drop a question that is settled, and put the next."""
        if self._repeats_are_due and may_repeat and now >= self._repeats_wait_until:
            self._repeats_are_due = False
            for call in self._waiting:
                call.is_aside &= call.tellings >= MOST_TELLINGS
        if self.call and self.call.waiting == "approval":
            return
        if self.call:
            self._agenda.remove("approval", self.call)
        self.call = next((call for call in self._waiting if not call.is_aside), None)
        self.ask()

    def set_aside(self, *, again: bool) -> None:
        """Stop asking about a running call, and leave its request open."""
        assert self.call is not None
        self._agenda.remove("approval", self.call)
        self.call.tellings += 1
        self.call.is_aside, self._repeats_are_due = True, again
        self.call = None

    def user_changed_subject(self) -> None:
        self._repeats_are_due = any(call.is_aside for call in self._waiting)

    def leave_room(self, now: float) -> None:
        """The model has asked something of its own, and a yes may be meant for that."""
        self._repeats_wait_until = now + PAUSE_FOR_ANSWER

    def bring_back(self) -> bool:
        """Queue those set aside, at the user's wish. False if there are none."""
        aside = [call for call in self._waiting if call.is_aside]
        for call in aside:
            call.is_aside = False
        return bool(aside)

    @property
    def _waiting(self) -> list[Call]:
        return [call for call in self._calls.running.values() if call.waiting == "approval"]

    def ask(self, short_form: str = "") -> None:
        self.phase = "asking"
        if call := self.call:
            assert call.latest_update is not None
            text = short_form or call.question
            self._agenda.add(Item("approval", call, text, call.latest_update.id))

    def question_ended(self, now: float, *, whole: bool) -> None:
        if self.call and not self._agenda.has("approval", self.call):
            self.phase, self._asked_at = "asked" if whole else "lapsed", now

    def other_speech_began(self) -> None:
        if self.phase == "asked":
            self.phase = "lapsed"
