import json
import secrets
from collections.abc import Callable

from meanwhile.core import prompts
from meanwhile.core.conductor.facts import SpeechFailed, SpeechGenerated, ToolRequested
from meanwhile.core.model_history import Note
from meanwhile.core.sound import Sound
from meanwhile.engines.base import SpeechChunk
from meanwhile.engines.cloud.dialogue import CloudConnection, CutOff
from meanwhile.engines.cloud.json_socket import Json
from meanwhile.engines.gemini.context import Context, Known, function_response, tool_response

Piece = str | Sound | Json
"""Words of its transcript, audio, or a call."""


class Reply:
    """One turn of the model's, held until the conductor asks for it, or dropped."""

    def __init__(self, conn: CloudConnection, context: Context) -> None:
        self.speech_id: str | None = None
        self.wanted = True
        self.begun = self.made = self.broken = False
        self.has_audio = self.has_text = self.has_calls = False
        self.is_report = False
        self.ask_again: Callable[[str], None] | None = None
        """Takes over its speech, by the id, if the model chooses to say nothing."""
        self.failure: str | None = None
        self.proves: Known = {}
        """What was sent ahead of it, and so has arrived if it begins."""
        self.changed: Callable[[], None] = lambda: None
        self._conn, self._context = conn, context
        self._held: list[Piece] = []
        self._noted = False

    @property
    def has_content(self) -> bool:
        return self.has_audio or self.has_text or self.has_calls

    def add(self, piece: Piece) -> None:
        if self.is_report and self.has_calls and not self.has_audio and not isinstance(piece, dict):
            return  # filler for the new call, which would count as the result if it were played
        self.has_text |= isinstance(piece, str)
        self.has_audio |= isinstance(piece, Sound)
        self.has_calls |= isinstance(piece, dict)
        self._held.append(piece)
        self._release()

    def withdraw(self, server_ids: list[str]) -> None:
        self._held = [
            p for p in self._held if not (isinstance(p, dict) and p.get("id") in server_ids)
        ]

    def finish(self, *, broken: bool = False) -> None:
        if not self.made:
            self.made, self.broken = True, broken
            self._tell_end()
            self.changed()

    def claim(self, speech_id: str) -> None:
        self.speech_id = speech_id
        self._release()
        if self.made:
            self._tell_end()

    def drop(self) -> None:
        self.wanted = False
        self._release()

    def _release(self) -> None:
        while self._held and (self.speech_id or not self.wanted):
            piece = self._held.pop(0)
            if isinstance(piece, dict):
                self._pass_on_call(piece)
            elif self.speech_id and self.wanted:
                text, sound = (piece, None) if isinstance(piece, str) else ("", piece)
                self._conn.emit(SpeechChunk(self.speech_id, text, sound))
            elif not self.speech_id and not self._noted:  # of other speech, the conductor tells it
                self._noted = True
                self._context.add(Note(prompts.heard_only("")))

    def _pass_on_call(self, call: Json) -> None:
        server_id, name = call.get("id") or f"call_{secrets.token_hex(8)}", call["name"]
        if not (call_id := self._conn.admit_call(server_id)):
            return
        if self.speech_id and self.wanted:
            arguments = json.dumps(call.get("args") or {})
            self._conn.emit(ToolRequested(self.speech_id, call_id, name, arguments))
        else:
            response = function_response(server_id, name, prompts.NOT_RUN)
            self._conn.socket.send(tool_response([response]))

    def _tell_end(self) -> None:
        if not (self.speech_id and self.wanted):
            return
        if self.broken:
            self._conn.emit(CutOff(self.speech_id))
        elif self.failure and not self.has_content:
            reason = f"could not reply ({self.failure}). Ask again."
            self._conn.emit(SpeechFailed(self.speech_id, reason))
        elif self.ask_again and not self.has_content:
            self.ask_again(self.speech_id)
        else:
            self._conn.emit(SpeechGenerated(self.speech_id))
