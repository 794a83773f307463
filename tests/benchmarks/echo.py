"""False turns and interruptions in simulated rooms: python -m tests.benchmarks.echo

The assistant speaks in its real voice, people from ../shared/data interrupt it, and it falls
silent as `LiveAudio` does. All times are audio time, so they do not depend on the computer.
"""

import argparse
from dataclasses import dataclass, field

import numpy as np

from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.audio.front_end import FrontEnd
from meanwhile.audio.samples import Fifo, Format, to_pcm
from tests.support.acoustics import RATE, Echo, at_level, people, recording, samples_of
from tests.support.speech_models import real_voice

BLOCK = RATE // 50
LEVEL = 0.07
REPLIES = [
    "The backup is still running, and I will tell you when it has finished.",
    "Tomorrow will be mostly sunny, with a light breeze from the west and a high of nineteen.",
    "You have three things on your list: eggs, olive oil, and a birthday card for Sam.",
    "Your timer for the pasta has six minutes left. Shall I add another for the sauce?",
    "I found forty-two photos from last summer, and moved them all into the holiday folder.",
    "The meeting on Thursday was moved to half past two, because the large room is taken.",
    "Twelve times thirty-seven is four hundred and forty-four. Anything else?",
    "Sorry, the printer did not answer. Check that it is switched on, and ask me again.",
]
# The echo's level against the user's, its delay, whether it is harsh, and the kitchen's level.
ROOMS = [
    (0, 0.04, False, 0),
    (1, 0.2, False, 0),
    (1, 0.04, True, 0),
    (1, 0.2, True, 0),
    (1, 0.12, True, 0.18),
    (2, 0.12, True, 0),
]


@dataclass
class Tally:
    spoken: float = 0
    false_turns: int = 0
    stutters: int = 0
    tries: int = 0
    delays: list[float] = field(default_factory=list)

    def __str__(self):
        median, slow = np.percentile(self.delays or [np.nan], [50, 95])
        return (
            f"{self.spoken:.0f} s spoken, {self.false_turns} false turns, "
            f"{self.stutters} stutters; yielded to {len(self.delays)} of {self.tries}, "
            f"after {median:.2f} s (95th percentile {slow:.2f} s)"
        )


class Conversation:
    def __init__(self, speech, echo, noise):
        self.tally = Tally()
        self._speech, self._echo, self._noise = speech, echo, noise
        self._front_end, self._user = FrontEnd(), Fifo()
        self._blocks = self._position = 0
        self._hearing = False

    def talk(self, seconds):
        """The assistant alone."""
        for _ in range(round(seconds * RATE / BLOCK)):
            was_silent = self._is_silent
            self.tally.false_turns += self._step(speaks=True)
            self.tally.stutters += self._is_silent and not was_silent
        self.tally.spoken += seconds

    def interrupt(self, voice):
        """It has yielded if the turn begins within a second. Then all is quiet for one."""
        self._user.put(voice)
        self.tally.tries += 1
        silent_from = 0
        for block in range(1, RATE // BLOCK + 1):
            if self._step(speaks=True):
                self.tally.delays.append(silent_from * BLOCK / RATE)
                break
            silent_from = silent_from if self._is_silent else block + 1
        while len(self._user):
            self._step(speaks=False)
        for _ in range(RATE // BLOCK):
            self._step(speaks=False)

    @property
    def _is_silent(self):
        return self._hearing or self._front_end.suspects_voice

    def _step(self, *, speaks):
        """One block each way. True if a turn began."""
        form, offsets = Format(RATE, 1), np.arange(BLOCK)
        played = np.zeros(BLOCK, np.float32)
        if speaks and not self._is_silent:
            played = self._speech.take(self._position + offsets, mode="wrap")
            self._position += BLOCK
        noise = self._noise.take(self._blocks * BLOCK + offsets, mode="wrap")
        self._blocks += 1
        self._front_end.played(to_pcm(played), form)
        heard = self._front_end.heard(
            to_pcm(self._echo(played) + self._user.take(BLOCK) + noise), form
        )
        self._hearing = (self._hearing or VoiceBegan() in heard) and VoiceEnded() not in heard
        return VoiceBegan() in heard


def assistant_speech():
    return at_level(np.concatenate([samples_of(real_voice().speak(r)) for r in REPLIES]), LEVEL)


def measure(speech, room, seconds):
    gain, delay, harsh, kitchen = room
    noise = at_level(recording("speech/noise/kitchen.wav"), kitchen * LEVEL)
    conversation = Conversation(speech, Echo(gain, delay, harsh=harsh), noise)
    voices = people()
    for voice in voices:
        conversation.talk(seconds / len(voices))
        conversation.interrupt(at_level(voice, LEVEL)[: 3 * RATE // 2])
    return conversation.tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="of its own speech per room")
    seconds, speech = parser.parse_args().seconds, assistant_speech()
    for room in ROOMS:
        print("gain {}, {} s late, harsh {}, kitchen {}:".format(*room), end=" ")
        print(measure(speech, room, seconds), flush=True)
