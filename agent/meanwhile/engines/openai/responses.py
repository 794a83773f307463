import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import EndSpeech
from meanwhile.core.conductor.facts import SpeechFailed, SpeechGenerated, ToolRequested
from meanwhile.core.events import TokensUsed
from meanwhile.core.sound import Sound
from meanwhile.engines.base import SpeechChunk
from meanwhile.engines.cloud.dialogue import CloudConnection, CutOff, decoded
from meanwhile.engines.cloud.faults import DroppedError, refusal_in
from meanwhile.engines.cloud.json_socket import MALFORMED, Json
from meanwhile.engines.openai.items import Items
from meanwhile.engines.openai.protocol import BYTES_PER_MS, RATE, EventSender, ServerError

MAX_RETRIES = 3
LONGEST_WAIT = 30.0
GRACES_AFTER_AN_ERROR = 3
_HEAD_START = "head_start"


@dataclass
class _Response:
    speech_id: str = ""
    options: Json = field(default_factory=dict)
    tag: str = ""
    """What the server is asked to repeat, to show which request it answers."""
    is_report: bool = False
    filler: set[str] = field(default_factory=set)
    """Items of a report that only announce a call. If played, they would count as the result."""
    wanted: bool = True
    retries: int = 0
    event_id: str = ""
    id: str = ""
    audio: dict[str, int] = field(default_factory=dict)
    """The bytes that were passed on, for each item in order."""
    leftovers: set[str] = field(default_factory=set)
    """Items to delete: speech of which nothing was played, and half-made calls."""
    transcribed: set[str] = field(default_factory=set)
    complaint: ServerError | None = None
    """An error that named no request, and came while this one awaited its response."""


class Responses:
    """The one place that asks for responses: one at a time, each after the last is done."""

    def __init__(
        self, conn: CloudConnection, sender: EventSender, items: Items, may_ask: Callable[[], bool]
    ) -> None:
        self._conn, self._sender, self._items, self._may_ask = conn, sender, items, may_ask
        self._current: _Response | None = None
        """For the open speech, at whatever stage."""
        self._waiting: _Response | None = None
        self._asked: _Response | None = None
        self._active: dict[str, _Response] = {}
        self._unasked: _Response | None = None
        """A reply to the turn being heard: a head start, or one that the server made by itself."""
        self._held: list[tuple[str, Json]] = []
        self._echoes_metadata = self._resting = False
        self._rest, self._watchdog = conn.new_alarm(), conn.new_alarm()

    def request(self, speech_id: str, options: Json, *, is_report: bool) -> None:
        """With no `options`, it asks for an answer to the conversation."""
        if self._unasked and not options:
            self._current, self._unasked.speech_id = self._unasked, speech_id
            self._release_held()
        else:
            self.drop_unasked()
            self._current = self._waiting = _Response(speech_id, options, is_report=is_report)
        self._advance()

    def ask_ahead(self) -> None:
        """The model hears the audio itself, so it can work while the transcript is made.

        Not during speech, which must first be cut to what was heard, if the sound had words.
        """
        busy = self._current or self._unasked or self._asked or self._active or self._resting
        if not (busy or self._items.has_open_call):
            self._unasked = _Response()
            self._ask(self._unasked)
            self._advance()

    def drop_head_start(self) -> None:
        """The conversation has changed under it."""
        if self._unasked and self._unasked.tag == _HEAD_START:
            self.drop_unasked()

    def go_on(self) -> None:
        """The user's turn is settled, and any answer to it has been requested."""
        self.drop_unasked()
        self._advance()

    def drop_unasked(self) -> None:
        if response := self._unasked:
            response.wanted = False
            self._release_held()
            if response.id in self._active:
                self._sender.send("response.cancel", response_id=response.id)

    def _release_held(self) -> None:
        held, self._held, self._unasked = self._held, [], None
        for kind, event in held:
            with suppress(*MALFORMED):
                self.receive(kind, event)

    def _advance(self) -> None:
        blocked = self._asked or self._active or self._resting
        if (response := self._waiting) and not blocked and self._may_ask():
            self._waiting = None
            self._ask(response)
        if self._asked and (complaint := self._asked.complaint):
            named = replace(complaint, event_id=self._asked.event_id)
            wait = self._conn.timeouts.grace * GRACES_AFTER_AN_ERROR
            self._watchdog.set(wait, lambda: self.refused(named))
        elif self._asked or any(not each.wanted for each in self._active.values()):
            stuck = DroppedError("it did not act on a request")
            self._watchdog.set(
                self._conn.timeouts.reaction, lambda: self._conn.socket.abandon(stuck)
            )
        else:
            self._watchdog.clear()

    def _ask(self, response: _Response) -> None:
        self._asked, response.complaint = response, None
        response.tag = response.speech_id or _HEAD_START
        options = {**response.options, "metadata": {"speech_id": response.tag}}
        response.event_id = self._sender.send("response.create", response=options)

    def end(self, end: EndSpeech) -> None:
        response, self._current, self._waiting = self._current, None, None
        if not response:
            return
        response.wanted = False
        unfinished = response.id in self._active
        if unfinished:
            self._sender.send("response.cancel", response_id=response.id)
        if end.complete:
            response.leftovers -= response.audio.keys() | response.transcribed
        else:
            self._truncate(response, end.heard_seconds, unfinished)
        if not unfinished:
            self._delete_leftovers(response)
        self._advance()

    def refused(self, error: ServerError) -> None:
        response, busy = self._asked, "active_response" in error.names
        if not response or error.event_id not in (None, response.event_id):
            return
        if not (error.event_id or busy or error.is_rate_limit):
            response.complaint = error  # it is about this request only if no response follows
            self._advance()
            return
        self._asked = None
        if response is self._unasked:
            self._unasked = None
        elif busy and self._active:
            self._waiting = response if response.wanted else self._waiting
        elif response.wanted:
            self._retry_or_fail(response, error, may_retry=busy or error.is_rate_limit)
        self._advance()

    def receive(self, kind: str, event: Json) -> None:
        if kind == "response.created":
            self._created(event["response"])
            return
        done = event["response"] if kind == "response.done" else None
        response_id = done["id"] if done else event.get("response_id")
        response = self._active.get(response_id or next(iter(self._active), ""))
        if response and response is self._unasked:
            self._held.append((kind, event))
            if done and done.get("status") in ("failed", "cancelled"):
                self.drop_unasked()
        elif response and done:
            self._done(response, done)
        elif response:
            self._take_output(response, kind, event)

    def _created(self, created: Json) -> None:
        tag = (created.get("metadata") or {}).get("speech_id")
        self._echoes_metadata |= bool(tag)
        asked = self._asked
        if asked is not self._unasked:
            self.drop_unasked()
        # One of the server's own may cross a request for an answer, and serves as well.
        untagged_will_do = not (self._echoes_metadata and asked and asked.options)
        if asked and (tag == asked.tag if tag else untagged_will_do):
            response, self._asked = asked, None
        elif tag or self._may_ask():
            response = _Response(wanted=False)
        else:
            response = self._unasked = _Response()
        response.id = created["id"]
        self._active[response.id] = response
        if not response.wanted:
            self._sender.send("response.cancel", response_id=response.id)
        self._advance()

    def _take_output(self, response: _Response, kind: str, event: Json) -> None:
        item_id, speech_id = event.get("item_id") or "", response.speech_id
        if item_id in response.filler:
            return
        match kind.removeprefix("response.").removeprefix("output_"):
            case "item.added" if (item := event["item"]).get("id") not in response.audio:
                response.leftovers.add(item["id"])
                if response.is_report and item.get("phase") == "commentary":
                    response.filler.add(item["id"])
            case "item.done":
                self._take_item(response, event["item"])
            case "audio.delta" if response.wanted:
                pcm = decoded(event["delta"])
                response.audio[item_id] = response.audio.get(item_id, 0) + len(pcm)
                self._conn.emit(SpeechChunk(speech_id, sound=Sound(pcm, RATE)))
            case "audio_transcript.delta" | "text.delta" if response.wanted:
                self._take_text(response, item_id, event["delta"])
            case "audio_transcript.done" if response.wanted and item_id not in response.transcribed:
                self._take_text(response, item_id, event["transcript"])

    def _take_text(self, response: _Response, item_id: str, text: str) -> None:
        gap = " " if response.transcribed and item_id not in response.transcribed else ""
        response.transcribed.add(item_id)
        self._conn.emit(SpeechChunk(response.speech_id, gap + text))

    def _take_item(self, response: _Response, item: Json) -> None:
        item_id = item.get("id") or ""
        if item.get("type") == "function_call":
            self._take_call(response, item)
        elif response.wanted and not {item_id, ""} & (response.transcribed | response.filler):
            parts = item.get("content") or []
            if text := "".join(part.get("transcript") or part.get("text") or "" for part in parts):
                self._take_text(response, item_id, text)

    def _take_call(self, response: _Response, item: Json) -> None:
        if (item.get("status") or "completed") != "completed":
            response.leftovers.add(item["id"])
            return
        response.leftovers.discard(item.get("id") or "")
        server_id = item.get("call_id") or f"call_{secrets.token_hex(8)}"
        if not (call_id := self._conn.admit_call(server_id)):
            return
        if response.wanted:
            name, arguments = item["name"], item.get("arguments") or ""
            self._conn.emit(ToolRequested(response.speech_id, call_id, name, arguments))
        else:
            self._items.answer(server_id, prompts.NOT_RUN)

    def _done(self, response: _Response, done: Json) -> None:
        status = done.get("status")
        if usage := done.get("usage"):
            read, written = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
            self._conn.emit(TokensUsed(input_tokens=read, output_tokens=written))
        for item in done.get("output") or []:
            if item.get("call_id") and (item.get("status") or status == "completed"):
                self._take_call(response, item)
            elif item.get("type") == "message" and not response.transcribed:
                self._take_item(response, item)
        del self._active[response.id]
        if not response.wanted:
            self._delete_leftovers(response)
        elif status == "cancelled":
            self._conn.emit(CutOff(response.speech_id))
        elif status == "failed":
            error = ServerError.read((done.get("status_details") or {}).get("error"))
            if refusal := refusal_in(error.names):
                raise refusal
            self._retry_or_fail(response, error, may_retry=error.is_rate_limit)
        else:
            self._conn.emit(SpeechGenerated(response.speech_id))
        self._advance()

    def _retry_or_fail(self, response: _Response, error: ServerError, *, may_retry: bool) -> None:
        wait = error.wait or self._conn.timeouts.grace * 2**response.retries
        if may_retry and response.retries < MAX_RETRIES and wait <= LONGEST_WAIT:
            response.retries += 1
            self._waiting, self._resting = response, True
            self._rest.set(wait, self._wake)
        elif error.is_rate_limit:
            reason = "is limiting the rate of requests. Wait a little, then ask again."
            self._conn.emit(SpeechFailed(response.speech_id, reason))
        else:
            reason = f"could not reply ({error.message}). Ask again."
            self._conn.emit(SpeechFailed(response.speech_id, reason))

    def _wake(self) -> None:
        self._resting = False
        self._advance()

    def _truncate(self, response: _Response, heard_seconds: float, unfinished: bool) -> None:
        heard_ms = int(heard_seconds * 1000)
        for number, (item_id, size) in enumerate(response.audio.items(), start=1):
            length_ms = size // BYTES_PER_MS
            played_ms = min(heard_ms, length_ms)
            heard_ms -= played_ms
            if not played_ms:
                response.leftovers.add(item_id)
                continue
            response.leftovers.discard(item_id)
            if played_ms < length_ms or (unfinished and number == len(response.audio)):
                self._sender.send(
                    "conversation.item.truncate",
                    item_id=item_id,
                    content_index=0,
                    audio_end_ms=played_ms,
                )

    def _delete_leftovers(self, response: _Response) -> None:
        while response.leftovers:
            self._sender.send("conversation.item.delete", item_id=response.leftovers.pop())
