"""What the user may choose about listening and devices. Quick to import."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from meanwhile.spoken import words
from meanwhile.system.errors import MeanwhileError

Listening = Literal["conversation", "open", "push-to-talk", "wake-word"]
WAKE_WORDS = words.WAKE_WORDS


@dataclass(frozen=True)
class AudioChoices:
    """The user's audio settings. A device of None is the system's default."""

    microphone: str | None = None
    speaker: str | None = None
    listening: Listening = "open"
    wake_word: str = WAKE_WORDS[0]
    turn_sound: bool = True

    def __post_init__(self) -> None:
        for name, allowed in (("listening", get_args(Listening)), ("wake_word", WAKE_WORDS)):
            if (value := getattr(self, name)) not in allowed:
                raise MeanwhileError(
                    f"{name} cannot be {value!r}. Choose one of: {', '.join(allowed)}."
                )


class Devices(NamedTuple):
    """The names of the microphones and speakers that may be chosen."""

    microphones: list[str]
    speakers: list[str]
