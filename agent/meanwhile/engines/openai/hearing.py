"""Streams the user's turns, and gathers what the server makes of each into one transcript.

| Once the user has stopped, the server has    | Then                                  |
|----------------------------------------------|---------------------------------------|
| ended the turn near the end of its audio     | start the model; wait for transcripts |
| transcribed words that seem unfinished       | wait a moment: the user may go on     |
| ended a turn well before that                | wait a moment: it may have split it   |
| heard nothing, or is still hearing speech    | pad with silence, wait, then commit   |
| committed audio, and sends no transcript     | the model answers without one         |
| failed to transcribe any part of the turn    | the same; the user is told why, once  |
"""

from collections.abc import Callable

from meanwhile.core.conductor.facts import Transcribed
from meanwhile.core.events import Problem, ProblemSolved, UserSaid, UserSpeaking
from meanwhile.core.sound import MICROPHONE_RATE, Sound
from meanwhile.engines.cloud.dialogue import CloudConnection, encoded
from meanwhile.engines.cloud.json_socket import Json
from meanwhile.engines.cloud.timeouts import after_upload
from meanwhile.engines.openai.audio_settings import SILENCE_MS, transcription_fault
from meanwhile.engines.openai.items import ServerQuirks
from meanwhile.engines.openai.protocol import BYTES_PER_MS, RATE, EventSender, ServerError

NEAR_THE_END_MS = 800
_UNNAMED = ""
"""Stands for the turn's item until the server names it, which some do only with the transcript."""


class Hearing:
    """Streams the user's turns, and gathers what the server makes of each into one transcript."""

    def __init__(
        self,
        conn: CloudConnection,
        sender: EventSender,
        quirks: ServerQuirks,
        start_model: Callable[[], None],
        settled: Callable[[], None],
    ) -> None:
        self.busy = False
        self._conn, self._sender, self._quirks, self._settled = conn, sender, quirks, settled
        self._start_model, self._model_started = start_model, False
        self._alarm = conn.new_alarm()
        self._turn = 0
        self._part_failed = False
        self._user_speaks = self._server_hears = self._committed = self._waited = False
        self._sent_ms = self._began_ms = self._ended_ms = 0.0
        self._server_ended_ms = float("-inf")
        self._texts: dict[str, str | None] = {}
        self._captions: dict[str, str] = {}
        self._awaited: set[str] = set()
        self._untranscribed: set[str] = set()
        self._finished: set[str] = set()

    def begin_turn(self, turn: int) -> None:
        import soxr  # slow to import, and typing needs none of it

        self._alarm.clear()
        self._resampler = soxr.ResampleStream(MICROPHONE_RATE, RATE, 1, dtype="int16")
        self._turn, self._began_ms, self._server_ended_ms = turn, self._sent_ms, float("-inf")
        self.busy = self._user_speaks = True
        self._committed = self._waited = self._model_started = False

    def hear(self, sound: Sound, *, last: bool = False) -> None:
        import numpy as np

        samples = self._resampler.resample_chunk(np.frombuffer(sound.pcm, "<i2"), last=last)
        self._append(samples.tobytes())

    def end_turn(self) -> None:
        self.hear(Sound(b"", MICROPHONE_RATE), last=True)
        self._user_speaks, self._ended_ms = False, self._sent_ms
        if not self._server_has_ended_it:
            self._append(bytes(SILENCE_MS * BYTES_PER_MS))
        self._review()

    def receive(self, kind: str, event: Json) -> None:
        item_id = event.get("item_id") or _UNNAMED
        match kind.rpartition(".")[2]:
            case "speech_started":
                self._server_hears = True
            case "speech_stopped":
                self._server_hears = False
                self._server_ended_ms = event.get("audio_end_ms") or self._server_ended_ms
                self._expect(item_id)
            case "committed":
                self._server_hears = False
                self._expect(item_id)
                self._waited |= self._committed
            case "delta":
                so_far = self._captions.get(item_id, "")
                self._caption(item_id, so_far + (event.get("delta") or ""))
                return
            case "completed":
                self._note_success()
                self._take_transcript(item_id, (event.get("transcript") or "").strip())
            case "failed":
                self._part_failed |= item_id not in self._finished
                self._note_failure(ServerError.read(event.get("error")))
                self._take_transcript(item_id, None)
            case _:
                return
        self._review()

    def _caption(self, item_id: str, text: str) -> None:
        if self.busy and item_id not in self._finished:
            self._captions[item_id] = text
            self._conn.emit(UserSpeaking(text=" ".join(" ".join(self._captions.values()).split())))

    def _note_failure(self, error: ServerError) -> None:
        if not self._quirks.transcriber_fails:
            self._quirks.transcriber_fails = True
            self._conn.emit(Problem(source="recogniser", message=transcription_fault(error)))

    def _note_success(self) -> None:
        if self._quirks.transcriber_fails:
            self._quirks.transcriber_fails = False
            self._conn.emit(ProblemSolved(source="recogniser"))

    def _append(self, pcm: bytes) -> None:
        if pcm:
            self._sent_ms += len(pcm) / BYTES_PER_MS
            self._sender.send("input_audio_buffer.append", audio=encoded(pcm))

    def _expect(self, item_id: str) -> None:
        if item_id not in self._texts and item_id not in self._finished:
            if _UNNAMED in self._awaited:
                self._awaited.remove(_UNNAMED)
                del self._texts[_UNNAMED]
            self._texts[item_id] = None
            self._awaited.add(item_id)

    def _take_transcript(self, item_id: str, text: str | None) -> None:
        if item_id in self._untranscribed and text:
            self._untranscribed.remove(item_id)
            self._conn.emit(UserSaid(text=text))
        elif item_id not in self._finished:
            self._expect(item_id)
            self._texts[item_id] = text
            self._awaited.discard(item_id)
            if self._user_speaks:
                self._caption(item_id, text or "")
        self._quirks.transcribes = True

    @property
    def _words(self) -> str:
        return " ".join(filter(None, self._texts.values()))

    @property
    def _server_has_ended_it(self) -> bool:
        near_the_end = self._server_ended_ms >= self._ended_ms - NEAR_THE_END_MS
        return self._waited or (near_the_end and not self._server_hears)

    def _review(self) -> None:
        timeouts = self._conn.timeouts
        if self._user_speaks or not (self.busy or self._texts):
            return
        if self.busy and not self._server_has_ended_it:
            seconds = (self._ended_ms - self._began_ms) / 1000
            self._alarm.set(after_upload(timeouts.grace, seconds), self._stop_waiting)
        elif self._awaited and self._quirks.transcribes:
            self._alarm.set(timeouts.transcript, self._do_without_transcripts)
            if self.busy and self._quirks.is_openais and not self._model_started:
                self._model_started = True
                self._start_model()
        elif self.busy and self._conn.seems_unfinished(self._words):
            self._alarm.set(timeouts.afterthought, self._settle)
        else:
            self._settle()

    def _stop_waiting(self) -> None:
        if not self._committed and (self._server_hears or not self._texts):
            self._committed = True
            self._sender.send("input_audio_buffer.commit")
        else:
            self._waited = True
        self._review()

    def _do_without_transcripts(self) -> None:
        self._quirks.transcribes = False
        self._settle()

    def _settle(self) -> None:
        self._alarm.clear()
        words, texts, self._texts, self._awaited = self._words, self._texts, {}, set()
        if self._part_failed:  # the rest may mean the opposite, as "yes" does without "but later"
            words, self._part_failed = "", False
        self._finished |= texts.keys() - {_UNNAMED}
        for item_id, text in texts.items():
            if text == "" and item_id != _UNNAMED:
                self._sender.send("conversation.item.delete", item_id=item_id)
        missing = {item_id for item_id, text in texts.items() if text is None}
        self._untranscribed |= missing - {_UNNAMED}
        self.busy, self._captions = False, {}
        self._conn.emit(Transcribed(self._turn, words or (None if missing else "")))
        self._settled()
