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
Only a no refuses that. After other words it is asked again, twice, and after silence it waits on
its card until the user next speaks.
"""

from typing import Literal

from meanwhile.core.conductor.agenda import Agenda, Item
from meanwhile.core.conductor.calls import Call, Calls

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
        self._calls = calls
        self._agenda = agenda

    @property
    def deadlines(self) -> list[float]:
        waits = (PAUSE_FOR_ANSWER, ANSWER_PATIENCE) if self.call and self.phase != "asking" else ()
        return [self._asked_at + wait for wait in waits]

    def keeps_others_waiting(self, now: float) -> bool:
        return bool(self.call) and self.phase == "asked" and now < self.deadlines[0]

    def is_overdue(self, now: float) -> bool:
        return bool(self.deadlines) and now >= self.deadlines[-1]

    def move_on(self) -> None:
        """Drop a question that is settled, and put the next."""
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
        self.call.is_aside = not again or self.call.tellings >= MOST_TELLINGS
        self.call = None

    def bring_back(self, *, wanted: bool) -> bool:
        """Queue those set aside, if there are any. Unless `wanted`, not one that is worn out."""
        aside = [c for c in self._waiting if c.is_aside and (wanted or c.tellings < MOST_TELLINGS)]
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
