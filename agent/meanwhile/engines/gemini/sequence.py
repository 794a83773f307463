"""Works out which request the server's output answers, since Gemini's replies have no ids.

A request goes out only when the reply to the last one has begun, or is no longer expected. So
output belongs to the reply that is flowing, or else to the one that is awaited.
"""

import re
from collections import deque
from collections.abc import Callable

from meanwhile.core.sound import Sound
from meanwhile.engines.cloud.dialogue import CloudConnection, decoded
from meanwhile.engines.cloud.json_socket import Json
from meanwhile.engines.gemini.context import Known
from meanwhile.engines.gemini.reply import Piece, Reply

RATE = 24_000
GRACES_FOR_AUDIO = 3
"""Speech that follows a call begins with thoughts or its transcript, and its audio comes later."""
_HARMLESS_ENDS = (None, "TURN_COMPLETE_REASON_UNSPECIFIED", "NEED_MORE_INPUT")


class ReplySequence:
    """Works out which request the server's output answers, since Gemini's replies have no ids."""

    def __init__(
        self,
        conn: CloudConnection,
        new_reply: Callable[[], Reply],
        known: Known,
        sending: Callable[[], None],
    ) -> None:
        self.flowing: Reply | None = None
        self._conn, self._new_reply, self._known, self._sending = conn, new_reply, known, sending
        self._awaits_end_of_calls = self._left_open = False
        self._outgoing: deque[tuple[Json, Reply | None]] = deque()
        self._awaited: Reply | None = None
        self._latest: Reply | None = None
        self._overtaken = self._generated = self._interrupted = False
        self._begin_alarm, self._end_alarm = conn.new_alarm(), conn.new_alarm()

    @property
    def turn_is_open(self) -> bool:
        """The server has not ended its turn, so the model may have more to say in it."""
        return self.flowing is not None or self._left_open

    @property
    def is_at_rest(self) -> bool:
        return not (self.turn_is_open or self._awaited or self._outgoing)

    def send(self, message: Json, reply: Reply | None = None) -> None:
        """`reply` is for a message that the model answers."""
        self._outgoing.append((message, reply))
        self._pump()

    def overtake(self) -> None:
        """The user has spoken, or the speech has ended: an awaited reply may never begin."""
        if self._awaited and not self._overtaken:
            self._overtaken = True
            self._begin_alarm.set(self._conn.timeouts.grace, self._stop_awaiting)

    def take_calls(self, calls: list[Json]) -> None:
        self._add(list(calls))
        # Some servers end a turn of calls only once they have the results.
        self._awaits_end_of_calls = True
        self._end_alarm.set(self._conn.timeouts.grace, self._end_flowing)

    def take_content(self, content: Json) -> None:
        parts = (content.get("modelTurn") or {}).get("parts") or []
        if sounds := [_sound(part["inlineData"]) for part in parts if part.get("inlineData")]:
            self._add(list(sounds))
        if text := (content.get("outputTranscription") or {}).get("text"):
            self._take_text(text)
        if (parts or text) and self.flowing and self._awaits_end_of_calls and not self._generated:
            self._end_alarm.set(self._conn.timeouts.grace * GRACES_FOR_AUDIO, self._end_flowing)
        if content.get("interrupted"):
            self._take_interruption()
        if content.get("generationComplete") and (self.flowing or self._awaited):
            reply = self.flowing or self._begin()
            self._generated = True
            self._end_alarm.set(self._conn.timeouts.straggler, reply.finish)
        if content.get("turnComplete"):
            self._take_end(content.get("turnCompleteReason"))

    def _add(self, pieces: list[Piece]) -> None:
        is_next = self._generated and self._awaited
        reply = self.flowing if self.flowing and not is_next else self._begin()
        if not self._generated:
            self._awaits_end_of_calls = False
            self._end_alarm.clear()
        for piece in pieces:
            reply.add(piece)

    def _take_text(self, text: str) -> None:
        """A transcript may trail the end of its turn."""
        latest = self._latest
        trails = latest and not self._awaited and (not latest.made or latest.has_audio)
        reply = self.flowing or (latest if trails and latest else self._begin())
        reply.add(text)

    def _take_interruption(self) -> None:
        self._interrupted = True
        if reply := self.flowing:
            self.flowing = None
            self._end_alarm.clear()
            reply.finish(broken=not self._generated)
        elif self._overtaken:
            self._stop_awaiting()

    def _take_end(self, reason: str | None) -> None:
        interrupted, self._interrupted, self._left_open = self._interrupted, False, False
        failure = None if reason in _HARMLESS_ENDS else str(reason).lower().replace("_", " ")
        if reply := self.flowing or (self._begin() if failure and self._awaited else None):
            reply.failure, self.flowing = failure, None
            if reply.has_audio and not reply.has_text:
                self._end_alarm.set(self._conn.timeouts.grace, reply.finish)
            else:
                self._end_alarm.clear()
                reply.finish()
        elif self._awaited and not interrupted:
            # Either the model has nothing to say, or this ends a turn that was taken as over.
            self._begin_alarm.set(self._conn.timeouts.grace, self._stop_awaiting)

    def _begin(self) -> Reply:
        earlier, reply = self._latest, self._awaited
        if reply is None:
            reply = self._new_reply()
            reply.drop()
        self._begin_alarm.clear()
        self._end_alarm.clear()
        self.flowing = self._latest = reply
        self._awaited = None
        self._overtaken = self._generated = self._interrupted = False
        self._awaits_end_of_calls = self._left_open = False
        self._known.update(reply.proves)
        reply.begun = True
        if earlier:
            earlier.finish()
        reply.changed()
        self._pump()
        return reply

    def _end_flowing(self) -> None:
        reply, self.flowing = self.flowing, None
        if reply:
            self._left_open = True
            reply.finish()

    def _stop_awaiting(self) -> None:
        reply, self._awaited = self._awaited, None
        broken, self._overtaken = self._overtaken, False
        self._begin_alarm.clear()
        if reply:
            reply.finish(broken=broken)
        self._pump()

    def _pump(self) -> None:
        while self._outgoing:
            message, reply = self._outgoing[0]
            if reply and self._awaited:
                self.overtake()
                return
            self._outgoing.popleft()
            self._sending()
            self._conn.socket.send(message)
            if reply:
                self._awaited = reply
                self._begin_alarm.set(self._conn.timeouts.reaction, self._stop_awaiting)


def _sound(blob: Json) -> Sound:
    rate = re.search(r"rate=(\d+)", blob.get("mimeType") or "")
    return Sound(decoded(blob["data"]), int(rate[1]) if rate else RATE)
