"""microWakeWord's judgement of whether the wake word has just been said."""

from dataclasses import dataclass

from meanwhile.system.errors import MeanwhileError


@dataclass(frozen=True)
class Woke:
    """The wake word has just been said."""


class WakeWordDetector:
    """Listens for one wake word in consecutive pieces of 16 kHz sound."""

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

    def hears(self, pcm: bytes) -> bool:
        steps = self._features.process_streaming(pcm)
        if heard := True in [self._model.process_streaming(step) for step in steps]:
            self._model.reset()  # or it would hear the same word again
        return heard
