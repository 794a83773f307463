import logging

from meanwhile.core.conductor.commands import EndSpeech, Report, Say, SpeechRequest
from meanwhile.core.model_history import AssistantWords, Entry, UserWords
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.cloud import faults
from meanwhile.engines.cloud.dialogue import (
    CloudConnection,
    Dialogue,
    recent,
    report_request,
    say_request,
)
from meanwhile.engines.cloud.json_socket import ClosedError, Json
from meanwhile.engines.openai.audio_settings import audio_settings
from meanwhile.engines.openai.hearing import Hearing
from meanwhile.engines.openai.items import Items, ServerQuirks
from meanwhile.engines.openai.protocol import EventSender, ServerError
from meanwhile.engines.openai.responses import Responses

log = logging.getLogger(__name__)

_FINAL_CLOSES = {
    3000: faults.BAD_KEY,
    1013: faults.NO_QUOTA,
    4000: "speaks another version of the protocol. Check the address.",
    4004: faults.UNKNOWN_MODEL,
}
_PASSING_ERRORS = ("session_expired", "session_limit", "server_error", "rate_limit")


class OpenAIDialogue(Dialogue):
    """Speaks the OpenAI Realtime protocol over one connection."""

    def __init__(self, conn: CloudConnection, quirks: ServerQuirks) -> None:
        self._conn = conn
        self._audio = audio_settings(conn.choices, conn.vocabulary, is_openais=quirks.is_openais)
        self._instructions = conn.instructions
        self._sender = EventSender(conn.socket)
        self._items = Items(conn, self._sender, quirks)
        self._responses = Responses(
            conn, self._sender, self._items, may_ask=lambda: not self._hearing.busy
        )
        self._hearing: Hearing = Hearing(
            conn, self._sender, quirks, self._responses.ask_ahead, self._responses.go_on
        )
        self._updates: set[str] = set()
        self._own_speech: set[str] = set()
        self._last_words = ""
        """Of an error that nothing has followed. If the server now closes, they say why."""

    async def greet(self, tools: tuple[ToolSpec, ...]) -> None:
        first = await self._conn.socket.receive()
        if first.get("type") == "error":
            error = ServerError.read(first.get("error"))
            if any(name in error.names for name in _PASSING_ERRORS):
                raise faults.DroppedError(error.message)
            raise _refusal(error)
        self._update(
            instructions=self._instructions,
            output_modalities=["audio"],
            audio=self._audio,
            tools=_declared(tools),
            tool_choice="auto",
        )

    def restore(self) -> None:
        for entry in recent(self._conn.history.entries):
            self._items.add(entry)

    def receive(self, message: Json) -> None:
        kind, self._last_words = message["type"], ""
        if kind == "input_audio_buffer.speech_started":
            self._responses.drop_unasked()
        if kind == "error":
            self._take_error(ServerError.read(message.get("error")))
        elif kind.startswith("response."):
            self._responses.receive(kind, message)
        elif "input_audio" in kind:
            self._hearing.receive(kind, message)

    def judge(self, close: ClosedError) -> faults.LinkError:
        if refusal := faults.refusal_in(f"{self._last_words} {close.reason}"):
            return refusal
        final = close.code in _FINAL_CLOSES and "rate_limit" not in close.reason
        return faults.RefusedError(_FINAL_CLOSES[close.code]) if final else close

    def set_tools(self, tools: tuple[ToolSpec, ...]) -> None:
        self._update(tools=_declared(tools))

    def begin_turn(self, turn: int) -> None:
        self._responses.drop_unasked()
        self._hearing.begin_turn(turn)

    def hear(self, sound: Sound) -> None:
        self._hearing.hear(sound)

    def end_turn(self) -> None:
        self._hearing.end_turn()

    def remember(self, entry: Entry) -> None:
        match entry:
            case UserWords(typed=False):
                pass
            case AssistantWords(speech_id, _, text) if not text or speech_id in self._own_speech:
                pass
            case _:
                if isinstance(entry, UserWords):
                    self._responses.drop_unasked()
                else:
                    self._responses.drop_head_start()
                self._items.add(entry)

    def speak(self, request: SpeechRequest) -> None:
        options: Json = {}
        if isinstance(request, Say):
            # With no input the model cannot be drawn into answering the conversation instead.
            options = {"instructions": say_request(request), "input": [], "tool_choice": "none"}
        elif isinstance(request, Report):
            labels = [self._items.label(result) for result in request.results]
            options = {
                "instructions": f"{self._instructions}\n{report_request(request, labels)}",
                "tool_choice": "auto" if request.allow_calls else "none",
            }
        elif not request.allow_calls:
            options = {"tool_choice": "none"}
        self._own_speech.add(request.speech_id)
        self._responses.request(request.speech_id, options, is_report=isinstance(request, Report))

    def end_speech(self, end: EndSpeech) -> None:
        self._responses.end(end)

    def _update(self, **session: object) -> None:
        event_id = self._sender.send("session.update", session={"type": "realtime", **session})
        self._updates.add(event_id)

    def _take_error(self, error: ServerError) -> None:
        if error.event_id in self._updates or faults.refusal_in(error.names):
            raise _refusal(error)
        if "session_expired" in error.names:
            raise faults.DroppedError("the session expired")
        log.debug("The server reported %s", error.names)
        self._last_words = error.clues
        self._items.check(error)
        self._responses.refused(error)


def _refusal(error: ServerError) -> faults.RefusedError:
    return faults.refusal_in(error.clues) or faults.RefusedError(
        f"refused the session ({error.message}). Check the model and the plugins."
    )


def _declared(tools: tuple[ToolSpec, ...]) -> list[Json]:
    return [
        {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
        }
        for tool in tools
    ]
