"""Gathers the fragments of a turn's transcript, which have no fixed order and may have no end."""

from meanwhile.core.conductor.facts import Transcribed
from meanwhile.core.events import UserSaid
from meanwhile.engines.cloud.dialogue import Line
from meanwhile.engines.cloud.pace import after_upload
from meanwhile.engines.cloud.wire import Json
from meanwhile.engines.gemini.reply import Reply


class Hearing:
    def __init__(self, line: Line) -> None:
        self._busy = False
        self.seconds = 0.0
        self._line = line
        self._alarm = line.new_alarm()
        self._turn = 0
        self._text = self._earlier_text = ""
        self._reply: Reply | None = None
        self.outcome: str | None = ""

    def begin_turn(self, turn: int) -> None:
        self._alarm.clear()
        self._text = self._earlier_text = self._text if self._busy else ""
        self._turn, self.seconds, self._reply, self._busy = turn, 0.0, None, True

    def end_turn(self, reply: Reply) -> None:
        self._reply, reply.changed = reply, self._review
        self._review()

    def take(self, fragment: Json) -> None:
        self._text += fragment.get("text") or ""
        if not self._reply:
            return
        if self._busy and fragment.get("finished") and not self._may_go_on:
            self._settle()
        else:
            self._review()

    @property
    def _may_go_on(self) -> bool:
        return self._line.seems_unfinished(self._text.strip())

    def _review(self) -> None:
        pace, reply = self._line.pace, self._reply
        if not reply or (self.outcome and not self._busy):
            return
        if not self._busy:
            self._alarm.set(pace.straggler, self._think_again)
            return
        if self._may_go_on:
            wait = pace.afterthought
        elif reply.made and not reply.has_content:
            wait = pace.straggler
        elif self._text.strip():
            wait = pace.straggler if reply.begun else pace.grace
        else:
            wait = after_upload(pace.transcript, 0 if reply.begun else self.seconds)
        self._alarm.set(wait, self._settle)

    def _settle(self) -> None:
        assert self._reply is not None
        self._alarm.clear()
        words = self._text.strip()
        if words and self._text == self._earlier_text:
            self._reply.drop()  # it answers a cough that followed the words
        self.outcome = words or (None if self._reply.has_content else "")
        self._text, self._busy = "", False
        self._line.emit(Transcribed(self._turn, self.outcome))

    def _think_again(self) -> None:
        """The turn was settled without words, and now words or a reply have come."""
        assert self._reply is not None
        words = self._text.strip()
        if words and self.outcome is None:
            self.outcome = words
            self._line.emit(UserSaid(text=words))
        elif self.outcome == "" and self._reply.wanted and (words or self._reply.has_content):
            self._settle()
