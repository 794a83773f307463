"""Our Whisper beside CTranslate2's, on a small model with random weights."""

import json
import threading
import time
from unittest.mock import patch

import numpy as np
import pytest
from tokenizers import Tokenizer, models

from meanwhile.engines.local.whisper.on_cpu import CpuWhisper
from meanwhile.engines.local.whisper.on_cuda import CudaWhisper
from meanwhile.engines.models import convert_whisper
from meanwhile.engines.models.progress import Progress
from tests.agent.engines.models.test_conversion import as_bfloat16_safetensors

WIDTH, BANDS, END = 64, 80, 40
SPECIAL = ("endoftext", "startoftranscript", "en", "transcribe", "startofprev", "nospeech")
VOCABULARY = [*map(str, range(END)), *(f"<|{name}|>" for name in (*SPECIAL, "notimestamps"))]
PROMPT = [END + 4, 7, 8, END + 1, END + 2, END + 3, END + 6]


def shapes():
    yield "encoder.conv1", (WIDTH, BANDS, 3)
    yield "encoder.conv2", (WIDTH, WIDTH, 3)
    yield "decoder.embed_tokens", (len(VOCABULARY), WIDTH)
    for side, attentions in {"encoder": ["self"], "decoder": ["self", "encoder"]}.items():
        yield f"{side}.embed_positions", (448, WIDTH)
        yield f"{side}.layer_norm", (WIDTH,)
        for layer in (f"{side}.layers.0", f"{side}.layers.1"):
            yield f"{layer}.final_layer_norm", (WIDTH,)
            yield f"{layer}.fc1", (2 * WIDTH, WIDTH)
            yield f"{layer}.fc2", (WIDTH, 2 * WIDTH)
            for kind in attentions:
                yield f"{layer}.{kind}_attn_layer_norm", (WIDTH,)
                for part in ("q", "k", "v", "out"):
                    yield f"{layer}.{kind}_attn.{part}_proj", (WIDTH, WIDTH)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("whisper")
    random, tensors = np.random.default_rng(0), {}
    for name, shape in shapes():
        mean = 1 if name.endswith("norm") else 0
        weight = mean + 0.07 * random.standard_t(3, shape)  # real ones have outliers too
        tensors[f"model.{name}.weight"] = weight.astype("f4")
        tensors[f"model.{name}.bias"] = random.normal(0, 0.05, shape[0]).astype("f4")
    (source / "model.safetensors").write_bytes(as_bfloat16_safetensors(tensors))
    sides = ("encoder", "decoder")
    config = {f"{side}_{part}": 2 for side in sides for part in ("layers", "attention_heads")}
    generation = {
        "suppress_tokens": [3, *range(END, len(VOCABULARY))],
        "begin_suppress_tokens": [END],
        "lang_to_id": {"en": END + 2},
        "alignment_heads": [],
    }
    (source / "config.json").write_text(json.dumps(config | {"vocab_size": len(VOCABULARY)}))
    (source / "generation_config.json").write_text(json.dumps(generation))
    words = models.WordLevel({word: number for number, word in enumerate(VOCABULARY)}, "0")
    Tokenizer(words).save(str(source / "tokenizer.json"))
    progress = Progress("recogniser", "", None, lambda _: None, threading.Event())
    convert_whisper.convert({path.name: path for path in source.iterdir()}, folder, progress)
    return folder


def ours(folder):
    return CpuWhisper(folder, {word: number for number, word in enumerate(VOCABULARY)})


def decode(whisper, seed, most_tokens=8):
    features = np.random.default_rng(seed).normal(size=(BANDS, 20)).astype("f4")
    return whisper.decode(features, PROMPT, most_tokens, lambda: True)


def test_it_hears_what_ctranslate2_hears(folder):
    whisper, reference = ours(folder), CudaWhisper(folder, "cpu")
    pairs = [(decode(whisper, seed), decode(reference, seed)) for seed in range(20)]
    assert len({tuple(mine.tokens) for mine, _ in pairs}) > 5
    # Rounding tips a close choice now and then.
    assert sum(mine.tokens == theirs.tokens for mine, theirs in pairs) >= 15
    for mine, theirs in pairs:
        assert mine.no_speech_probability == pytest.approx(theirs.no_speech_probability, rel=0.2)


def test_a_draft_never_changes_the_result(folder):
    whisper = ours(folder)
    for seed, earlier, most in [(1, 1, 3), (1, 1, 20), *((n, n + 1, 8) for n in range(8))]:
        decode(whisper, earlier, most)
        drafted, fresh = decode(whisper, seed), decode(ours(folder), seed)
        assert drafted.tokens == fresh.tokens
        assert drafted.score == pytest.approx(fresh.score, abs=0.02)


def test_a_pass_stops_when_it_is_no_longer_wanted(folder):
    whisper, encoded = ours(folder), threading.Event()

    def slow_write(heard, prompt, most, run):
        encoded.set()
        while not run.terminate:
            time.sleep(0.001)
        return CpuWhisper._write(whisper, heard, prompt, most, run)

    with patch.object(whisper, "_write", slow_write):
        features = np.ones((BANDS, 20), "f4")
        assert whisper.decode(features, PROMPT, 8, lambda: not encoded.is_set()) is None
    assert decode(whisper, 0).tokens == decode(ours(folder), 0).tokens
