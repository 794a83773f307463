"""What is said over one connection. A new connection gets a new dialogue."""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import EndSpeech, Report, Result, Say, SpeechRequest
from meanwhile.core.model_history import Entry, LateResult, ModelCall, Note
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.base import EngineHost, EngineOutput
from meanwhile.engines.cloud.faults import LinkError
from meanwhile.engines.cloud.json_socket import ClosedError, Json, JsonSocket
from meanwhile.engines.cloud.timeouts import Alarm, Timeouts
from meanwhile.engines.options import LANGUAGES, SpeechChoices
from meanwhile.engines.turn_end import UNFINISHED, patience

RESTORED_CHARACTERS = 24_000
"""About 6,000 tokens, which every new connection pays for."""


@dataclass(frozen=True)
class CutOff:
    """The server stopped making this speech, as it does when it hears a voice."""

    speech_id: str


class CloudConnection:
    """One open connection as a dialogue sees it: its socket, settings, call ids and timers."""

    def __init__(
        self,
        socket: JsonSocket,
        host: EngineHost,
        choices: SpeechChoices,
        timeouts: Timeouts,
        emit: Callable[[EngineOutput | CutOff], None],
        used_call_ids: set[str],
    ) -> None:
        self.socket, self.timeouts, self.emit = socket, timeouts, emit
        self.choices, self.history = choices, host.history
        self.instructions = prompts.live_system(host.instructions)
        if choices.language != SpeechChoices.language:
            self.instructions += f"\n{prompts.speak_in(LANGUAGES[choices.language])}"
        self.vocabulary: tuple[str, ...] = ()
        self.server_call_ids: dict[str, str] = {}
        """The calls that were made on this connection, by the id that the conductor knows."""
        self._used_call_ids = used_call_ids
        self._alarms: list[Alarm] = []

    def admit_call(self, server_id: str) -> str | None:
        """The call's id for the conductor, or None if this connection has made it already.

        Another connection may number its calls afresh, and those are no replays.
        """
        if server_id in self.server_call_ids.values():
            return None
        call_id = server_id
        while call_id in self._used_call_ids:
            call_id = f"{server_id}_{len(self._used_call_ids)}_{len(call_id)}"
        self._used_call_ids.add(call_id)
        self.server_call_ids[call_id] = server_id
        return call_id

    def arguments_of(self, call_id: str) -> str:
        calls = (entry for entry in self.history.entries if isinstance(entry, ModelCall))
        return next((call.arguments for call in calls if call.call_id == call_id), "{}")

    def seems_unfinished(self, words: str) -> bool:
        return patience(words, lambda _: False, self.choices.language) == UNFINISHED

    def new_alarm(self) -> Alarm:
        self._alarms.append(Alarm())
        return self._alarms[-1]

    def close(self) -> None:
        for alarm in self._alarms:
            alarm.clear()


class Dialogue(ABC):
    """One provider's protocol on one connection. Methods that `Engine` also has mean the same."""

    outdated = False
    """The connection should be replaced at the next quiet moment."""

    @abstractmethod
    async def greet(self, tools: tuple[ToolSpec, ...]) -> None:
        """Open the session."""

    @abstractmethod
    def restore(self) -> None:
        """Give the new session the recent conversation."""

    @abstractmethod
    def receive(self, message: Json) -> None:
        """Raise `LinkError` if the message ends the connection."""

    @abstractmethod
    def judge(self, close: ClosedError) -> LinkError:
        """What it means that the server closed the connection in this way."""

    @abstractmethod
    def set_tools(self, tools: tuple[ToolSpec, ...]) -> None: ...

    @abstractmethod
    def begin_turn(self, turn: int) -> None: ...

    @abstractmethod
    def hear(self, sound: Sound) -> None: ...

    @abstractmethod
    def end_turn(self) -> None: ...

    @abstractmethod
    def remember(self, entry: Entry) -> None: ...

    @abstractmethod
    def speak(self, request: SpeechRequest) -> None: ...

    @abstractmethod
    def end_speech(self, end: EndSpeech) -> None: ...


def recent(entries: Sequence[Entry]) -> list[Entry]:
    """The newest entries that fit, and at least one. A call is passed on with its answer."""
    kept: list[Entry] = []
    room = RESTORED_CHARACTERS
    for entry in reversed(entries):
        if isinstance(entry, ModelCall):
            room -= len(entry.arguments)
            continue
        if entry == Note(prompts.heard_only("")):
            continue  # that reply is not among them, so it would seem to be about the one before
        room -= len(entry.announcement if isinstance(entry, LateResult) else entry.text)
        if room < 0 and kept:
            break
        kept.append(entry)
    return kept[::-1]


def encoded(pcm: bytes) -> str:
    return base64.b64encode(pcm).decode()


def decoded(text: str) -> bytes:
    """Either alphabet, padded or not, as Google's JSON allows."""
    return base64.urlsafe_b64decode(text + "==")


def say_request(request: Say) -> str:
    return prompts.say_exactly(quoted(request.text))


def report_request(report: Report, labels: Sequence[str]) -> str:
    instructions = [result.instruction for result in report.results if result.instruction]
    return prompts.tell_results(
        labels, instructions, may_call=report.allow_calls, again=report.again
    )


def as_late_result(result: Result) -> LateResult:
    """For a result that is too old to have been restored, and is asked for again."""
    text = prompts.outcome(result.status, result.message, result.instruction)
    return LateResult(result.call_id, result.name, text)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
