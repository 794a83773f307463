from meanwhile.core.conductor.facts import Transcribed
from meanwhile.core.events import UserSaid, UserSpeaking
from meanwhile.engines.cloud.dialogue import CloudConnection
from meanwhile.engines.cloud.json_socket import Json
from meanwhile.engines.cloud.timeouts import after_upload
from meanwhile.engines.gemini.reply import Reply


class Hearing:
    """Gathers the fragments of a turn's transcript, which may come in any order and never end."""

    def __init__(self, conn: CloudConnection) -> None:
        self.busy = False
        self.seconds = 0.0
        self._conn = conn
        self._alarm = conn.new_alarm()
        self._turn = 0
        self._text = self._earlier_text = ""
        self._reply: Reply | None = None
        self.outcome: str | None = ""

    def begin_turn(self, turn: int) -> None:
        self._alarm.clear()
        self._text = self._earlier_text = self._text if self.busy else ""
        self._turn, self.seconds, self._reply, self.busy = turn, 0.0, None, True

    def end_turn(self, reply: Reply) -> None:
        self._reply, reply.changed = reply, self._review
        self._review()

    def take(self, fragment: Json) -> None:
        self._text += fragment.get("text") or ""
        if self.busy:
            self._conn.emit(UserSpeaking(text=self._text.strip()))
        if not self._reply:
            return
        if self.busy and fragment.get("finished") and not self._may_go_on:
            self._settle()
        else:
            self._review()

    @property
    def _may_go_on(self) -> bool:
        return self._conn.seems_unfinished(self._text.strip())

    def _review(self) -> None:
        timeouts, reply = self._conn.timeouts, self._reply
        if not reply or (self.outcome and not self.busy):
            return
        if not self.busy:
            self._alarm.set(timeouts.straggler, self._think_again)
            return
        if self._may_go_on:
            wait = timeouts.afterthought
        elif reply.made and not reply.has_content:
            wait = timeouts.straggler
        elif self._text.strip():
            wait = timeouts.straggler if reply.begun else timeouts.grace
        else:
            wait = after_upload(timeouts.transcript, 0 if reply.begun else self.seconds)
        self._alarm.set(wait, self._settle)

    def _settle(self) -> None:
        assert self._reply is not None
        self._alarm.clear()
        words = self._text.strip()
        if words and self._text == self._earlier_text:
            self._reply.drop()  # it answers a cough that followed the words
        self.outcome = words or (None if self._reply.has_content else "")
        self._text, self.busy = "", False
        self._conn.emit(Transcribed(self._turn, self.outcome))

    def _think_again(self) -> None:
        """The turn was settled without words, and now words or a reply have come."""
        assert self._reply is not None
        words = self._text.strip()
        if words and self.outcome is None:
            self.outcome = words
            self._conn.emit(UserSaid(text=words))
        elif self.outcome == "" and self._reply.wanted and (words or self._reply.has_content):
            self._settle()
