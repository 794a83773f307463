"""Cutting a stream of frames into utterances. No model, clock or I/O."""

from collections import deque

from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.sound import Sound

Heard = VoiceBegan | Sound | VoiceEnded

# It takes more to begin an utterance than to keep one going.
BEGIN_PROBABILITY = 0.5
KEEP_PROBABILITY = 0.3

# In frames of 32 ms.
ONSET = 3
PRE_ROLL = 10
CLOSING_SILENCE = 18
LONGEST = 875  # 28 s, as Whisper takes 30 s at a time
_BREATH = 4
_LOOK_FOR_BREATH = LONGEST - 125


class Segmenter:
    def __init__(self) -> None:
        self._before: deque[Sound] = deque(maxlen=PRE_ROLL + ONSET)
        self._voiced = 0
        self._silent = 0
        self._length = 0

    @property
    def in_utterance(self) -> bool:
        return self._length > 0

    def push(self, frame: Sound, probability: float) -> list[Heard]:
        if self.in_utterance:
            return self._continue(frame, probability)
        self._before.append(frame)
        if probability >= BEGIN_PROBABILITY:
            self._voiced += 1
        elif probability < KEEP_PROBABILITY:
            self._voiced = 0
        if self._voiced < ONSET:
            return []
        heard: list[Heard] = [VoiceBegan(), *self._before]
        self._length = len(self._before)
        self._before.clear()
        self._voiced = self._silent = 0
        return heard

    def _continue(self, frame: Sound, probability: float) -> list[Heard]:
        self._length += 1
        self._silent = 0 if probability >= KEEP_PROBABILITY else self._silent + 1
        # Near the cap a short pause will do, so that the cut seldom falls inside a word.
        enough = _BREATH if self._length >= _LOOK_FOR_BREATH else CLOSING_SILENCE
        if self._silent < enough and self._length < LONGEST:
            return [frame]
        self._length = 0
        return [frame, VoiceEnded()]
