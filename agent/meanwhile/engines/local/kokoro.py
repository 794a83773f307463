import json
import timeit
from functools import cache
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import onnxruntime
import piper

from meanwhile.core.sound import Sound
from meanwhile.engines.local.onnx_graph import Graph
from meanwhile.engines.local.onnx_options import speech_options
from meanwhile.engines.local.pronunciation import pronounceable
from meanwhile.engines.local.voice import cut, without_lead
from meanwhile.system.errors import MeanwhileError

_RATE = 24_000
_STYLE_SIZE = 256
_MOST_PHONEMES = 100
"""Each takes about 4 MB while it is made."""
# Kokoro was not trained on these of eSpeak's phonemes.
_NEAREST = str.maketrans({"\u02b2": "j", "r": "\u0279", "x": "k", "\u026c": "l"})
_PROBES_A_SECOND = 80
"""A second of speech takes as long as this many runs of the probe, as measured on Zen 3."""

_loaded: WeakValueDictionary[Path, onnxruntime.InferenceSession] = WeakValueDictionary()
"""So that a preview takes no memory beside the voice that is in use."""


class KokoroVoice:
    """Text to speech with Kokoro. `speaker` names a file beside the model, such as "af_heart"."""

    def __init__(self, path: Path, speaker: str, speed: float = 1.0) -> None:
        self._speed = np.array([speed], np.float32)
        accent = "en" if speaker.startswith("b") else "en-us"
        # A Piper voice with no model, since a process has one eSpeak and Piper holds its lock.
        config = piper.PiperConfig(0, 1, _RATE, accent, {}, piper.PhonemeType.ESPEAK)
        self._phonemise = piper.PiperVoice(None, config).phonemize
        try:
            styles = np.fromfile(path.with_name(f"{speaker}.bin"), "<f4")
            self._styles = styles.reshape(-1, 1, _STYLE_SIZE)
            # The tokenizers library refuses this file.
            tokenizer = json.loads(path.with_name("tokenizer.json").read_bytes())
            self._ids: dict[str, int] = tokenizer["model"]["vocab"]
            self._session = _loaded[path] = _loaded.get(path) or _session(path)
            self.speak("Ready.")
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise MeanwhileError(
                f"The voice in {path.parent} will not load ({error}). "
                "Delete that folder and run `meanwhile models pull`."
            ) from error

    def speak(self, text: str) -> Sound:
        sentences = self._phonemise(pronounceable(text)) if any(map(str.isalnum, text)) else []
        pieces = ("".join(p) for each in sentences for p in cut(each, _MOST_PHONEMES) if p)
        return Sound(b"".join(without_lead(self._synthesise(each)).pcm for each in pieces), _RATE)

    def _synthesise(self, phonemes: str) -> Sound:
        nearest = phonemes.strip().translate(_NEAREST)
        ids = [self._ids[phoneme] for phoneme in nearest if phoneme in self._ids]
        style = self._styles[len(ids)]
        inputs = {
            "input_ids": np.array([[0, *ids, 0]], np.int64),
            "style": style,
            "speed": self._speed,
        }
        [samples] = self._session.run(None, inputs)
        return Sound((samples.clip(-1, 1) * 32767).astype("<i2").tobytes(), _RATE)


@cache  # or the download that follows could differ from the one that the user agreed to
def estimated_wait() -> float:
    """The seconds of work for a second of speech, with no download: it times a similar layer."""
    graph = Graph()
    layer = graph.op("Conv", graph.input("x"), graph.constant(np.ones((128, 128, 7), np.float32)))
    probe, inputs = _session(graph.model([layer])), {"x": np.ones((1, 128, 4800), np.float32)}
    return _PROBES_A_SECOND * min(
        timeit.repeat(lambda: probe.run(None, inputs), number=1, repeat=10)
    )


def _session(model: Path | bytes) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(model, speech_options(), ["CPUExecutionProvider"])
