"""Puts the questions of running tools to the user, one at a time.

Only the question that is `asking` or `asked` takes words as they come. One that is set aside stays
on its card, where a click answers it, as does the name of a choice that no other question has.

| From   | When                                            | To                   |
|--------|-------------------------------------------------|----------------------|
| due    | no other question and no approval is being put  | asking               |
| asking | it is played to its end                         | asked                |
| asking | the user speaks, or the link drops              | due                  |
| asked  | other talk: the user's or the assistant's       | due, twice; then aside |
| either | "stop", or a minute of silence                  | aside                |
| aside  | the user's next request has been answered       | due, twice           |
| aside  | ten minutes since it was last put               | over, with no answer |
| any    | an answer, a cancel, or the end of its call     | over                 |
"""

from dataclasses import dataclass
from typing import Literal

from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.agenda import Agenda, Item
from meanwhile.core.conductor.approvals import ANSWER_PATIENCE, MOST_TELLINGS, PAUSE_FOR_ANSWER
from meanwhile.core.conductor.call import Call
from meanwhile.core.question import Question

QUESTION_PATIENCE = 600.0


@dataclass(eq=False)
class OpenQuestion:
    """A question that has no answer yet, and how far it has got to the user."""

    call: Call
    question: Question
    update_id: str
    phase: Literal["due", "asking", "asked", "aside"] = "due"
    tellings: int = 0
    put_at: float = 0.0
    was_misheard: bool = False
    """Words that picked no choice have had it asked again."""
    passed_on: str = ""
    """The words that last went to the model in place of an answer."""


class Asking:
    """The open questions of tools, and the one among them that the user's words may answer."""

    def __init__(self, agenda: Agenda) -> None:
        self.open: dict[str, OpenQuestion] = {}
        """By call id, oldest first. A call has one at most."""
        self._agenda = agenda
        self._repeats_wait_until = 0.0

    @property
    def current(self) -> OpenQuestion | None:
        return next((q for q in self.open.values() if q.phase in ("asking", "asked")), None)

    @property
    def deadlines(self) -> list[float]:
        waits = {"asked": (PAUSE_FOR_ANSWER, ANSWER_PATIENCE), "aside": (QUESTION_PATIENCE,)}
        times = [q.put_at + wait for q in self.open.values() for wait in waits.get(q.phase, ())]
        return [*times, self._repeats_wait_until] if self.open else []

    def keeps_others_waiting(self, now: float) -> bool:
        put = self.current
        return put is not None and put.phase == "asked" and now < put.put_at + PAUSE_FOR_ANSWER

    def overdue(self, now: float) -> list[OpenQuestion]:
        aside = (each for each in self.open.values() if each.phase == "aside")
        return [each for each in aside if now >= each.put_at + QUESTION_PATIENCE]

    def add(self, call: Call, question: Question) -> None:
        assert call.latest_update is not None
        self.open[call.id] = OpenQuestion(call, question, call.latest_update.id)

    def remove(self, call: Call) -> None:
        self.open.pop(call.id, None)
        self._agenda.remove("question", call)

    def move_on(self, now: float, *, may_ask: bool, floor_is_free: bool) -> None:
        """Queue the question that is next. One that was never told goes before a repeat."""
        put = self.current
        if put and put.phase == "asked" and now >= put.put_at + ANSWER_PATIENCE and floor_is_free:
            put.phase = "aside"
        elif put and self._agenda.remove("question", put.call):
            put.phase = "due"  # it is chosen afresh until it is spoken
        due = [q for q in self.open.values() if q.phase == "due"]
        due = [each for each in due if not each.tellings or now >= self._repeats_wait_until]
        if due and may_ask and self.current is None:
            chosen = min(due, key=lambda each: each.tellings > 0)
            chosen.phase = "asking"
            self._agenda.add(Item("question", chosen.call, self._wording(chosen), chosen.update_id))

    def ask_again(self, asked: OpenQuestion) -> None:
        """Put it next, at the user's wish or because their answer was unclear."""
        self.set_aside(again=True)
        asked.phase, asked.tellings = "due", 0
        self.open = {asked.call.id: asked} | self.open

    def set_aside(self, *, again: bool) -> None:
        if (put := self.current) and not self._agenda.has("question", put.call):
            put.phase = "due" if again and put.tellings < MOST_TELLINGS else "aside"

    def user_changed_subject(self) -> None:
        self.set_aside(again=True)
        for each in self.open.values():
            if each.phase == "aside" and each.tellings < MOST_TELLINGS:
                each.phase = "due"

    def leave_room(self, now: float) -> None:
        """The model has asked something of its own, which the user may answer first."""
        self._repeats_wait_until = now + PAUSE_FOR_ANSWER

    def speech_ended(self, call: Call, now: float, phase: Literal["asked", "due", "aside"]) -> None:
        if (put := self.open.get(call.id)) and put.phase == "asking":
            put.phase, put.put_at = phase, now
            put.tellings += phase != "due"

    def _wording(self, asked: OpenQuestion) -> str:
        call = asked.call
        is_expected = not asked.tellings and len(self.open) == 1 and call.ordered_by != "schedule"
        about = "" if is_expected else stock_replies.describe(call.spec.spoken_name, call.arguments)
        return stock_replies.question(asked.question, about, is_retry=asked.was_misheard)
