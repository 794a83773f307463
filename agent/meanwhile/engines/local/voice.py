import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import piper

from meanwhile.core.sound import Sound
from meanwhile.engines.local.onnx_options import speech_options
from meanwhile.engines.local.pronunciation import pronounceable
from meanwhile.system.errors import MeanwhileError

_AUDIBLE = 200
_LEAD_SECONDS = 0.01
_MOST_PHONEMES = 180
"""About 10 s. Each takes over 1 MB while it is made, and a line of figures can have a thousand."""
_USUAL_IDS = 160
"""About 4 s. The memory for so many is kept, which makes the next sentence a quarter quicker."""


class PiperVoice:
    """Text to speech with Piper."""

    def __init__(self, path: Path, speed: float = 1.0) -> None:
        options = speech_options(keeps_memory=True)
        try:
            config = piper.PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes()))
            config.length_scale /= speed
            session = _Session(str(path), options, ["CPUExecutionProvider"])
            self._voice = _Piper(session, config)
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


class _Piper(piper.PiperVoice):
    def phonemize(self, text: str) -> list[list[str]]:
        sentences = super().phonemize(text)
        return [piece for each in sentences for piece in cut(each, _MOST_PHONEMES)]


class _Session(onnxruntime.InferenceSession):  # type: ignore[misc]
    def run(self, outputs: None, inputs: dict[str, Any]) -> Any:
        options = onnxruntime.RunOptions()
        if inputs["input"].size > _USUAL_IDS:
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        return super().run(outputs, inputs, options)


def cut(phonemes: list[str], most: int) -> Iterator[list[str]]:
    """A long sentence in pieces: each ends a clause, or else a word, and none is a scrap."""
    while len(phonemes) > most:
        shortest = most // 4
        ends = range(shortest, min(most, len(phonemes) - shortest) + 1)
        words = [end for end in ends if phonemes[end - 1] == " "]
        clauses = [end for end in words if phonemes[end - 2] in ",;:"]
        end = (clauses or words or ends)[-1]
        yield phonemes[:end]
        phonemes = phonemes[end:]
    yield phonemes


def without_lead(sound: Sound) -> Sound:
    """The silence before the first word would only add to the wait."""
    samples = np.frombuffer(sound.pcm, "<i2")
    audible = np.flatnonzero((samples > _AUDIBLE) | (samples < -_AUDIBLE))
    first = audible[0] - int(_LEAD_SECONDS * sound.rate) if len(audible) else 0
    return Sound(samples[max(0, first) :].tobytes(), sound.rate)
