"""Speech to text with Whisper."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import ctranslate2
import numpy as np
import psutil
import soxr
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray
from tokenizers import Tokenizer

from meanwhile.errors import MeanwhileError
from meanwhile.sound import Sound

Samples = NDArray[np.float32]

_RATE = 16_000
# Whisper was trained on 30 s windows, but does as well on a third of that in a third of the time,
# as long as the window ends in some silence.
_SHORTEST_WINDOW_SECONDS = 10
_LONGEST_WINDOW_SECONDS = 30
_CLOSING_SILENCE_SECONDS = 2
# Whisper takes this for the text before the speech, which steers it towards short requests.
# It names the one-word orders, which are the hardest to hear. "Yes" is left out on purpose:
# a doubtful sound must not be steered into an approval.
_PROMPT = (
    "Spoken commands and questions for a voice assistant, such as stop, cancel, pause or resume:"
)
_CONTEXT_TOKENS = 448
# A second gate behind voice detection. Very short phrases can score as silence, hence both.
_NO_SPEECH_PROBABILITY = 0.5
_SURE_SCORE = -0.4
_PEAK = 0.5
_MOST_GAIN = 30
_SPEECH = VadOptions(
    min_speech_duration_ms=90,
    min_silence_duration_ms=500,
    speech_pad_ms=400,
    max_speech_duration_s=_LONGEST_WINDOW_SECONDS - _CLOSING_SILENCE_SECONDS,
)


class WhisperRecogniser:
    def __init__(self, path: Path) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(path / "tokenizer.json"))
            threads = min(psutil.cpu_count(logical=False) or 2, 4)
            self._model = ctranslate2.models.Whisper(
                str(path), compute_type="int8", intra_threads=threads
            )
        except Exception as error:  # both libraries raise bare exceptions
            raise MeanwhileError(
                f"The speech recogniser in {path} will not load ({error}). "
                "Delete that folder and run `meanwhile models pull`."
            ) from error
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._prompt = [
            "<|startofprev|>",
            *self._tokenizer.encode(f" {_PROMPT}", add_special_tokens=False).tokens,
            *("<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"),
        ]

    def transcribe(self, sound: Sound) -> str:
        samples = np.frombuffer(sound.pcm, "<i2", len(sound.pcm) // 2) / np.float32(32768)
        if not samples.any():
            return ""
        if sound.rate != _RATE:
            samples = soxr.resample(samples, sound.rate, _RATE)
        return " ".join(filter(None, map(self._decode, _passages(samples))))

    def _decode(self, samples: Samples) -> str:
        seconds = len(samples) / _RATE
        window = max(_SHORTEST_WINDOW_SECONDS, math.ceil(seconds) + _CLOSING_SILENCE_SECONDS)
        padded = np.zeros(min(window, _LONGEST_WINDOW_SECONDS) * _RATE, np.float32)
        padded[: len(samples)] = samples
        features = np.ascontiguousarray(self._features(padded, padding=0)[None])
        [result] = self._model.generate(
            ctranslate2.StorageView.from_array(features),
            [self._prompt],
            beam_size=1,  # five beams were slower and no more accurate
            # CTranslate2 generates half of this at most. It bounds the wait if Whisper loops.
            max_length=min(_CONTEXT_TOKENS, 2 * (len(self._prompt) + int(seconds * 8))),
            return_no_speech_prob=True,
            return_scores=True,
        )
        if result.no_speech_prob > _NO_SPEECH_PROBABILITY and result.scores[0] < _SURE_SCORE:
            return ""
        return _words_in(self._tokenizer.decode(result.sequences_ids[0]))


def _words_in(text: str) -> str:
    """Without the captions that Whisper gives to other sounds, and without its loops."""
    text = re.sub(r"\[.*?\]|\(.*?\)|\*.*?\*|♪", " ", text)
    text = re.sub(r"\b([^\W\d]\D{7,}?)(?:\W+\1\b){2,}", r"\1", text, flags=re.IGNORECASE)
    return " ".join(text.split()) if any(map(str.isalnum, text)) else ""


def _passages(samples: Samples) -> Iterator[Samples]:
    """The speech in `samples`, cut to fit the window. Whisper makes up words for anything else."""
    longest = (_LONGEST_WINDOW_SECONDS - _CLOSING_SILENCE_SECONDS) * _RATE
    samples = _amplified(samples)
    passage = samples[:0]
    for span in get_speech_timestamps(samples, _SPEECH):
        speech = samples[span["start"] : span["end"]]
        if len(passage) and len(passage) + len(speech) > longest:
            yield passage
            passage = samples[:0]
        passage = np.concatenate([passage, speech])
    if len(passage):
        yield passage


def _amplified(samples: Samples) -> Samples:
    return samples * np.float32(min(_MOST_GAIN, _PEAK / max(float(np.abs(samples).max()), 1e-6)))
