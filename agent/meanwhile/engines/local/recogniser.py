import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray
from tokenizers import Tokenizer

from meanwhile.core.sound import Sound
from meanwhile.engines.local.cores import is_slow_at_8_bits
from meanwhile.engines.local.whisper.decoding import Whisper
from meanwhile.engines.local.whisper.on_cpu import CpuWhisper
from meanwhile.engines.local.whisper.on_cuda import open_on_gpu
from meanwhile.system.errors import MeanwhileError

Samples = NDArray[np.float32]

_RATE = 16_000
_FRAME, _HOP = 400, 160
# Whisper was trained on 30 s windows, but does as well on a third of that in a third of the time,
# as long as the window ends in some silence. From whisper-small up, a short request in English
# needs still less. The shorter window is at the edge of what it hears well, so only a processor
# that needs the time gets it.
_QUICK_WINDOW_SECONDS = 6 if is_slow_at_8_bits() else 8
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
_MOST_TOKENS = 224
_VOCABULARY_TOKENS = 170
"""With the rest of the prompt, it stays within the half of the context that Whisper allows."""
_SPARE_TOKENS = 12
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
            added = self._tokenizer.get_added_tokens_decoder()
            self._ids = {token.content: number for number, token in added.items()}
            self._model: Whisper = open_on_gpu(path) or CpuWhisper(path, self._ids)
        except Exception as error:  # these libraries raise bare exceptions
            raise MeanwhileError(
                f"The speech recogniser in {path} will not load ({error}). "
                "Delete that folder and run `meanwhile models pull`."
            ) from error
        self._mel_filters = FeatureExtractor(feature_size=self._model.mel_bands).mel_filters
        is_large = (path / "model.bin").stat().st_size >= _QUICK_MODEL_BYTES
        self._can_be_quick = is_large and language == "en"
        task = ("startoftranscript", language, "transcribe", "notimestamps")
        self._task, self._language = [self._ids[f"<|{name}|>"] for name in task], language
        self._opening = self._tokens(_PROMPTS[language]) if language in _PROMPTS else []
        # Most languages take more tokens than English to say the same.
        self._tokens_a_second = 8 if language == "en" else 14

    def transcribe(
        self,
        sound: Sound,
        wanted: Callable[[], bool] = lambda: True,
        vocabulary: Sequence[str] = (),
        prose: bool = False,
    ) -> str:
        samples = np.frombuffer(sound.pcm, "<i2", len(sound.pcm) // 2) / np.float32(32768)
        if not samples.any():
            return ""
        if sound.rate != _RATE:
            samples = soxr.resample(samples, sound.rate, _RATE)
        prompt = self._prompt(vocabulary, prose)
        texts = (self._hear(passage, prompt, wanted) for passage in _passages(samples))
        return " ".join(filter(None, texts))

    def _prompt(self, vocabulary: Sequence[str], prose: bool = False) -> list[int]:
        """Whisper spells a name as it was spelt in the text before the speech."""
        names: list[int] = []
        for name in vocabulary:
            if len(longer := [*names, *self._tokens(f"{name},")]) > _VOCABULARY_TOKENS:
                break
            names = longer
        opening = [] if prose and self._language == "en" else self._opening
        full_stop = self._tokenizer.encode(".", add_special_tokens=False).ids
        before = [*names[:-1], *full_stop, *opening] if names else opening
        return [self._ids["<|startofprev|>"], *before, *self._task] if before else self._task

    def _tokens(self, text: str) -> list[int]:
        plain = text.replace("<|", "")  # a name must not pass for one of Whisper's own tokens
        return list(self._tokenizer.encode(f" {plain}", add_special_tokens=False).ids)

    def _hear(self, samples: Samples, prompt: list[int], wanted: Callable[[], bool]) -> str:
        seconds = len(samples) / _RATE
        safe = max(_SAFE_WINDOW_SECONDS, math.ceil(seconds) + _CLOSING_SILENCE_SECONDS)
        quick = max(_QUICK_WINDOW_SECONDS, math.ceil(seconds + _QUICK_SILENCE_SECONDS))
        if self._can_be_quick and quick < safe:
            text = self._decode(samples, quick, prompt, wanted)
            if not _STARTS_AGAIN.match(text):  # as it does when the window is too short
                return _words_in(text)
        return _words_in(self._decode(samples, min(safe, _LONGEST_WINDOW_SECONDS), prompt, wanted))

    def _decode(
        self, samples: Samples, window: int, prompt: list[int], wanted: Callable[[], bool]
    ) -> str:
        if not wanted():
            return ""
        # The limit bounds the wait if Whisper loops.
        most_tokens = _SPARE_TOKENS + int(len(samples) / _RATE * self._tokens_a_second)
        features = _log_mel(samples, window, self._mel_filters)
        result = self._model.decode(features, prompt, min(most_tokens, _MOST_TOKENS), wanted)
        if result is None or (
            result.no_speech_probability > _NO_SPEECH_PROBABILITY and result.score < _SURE_SCORE
        ):
            return ""
        return str(self._tokenizer.decode(result.tokens))


def _log_mel(samples: Samples, window: int, filters: Samples) -> Samples:
    """As `FeatureExtractor`, whose BLAS threads would go on spinning beside the encoder's."""
    padded = np.pad(np.pad(samples, (0, 2 * _FRAME)), (_FRAME // 2, 0), "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FRAME + 1)[:-1].astype(np.float32))) ** 2
    mel = np.zeros((len(filters), window * _RATE // _HOP), np.float32)
    mel[:, : len(power)] = np.einsum("bf,tf->bt", filters, power[: mel.shape[1]])
    logs = np.log10(np.maximum(mel, 1e-10))
    return np.asarray((np.maximum(logs, logs.max() - 8) + 4) / 4, np.float32)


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
