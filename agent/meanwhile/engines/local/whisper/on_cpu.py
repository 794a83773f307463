"""Whisper on the processor. Unlike CTranslate2, it can stop in mid-pass and check a draft."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime

from meanwhile.engines.local.onnx_options import speech_options
from meanwhile.engines.local.right_of_way import right_of_way
from meanwhile.engines.local.whisper import network
from meanwhile.engines.local.whisper.decoding import Decoded, Floats
from meanwhile.engines.local.whisper.weights import Weights

_WATCH_SECONDS = 0.01
_FATAL_ONLY = 4
_START_FROM_END = -4
"""Where in the prompt <|startoftranscript|> is, after which Whisper may say "no speech"."""


class CpuWhisper:
    """Implements `Whisper`.

    The last result is the draft of the next, since a turn is heard again as it grows. One step
    checks all of a draft, and keeps the part that greedy decoding would have written anyway.
    """

    def __init__(self, folder: Path, ids: Mapping[str, int]) -> None:
        """`ids` are those of Whisper's special tokens."""
        weights = Weights(folder / "model.bin")
        self.mel_bands = weights.places["encoder/conv1/weight"].shape[1]
        self._encoder = _session(network.encoder(weights), folder)
        self._decoder = _session(network.decoder(weights), folder)
        self._embeddings = weights.read("decoder/embeddings/weight")
        self._embedding_scales = weights.read("decoder/embeddings/weight_scale")[:, None]
        self._positions = weights.read("decoder/position_encodings/encodings")
        self._end = ids["<|endoftext|>"]
        self._no_speech = ids["<|notimestamps|>"] - 1  # its name differs between models
        config = json.loads((folder / "config.json").read_bytes())
        self._never = [token for token in config["suppress_ids"] if token < self._end]
        self._never_first: list[int] = config["suppress_ids_begin"]
        self._draft: list[int] = []

    def decode(
        self, features: Floats, prompt: list[int], most_tokens: int, wanted: Callable[[], bool]
    ) -> Decoded | None:
        with right_of_way(), _stopped_unless(wanted) as run:
            try:
                heard = self._encoder.run(None, {"features": features[None]}, run)
                decoded = self._write(heard, prompt, most_tokens, run)
            except Exception:
                if run.terminate:
                    return None
                raise
        self._draft = decoded.tokens
        return decoded

    def _write(
        self, heard: list[Floats], prompt: list[int], most: int, run: onnxruntime.RunOptions
    ) -> Decoded:
        past = [each[:, :, :0] for each in heard]
        draft = self._draft[: most - 1]
        rows = [len(prompt) + _START_FROM_END, *range(len(prompt) - 1, len(prompt) + len(draft))]
        logits, past = self._step([*prompt, *draft], rows, heard, past, run)
        no_speech = float(np.exp(_log_softmax(logits[0])[self._no_speech]))
        logits[1, self._never_first] = -np.inf
        ahead, total = logits[1:], 0.0
        tokens: list[int] = []
        while len(tokens) < most:
            ahead[0, self._never] = -np.inf
            chances = _log_softmax(ahead[0, : self._end + 1])
            token = int(chances.argmax())
            total += float(chances[token])
            if token == self._end:
                break
            if len(ahead) > 1 and token == draft[len(tokens)]:
                ahead = ahead[1:]
            else:
                past = [each[:, :, : len(prompt) + len(tokens)] for each in past]
                ahead, past = self._step([token], [0], heard, past, run)
            tokens.append(token)
        return Decoded(tokens, no_speech, total / max(1, len(tokens)))

    def _step(
        self,
        tokens: list[int],
        rows: list[int],
        heard: list[Floats],
        past: list[Floats],
        run: onnxruntime.RunOptions,
    ) -> tuple[Floats, list[Floats]]:
        start = past[0].shape[2]
        embedded = self._embeddings[tokens] / self._embedding_scales[tokens]
        embedded += self._positions[start : start + len(tokens)]
        inputs = {"tokens": embedded[None], "rows": np.array(rows, np.int64)}
        inputs |= {f"heard{number}": each for number, each in enumerate(heard)}
        inputs |= {f"past{number}": np.ascontiguousarray(each) for number, each in enumerate(past)}
        logits, *present = self._decoder.run(None, inputs, run)
        return logits[0], present


def _session(model: bytes, folder: Path) -> onnxruntime.InferenceSession:
    options = speech_options(spins=True)
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(folder)
    )
    options.log_severity_level = _FATAL_ONLY  # a stopped pass is logged as an error
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


@contextmanager
def _stopped_unless(wanted: Callable[[], bool]) -> Iterator[onnxruntime.RunOptions]:
    run, done = onnxruntime.RunOptions(), threading.Event()
    run.log_severity_level = _FATAL_ONLY

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            if not wanted():
                run.terminate = True

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield run
    finally:
        done.set()


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))
