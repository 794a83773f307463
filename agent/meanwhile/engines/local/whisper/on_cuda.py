import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from meanwhile.engines.local.whisper.decoding import Decoded, Floats

logger = logging.getLogger(__name__)


class CudaWhisper:
    """Implements `Whisper` with CTranslate2."""

    def __init__(self, folder: Path, device: str = "cuda") -> None:
        self._model = ctranslate2.models.Whisper(str(folder), device, compute_type="auto")
        self.mel_bands: int = self._model.n_mels
        self._encode(np.zeros((self.mel_bands, 100), np.float32))  # finds a missing library now

    def decode(
        self, features: Floats, prompt: list[int], most_tokens: int, wanted: Callable[[], bool]
    ) -> Decoded | None:
        encoded = self._encode(features)
        if not wanted():
            return None
        [result] = self._model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=most_tokens + max(len(prompt), most_tokens),  # it writes half at most
            return_no_speech_prob=True,
            return_scores=True,
        )
        return Decoded(result.sequences_ids[0], result.no_speech_prob, result.scores[0])

    def _encode(self, features: Floats) -> Any:
        batch = np.ascontiguousarray(features[None])
        return self._model.encode(ctranslate2.StorageView.from_array(batch))


def open_on_gpu(folder: Path) -> CudaWhisper | None:
    try:
        return CudaWhisper(folder) if ctranslate2.get_cuda_device_count() else None
    except (RuntimeError, ValueError) as error:
        logger.info("Speech is recognised on the CPU, since the GPU cannot be used: %s", error)
        return None
