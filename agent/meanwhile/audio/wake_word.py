"""microWakeWord's judgement of whether the wake word has just been said."""

from collections import deque
from dataclasses import dataclass

from meanwhile.system.errors import MeanwhileError

_LEAD_IN = 48  # frames, which is as far back as the models listen


@dataclass(frozen=True)
class Woke:
    """The wake word has just been said."""


class WakeWordDetector:
    """Listens for one wake word in consecutive frames of 16 kHz sound."""

    def __init__(self, wake_word: str) -> None:
        self.wake_word = wake_word
        try:
            from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

            self._model = MicroWakeWord.from_builtin(Model(wake_word.lower().replace(" ", "_")))
        except (ImportError, OSError, ValueError) as error:
            raise MeanwhileError(
                f"The wake word does not work on this computer ({error}). "
                "Use the Talk button, or choose push-to-talk or an open microphone in the settings."
            ) from error
        self._features = MicroWakeWordFeatures()
        self._unheard: deque[bytes] = deque(maxlen=_LEAD_IN)

    def hears(self, pcm: bytes, *, is_still: bool) -> bool:
        """In a still room the model rests, and it catches up when something stirs."""
        self._unheard.append(pcm)
        if is_still:
            return False
        steps = self._features.process_streaming(b"".join(self._unheard))
        self._unheard.clear()
        if heard := True in [self._model.process_streaming(step) for step in steps]:
            self._model.reset()  # or it would hear the same word again
        return heard
