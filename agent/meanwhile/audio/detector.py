"""Silero's estimate of whether a frame holds a voice."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from meanwhile.audio.samples import Samples, silence
from meanwhile.core.sound import MICROPHONE_RATE
from meanwhile.system.errors import MeanwhileError

FRAME = 512
FRAME_SECONDS = FRAME / MICROPHONE_RATE
_CONTEXT = 64


@functools.cache
def _model() -> Any:
    # Found, not imported: faster_whisper takes a second to load and brings PyAV with it.
    package = importlib.util.find_spec("faster_whisper")
    folder = Path(package.origin).parent if package and package.origin else Path("faster_whisper")
    try:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(
            str(folder / "assets" / "silero_vad_v6.onnx"), options, ["CPUExecutionProvider"]
        )
    except Exception as error:  # onnxruntime's errors have no narrower base
        raise MeanwhileError(
            f"The voice detector could not be loaded: {error}. Reinstall Meanwhile."
        ) from error


class VoiceDetector:
    """Judges consecutive frames of `FRAME` samples for voice. The first loads the model."""

    def __init__(self) -> None:
        self._model = _model()
        self.reset()

    def reset(self) -> None:
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._context = silence(_CONTEXT)

    def probability(self, frame: Samples) -> float:
        probability, self._hidden, self._cell = self._run(np.concatenate([self._context, frame]))
        self._context = frame[-_CONTEXT:]
        return float(probability.item())

    def preview(self, samples: Samples) -> float:
        """The probability for the last frame of `samples`, which leaves no trace in the next."""
        return float(self._run(samples[-_CONTEXT - FRAME :])[0].item())

    def _run(self, window: Samples) -> Any:
        return self._model.run(None, {"input": window[None], "h": self._hidden, "c": self._cell})
