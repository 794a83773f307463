"""The user's audio, kept for as long as a new connection may need it."""

from dataclasses import dataclass, field, replace

from meanwhile.core.conductor.facts import Transcribed
from meanwhile.core.sound import Sound
from meanwhile.engines.cloud.dialogue import Dialogue


@dataclass
class Utterance:
    """The audio of one turn of the user's."""

    turn: int
    sounds: list[Sound] = field(default_factory=list)
    ended: bool = False
    is_old: bool = False
    """The conductor has had its `Transcribed`, and would take another for new words."""
    failure: str | None = None
    """The link gave up while the user was speaking. They are told when they stop."""


class Utterances:
    """The turns that must be sent again if the connection drops."""

    def __init__(self) -> None:
        self.unsettled: list[Utterance] = []
        self._untranscribed: list[Utterance] = []
        """The history lacks these, so they are kept until they are answered."""
        self._wordless: list[Utterance] = []
        """The latest that seemed to hold no words. A slow model may yet answer it."""

    def settle(self, transcribed: Transcribed) -> bool:
        """Whether this is news to the conductor."""
        settled = [each for each in self.unsettled if each.turn <= transcribed.turn]
        del self.unsettled[: len(settled)]
        settled = settled or self._wordless
        self._wordless = settled if transcribed.text == "" else []
        if transcribed.text is None:
            self._untranscribed += [replace(each, is_old=True) for each in settled]
        return bool(transcribed.text) or not (settled and settled[-1].is_old)

    def answered(self) -> None:
        self._untranscribed.clear()

    def send_again(self, dialogue: Dialogue) -> None:
        self.unsettled[:0], self._untranscribed = self._untranscribed, []
        for utterance in self.unsettled:
            dialogue.begin_turn(utterance.turn)
            for sound in utterance.sounds:
                dialogue.hear(sound)
            if utterance.ended:
                dialogue.end_turn()
