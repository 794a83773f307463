import logging
import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray
from tokenizers import Tokenizer

from meanwhile.core.sound import Sound
from meanwhile.engines.local.cores import brief_spinning, speech_threads
from meanwhile.system.errors import MeanwhileError

with brief_spinning():
    import ctranslate2
    from faster_whisper.feature_extractor import FeatureExtractor
    from faster_whisper.vad import VadOptions, get_speech_timestamps

logger = logging.getLogger(__name__)

Samples = NDArray[np.float32]

_RATE = 16_000
# Whisper was trained on 30 s windows, but does as well on a third of that in a third of the time,
# as long as the window ends in some silence. From whisper-small up, a short request in English
# needs still less. Below this, words are misheard.
_QUICK_WINDOW_SECONDS = 6
_QUICK_SILENCE_SECONDS = 3
_QUICK_MODEL_BYTES = 200_000_000
_SAFE_WINDOW_SECONDS = 10
_LONGEST_WINDOW_SECONDS = 30
_CLOSING_SILENCE_SECONDS = 2
# Whisper takes this for the text before the speech, which steers it towards short requests.
# It names the one-word orders, which are the hardest to hear. "Yes" is left out on purpose:
# a doubtful sound must not be steered into an approval.
_PROMPTS = {
    "en": "Spoken commands and questions for a voice assistant, "
    "such as stop, cancel, pause or resume:",
    # "The following is in Mandarin": without it, Whisper often writes traditional characters.
    "zh": "以下是普通话的句子。",
}
_CONTEXT_TOKENS = 448
_VOCABULARY_TOKENS = 170
"""With the rest of the prompt, it stays within the half of the context that Whisper allows."""
_SPARE_TOKENS = 4
_STARTS_AGAIN = re.compile(r"\W*(\w.{2,}?)\W+\1\b", re.IGNORECASE)
# A second gate behind voice detection. Very short phrases can score as silence, hence both.
_NO_SPEECH_PROBABILITY = 0.5
_SURE_SCORE = -0.4
_PEAK = 0.5
_MOST_GAIN = 30
# A hesitation is cut short, or Whisper hears "a timer for ... ten" as "a time or four, ten".
# Only the two ends of the speech get a wide margin.
_MARGIN = int(0.28 * _RATE)
_SPEECH = VadOptions(
    min_speech_duration_ms=90,
    min_silence_duration_ms=500,
    speech_pad_ms=120,
    max_speech_duration_s=_LONGEST_WINDOW_SECONDS - _CLOSING_SILENCE_SECONDS,
)


class WhisperRecogniser:
    """Speech to text with Whisper."""

    def __init__(self, path: Path, language: str = "en") -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(path / "tokenizer.json"))
            self._model = _open_on_gpu(path) or _open(path, "cpu")
        except Exception as error:  # both libraries raise bare exceptions
            raise MeanwhileError(
                f"The speech recogniser in {path} will not load ({error}). "
                "Delete that folder and run `meanwhile models pull`."
            ) from error
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        is_large = (path / "model.bin").stat().st_size >= _QUICK_MODEL_BYTES
        self._can_be_quick = is_large and language == "en"
        task = ("<|startoftranscript|>", f"<|{language}|>", "<|transcribe|>", "<|notimestamps|>")
        self._task = task
        self._opening = self._tokens(_PROMPTS[language]) if language in _PROMPTS else []
        # Most languages take more tokens than English to say the same.
        self._tokens_a_second = 8 if language == "en" else 14

    def transcribe(
        self,
        sound: Sound,
        wanted: Callable[[], bool] = lambda: True,
        vocabulary: Sequence[str] = (),
    ) -> str:
        samples = np.frombuffer(sound.pcm, "<i2", len(sound.pcm) // 2) / np.float32(32768)
        if not samples.any():
            return ""
        if sound.rate != _RATE:
            samples = soxr.resample(samples, sound.rate, _RATE)
        prompt = self._prompt(vocabulary)
        texts = (self._hear(passage, prompt, wanted) for passage in _passages(samples))
        return " ".join(filter(None, texts))

    def _prompt(self, vocabulary: Sequence[str]) -> list[str]:
        """Whisper spells a name as it was spelt in the text before the speech."""
        names: list[str] = []
        for name in vocabulary:
            if len(longer := [*names, *self._tokens(f"{name},")]) > _VOCABULARY_TOKENS:
                break
            names = longer
        before = [*names[:-1], ".", *self._opening] if names else self._opening
        return ["<|startofprev|>", *before, *self._task] if before else list(self._task)

    def _tokens(self, text: str) -> list[str]:
        plain = text.replace("<|", "")  # a name must not pass for one of Whisper's own tokens
        return list(self._tokenizer.encode(f" {plain}", add_special_tokens=False).tokens)

    def _hear(self, samples: Samples, prompt: list[str], wanted: Callable[[], bool]) -> str:
        seconds = len(samples) / _RATE
        safe = max(_SAFE_WINDOW_SECONDS, math.ceil(seconds) + _CLOSING_SILENCE_SECONDS)
        quick = max(_QUICK_WINDOW_SECONDS, math.ceil(seconds + _QUICK_SILENCE_SECONDS))
        if self._can_be_quick and quick < safe:
            text = self._decode(samples, quick, prompt, wanted)
            if not _STARTS_AGAIN.match(text):  # as it does when the window is too short
                return _words_in(text)
        return _words_in(self._decode(samples, min(safe, _LONGEST_WINDOW_SECONDS), prompt, wanted))

    def _decode(
        self, samples: Samples, window: int, prompt: list[str], wanted: Callable[[], bool]
    ) -> str:
        if not wanted():
            return ""
        padded = np.zeros(window * _RATE, np.float32)
        padded[: len(samples)] = samples
        encoded = _encode(self._model, self._features(padded, padding=0))
        if not wanted():
            return ""
        most_tokens = len(prompt) + _SPARE_TOKENS
        most_tokens += int(len(samples) / _RATE * self._tokens_a_second)
        [result] = self._model.generate(
            encoded,
            [prompt],
            beam_size=1,  # five beams were slower and no more accurate
            # CTranslate2 generates half of this at most. It bounds the wait if Whisper loops.
            max_length=min(_CONTEXT_TOKENS, 2 * most_tokens),
            return_no_speech_prob=True,
            return_scores=True,
        )
        if result.no_speech_prob > _NO_SPEECH_PROBABILITY and result.scores[0] < _SURE_SCORE:
            return ""
        return str(self._tokenizer.decode(result.sequences_ids[0]))


def _open(path: Path, device: str) -> Any:
    compute_type = "int8" if device == "cpu" else "auto"
    model = ctranslate2.models.Whisper(
        str(path), device, compute_type=compute_type, intra_threads=speech_threads()
    )
    # This finds a missing CUDA library now, and spares the first turn some setting up.
    _encode(model, np.zeros((model.n_mels, 100), np.float32))
    return model


def _open_on_gpu(path: Path) -> Any:
    try:
        return _open(path, "cuda") if ctranslate2.get_cuda_device_count() else None
    except (RuntimeError, ValueError) as error:
        logger.info("Speech is recognised on the CPU, since the GPU cannot be used: %s", error)
        return None


def _encode(model: Any, features: Samples) -> Any:
    return model.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(features[None])))


def _words_in(text: str) -> str:
    """Without the captions that Whisper gives to other sounds, its loops, and its hesitations."""
    text = re.sub(r"\[.*?\]|\(.*?\)|\*.*?\*|♪|(?:\.\.\.|\u2026)(?=\s*\w)", " ", text)
    text = re.sub(r"\b([^\W\d]\D{7,}?)(?:\W+\1\b){2,}", r"\1", text, flags=re.IGNORECASE)
    return " ".join(text.split()) if any(map(str.isalnum, text)) else ""


def _passages(samples: Samples) -> Iterator[Samples]:
    """The speech in `samples`, cut to fit the window. Whisper makes up words for anything else."""
    longest = (_LONGEST_WINDOW_SECONDS - _CLOSING_SILENCE_SECONDS) * _RATE
    samples = _amplified(samples)
    passage = samples[:0]
    if spans := get_speech_timestamps(samples, _SPEECH):
        spans[0]["start"] = max(0, spans[0]["start"] - _MARGIN)
        spans[-1]["end"] += _MARGIN
    for span in spans:
        speech = samples[span["start"] : span["end"]]
        if len(passage) and len(passage) + len(speech) > longest:
            yield passage
            passage = samples[:0]
        passage = np.concatenate([passage, speech])
    if len(passage):
        yield passage


def _amplified(samples: Samples) -> Samples:
    return samples * np.float32(min(_MOST_GAIN, _PEAK / max(float(np.abs(samples).max()), 1e-6)))
