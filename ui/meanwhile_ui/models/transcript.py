"""The conversation, as far as it was heard."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

from meanwhile.core.events import AssistantSaid, AssistantSpeaking, UserSaid, UserSpeaking


@dataclass(frozen=True, slots=True)
class TranscriptLine:
    """One utterance of the user or the assistant."""

    speaker: Literal["user", "assistant"]
    text: str
    live: bool = False
    interrupted: bool = False


class Transcript:
    """The lines of the conversation, built from events."""

    def __init__(self) -> None:
        self._lines: dict[str, TranscriptLine] = {}
        self._user_turns = 0

    def __len__(self) -> int:
        return len(self._lines)

    def latest(self, count: int) -> dict[str, TranscriptLine]:
        """The last lines in the order spoken, under keys that last."""
        return dict(reversed(list(islice(reversed(self._lines.items()), count))))

    def apply(self, event: UserSpeaking | UserSaid | AssistantSpeaking | AssistantSaid) -> None:
        if isinstance(event, UserSpeaking):
            key = f"user:{self._user_turns + 1}"  # the final words will take its place
            line = TranscriptLine("user", event.text, live=True)
        elif isinstance(event, UserSaid):
            self._user_turns += 1
            key, line = f"user:{self._user_turns}", TranscriptLine("user", event.text)
        else:
            ended = isinstance(event, AssistantSaid)
            cut = isinstance(event, AssistantSaid) and event.interrupted
            key = f"assistant:{event.speech_id}"
            line = TranscriptLine("assistant", event.text, live=not ended, interrupted=cut)
        if line.text.strip():
            self._lines[key] = line
        else:
            self._lines.pop(key, None)
