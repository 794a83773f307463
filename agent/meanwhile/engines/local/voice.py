import json
from pathlib import Path

import numpy as np
import onnxruntime
import piper

from meanwhile.core.sound import Sound
from meanwhile.engines.local.onnx_options import speech_options
from meanwhile.engines.local.pronunciation import pronounceable
from meanwhile.system.errors import MeanwhileError

_AUDIBLE = 200
_LEAD_SECONDS = 0.01


class PiperVoice:
    """Text to speech with Piper."""

    def __init__(self, path: Path, speed: float = 1.0) -> None:
        options = speech_options(keeps_memory=True)
        try:
            config = piper.PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes()))
            config.length_scale /= speed
            session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
            self._voice = piper.PiperVoice(session, config)
            self.speak("Ready.")  # starts eSpeak, so that the first real sentence is not late
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise MeanwhileError(
                f"The voice {path} will not load ({error}). Replace it and the .json file beside "
                "it, or delete them and run `meanwhile models pull`."
            ) from error

    def speak(self, text: str) -> Sound:
        if self._voice.config.espeak_voice.startswith("en"):
            text = pronounceable(text)
        # Piper scales whatever it makes to full volume, even the hiss for a lone full stop.
        chunks = self._voice.synthesize(text) if any(map(str.isalnum, text)) else ()
        pcm = b"".join(chunk.audio_int16_bytes for chunk in chunks)
        return without_lead(Sound(pcm, self._voice.config.sample_rate))


def without_lead(sound: Sound) -> Sound:
    """The silence before the first word would only add to the wait."""
    samples = np.frombuffer(sound.pcm, "<i2")
    audible = np.flatnonzero((samples > _AUDIBLE) | (samples < -_AUDIBLE))
    first = audible[0] - int(_LEAD_SECONDS * sound.rate) if len(audible) else 0
    return Sound(samples[max(0, first) :].tobytes(), sound.rate)
