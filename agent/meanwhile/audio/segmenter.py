"""Cutting a stream of frames into utterances. No model, clock or I/O."""

from collections import deque

from meanwhile.audio.base import Heard, VoiceBegan, VoiceEnded, VoicePaused, VoiceResumed
from meanwhile.audio.detector import FRAME_SECONDS
from meanwhile.audio.samples import from_pcm, power
from meanwhile.core.sound import Sound

# It takes more to begin an utterance than to keep one going.
BEGIN_PROBABILITY = 0.5
KEEP_PROBABILITY = 0.3

# In frames of 32 ms.
ONSET = 3
PRE_ROLL = 10
PAUSE = 3
CLOSING_SILENCE = 18
LONGEST = 875  # 28 s, as Whisper takes 30 s at a time
_BREATH = 4
_LOOK_FOR_BREATH = LONGEST - 125
_LONGEST_DOUBT = 8
_SUSPICION = 5  # outlasts the dip after a first consonant
_STILL_IN_THE_DEVICE = 5
_SAID_IT_ALL = 6
_REST_OF_A_WORD = 16
_LONGEST_PRE_ROLL = 24
_WAKE_WORD_LAG = 9


class Segmenter:
    """Cuts frames into utterances, given each frame's probability of being a voice."""

    def __init__(self) -> None:
        self.held = False
        """While true, silence ends no utterance."""
        self._before: deque[Sound] = deque(maxlen=_LONGEST_PRE_ROLL)
        self._after_wake_word = False
        self._voiced = 0
        self._doubtful = 0
        self._suspicion = 0
        self._silent = 0
        self._length = 0
        self._limit = self._wanted_length = LONGEST
        self._pause: VoicePaused | None = None
        self._patience: float = CLOSING_SILENCE

    @property
    def in_utterance(self) -> bool:
        return self._length > 0

    @property
    def suspects_voice(self) -> bool:
        """An utterance may be about to begin."""
        return self._suspicion > 0

    def push(self, frame: Sound, probability: float) -> list[Heard]:
        if self.in_utterance:
            return self._continue(frame, probability)
        self._before.append(frame)
        if probability >= BEGIN_PROBABILITY:
            self._voiced, self._doubtful = self._voiced + 1, 0
        else:
            self._doubtful = self._doubtful + 1 if probability >= KEEP_PROBABILITY else 0
        if probability >= KEEP_PROBABILITY and self._doubtful <= _LONGEST_DOUBT:
            self._suspicion = _SUSPICION
        else:
            self._voiced, self._suspicion = 0, max(0, self._suspicion - 1)
        return self._begin() if self._voiced >= ONSET else []

    def suspect_voice(self) -> None:
        """There seems to be one in sound that is yet to be pushed. This begins no utterance."""
        self._suspicion = _SUSPICION

    def drop_wake_word(self) -> None:
        """It ended up to 0.3 s ago, most likely at the quietest moment since."""
        recent = list(self._before)[-_WAKE_WORD_LAG:]
        # By half frames, or a short gap that lies across two would lose to the next consonant.
        powers = [min(map(power, from_pcm(frame.pcm).reshape(2, -1))) for frame in recent]
        self._before.clear()
        self._before.extend(recent[powers.index(min(powers)) :])
        self._after_wake_word = True

    def end_after(self, pause: VoicePaused, seconds: float) -> list[Heard]:
        """Does nothing unless `pause` is the very one that is going on."""
        if pause is not self._pause:
            return []
        self._patience = seconds / FRAME_SECONDS
        return self._end_if_due()

    def finish(self) -> list[Heard]:
        """End the utterance, once its last word is through: people let go of a key early."""
        if not (self.in_utterance or self._voiced):
            return []
        heard = [] if self.in_utterance else self._begin()
        is_done = self._silent >= _SAID_IT_ALL
        self._wanted_length = self._length + (0 if is_done else _STILL_IN_THE_DEVICE)
        self._limit = min(self._limit, self._length + _REST_OF_A_WORD)
        return heard + self._end_if_due()

    def _begin(self) -> list[Heard]:
        follows_wake_word = self._after_wake_word and len(self._before) < _LONGEST_PRE_ROLL
        frames = list(self._before)[0 if follows_wake_word else -(PRE_ROLL + ONSET) :]
        self._length, self._limit, self._wanted_length = len(frames), LONGEST, LONGEST
        self._before.clear()
        self._after_wake_word = False
        self._voiced = self._silent = self._suspicion = 0
        return [VoiceBegan(), *frames]

    def _continue(self, frame: Sound, probability: float) -> list[Heard]:
        heard: list[Heard] = [frame]
        self._length += 1
        self._silent = 0 if probability >= KEEP_PROBABILITY else self._silent + 1
        if self._silent == PAUSE:
            self._pause = VoicePaused()
            heard.append(self._pause)
        elif self._pause and not self._silent:
            self._pause, self._patience = None, CLOSING_SILENCE
            heard.insert(0, VoiceResumed())
        return heard + self._end_if_due()

    def _end_if_due(self) -> list[Heard]:
        finished = not self.held and self._silent >= self._patience
        # Near the cap a short pause will do, so that the cut seldom falls inside a word.
        breathes = self._length >= _LOOK_FOR_BREATH and self._silent >= _BREATH
        let_go = self._length >= self._wanted_length and self._silent > 0
        if not (finished or breathes or let_go or self._length >= self._limit):
            return []
        self._length, self._pause, self._patience = 0, None, CLOSING_SILENCE
        return [VoiceEnded()]
