"""The conversation as the model knows it: what was heard, and what was called."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from meanwhile.core import prompts
from meanwhile.core.events import ReplyKind

SpeechKind = ReplyKind | Literal["answer"]
AnswerStatus = Literal["done", "error", "cancelled", "running", "waiting", "refused"]
"""A "waiting" call needs the user's yes. A "refused" one was never started, as a doubtful one."""

MAX_ENTRIES = 400
"""Older entries are forgotten. Each engine sends only as many as its model has room for."""


@dataclass(frozen=True)
class UserWords:
    """What the user said or typed."""

    text: str
    typed: bool = False
    handled: bool = False
    """Code acted on these words ("stop"), so the model owes no answer."""


@dataclass(frozen=True)
class AssistantWords:
    """What the assistant said, as far as it was heard."""

    speech_id: str
    kind: SpeechKind
    text: str


@dataclass(frozen=True)
class ModelCall:
    """A call that the model asked for."""

    call_id: str
    name: str
    arguments: str
    """Always a valid JSON object, whatever the model sent."""


@dataclass(frozen=True)
class CallAnswer:
    """The one answer to a `ModelCall`: its result, or word that it runs in the background."""

    call_id: str
    name: str
    text: str
    final: bool = True
    """False if a `LateResult` follows."""
    status: AnswerStatus = "done"


@dataclass(frozen=True)
class LateResult:
    """The end of a call that went to the background. `text` is its output."""

    call_id: str
    name: str
    text: str
    arguments: str | None = None
    """The call's JSON, where it is known."""
    status: AnswerStatus = "done"

    @property
    def announcement(self) -> str:
        """The output, after a sentence that says which call has ended."""
        if self.arguments is None:
            return self.text
        return prompts.late_outcome(self.name, self.arguments, self.text)


@dataclass(frozen=True)
class Note:
    """Something that the app tells the model. It needs no answer."""

    text: str
    undone: str | None = None
    """The id of the call that this note says was undone."""


Entry = UserWords | AssistantWords | ModelCall | CallAnswer | LateResult | Note


def void_calls(entries: Iterable[Entry]) -> set[str]:
    """The ids of calls that have no effect: failed, cancelled, refused or undone."""
    void = set()
    for entry in entries:
        match entry:
            case CallAnswer() | LateResult() if entry.status in ("error", "cancelled", "refused"):
                void.add(entry.call_id)
            case Note(undone=str(call_id)):
                void.add(call_id)
    return void


class ModelHistory:
    """The entries so far, in the order that chat templates need, whatever order they end in."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []

    @property
    def entries(self) -> tuple[Entry, ...]:
        """Oldest first. A call's answer follows it at once."""
        return tuple(e for e in self._entries if not isinstance(e, AssistantWords) or e.text)

    def add(self, entry: Entry) -> None:
        """Append `entry`. Words replace an earlier entry for the same speech, in its place."""
        for index in reversed(range(len(self._entries))):
            match entry, self._entries[index]:
                case AssistantWords(speech_id=new), AssistantWords(speech_id=old) if new == old:
                    self._entries[index] = entry
                    return
                case CallAnswer(call_id=new), ModelCall(call_id=old) if new == old:
                    self._entries.insert(index + 1, entry)
                    return
        self._entries.append(entry)
        self._forget_oldest()

    def clear(self) -> None:
        self._entries.clear()

    def _forget_oldest(self) -> None:
        del self._entries[:-MAX_ENTRIES]
        if isinstance(self._entries[0], CallAnswer):
            del self._entries[0]
