"""Conversion of a toy model. The real ones are converted and run by the tests marked `models`."""

import json
import threading

import gguf
import numpy as np
import pytest

from meanwhile.engines.models import store
from meanwhile.engines.models.progress import SetupCancelledError
from meanwhile.system.errors import MeanwhileError

REPO = "HuggingFaceTB/SmolLM2-360M-Instruct"
CONFIG = {
    "model_type": "llama",
    "max_position_embeddings": 64,
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "intermediate_size": 32,
    "num_attention_heads": 8,
    "num_key_value_heads": 8,
    "rope_theta": 1e4,
    "rms_norm_eps": 1e-5,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
TOKENIZER = {
    "model": {"vocab": {"b": 1, "a": 0}, "merges": ["a b"]},
    "added_tokens": [{"id": 0, "content": "a", "special": True}],
}
ROWS = np.arange(32, dtype="<f4").repeat(32).reshape(32, 32)
TENSORS = {
    "model.norm.weight": ROWS[1],
    "model.layers.0.self_attn.q_proj.weight": ROWS,
    "model.layers.0.self_attn.v_proj.weight": ROWS,
}


def as_bfloat16_safetensors(tensors):
    header, data = {}, b""
    for name, values in tensors.items():
        stored = (values.view("<u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += stored
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


@pytest.fixture(autouse=True)
def _publish(hub):
    hub.add(REPO, "config.json", json.dumps(CONFIG).encode())
    hub.add(REPO, "tokenizer.json", json.dumps(TOKENIZER).encode())
    hub.add(REPO, "tokenizer_config.json", b'{"chat_template": "{{ messages }}"}')
    hub.add(REPO, "model.safetensors", as_bfloat16_safetensors(TENSORS))


def obtain():
    return store.obtain("language", "smollm2-360m", lambda update: None, threading.Event())


def test_weights_keep_their_values_in_llama_cpps_layout_and_the_source_is_dropped():
    tensors = {
        tensor.name: gguf.quants.dequantize(tensor.data, tensor.tensor_type)
        for tensor in gguf.GGUFReader(obtain().path).tensors
    }
    assert tensors["output_norm.weight"].tolist() == [1] * 32
    assert tensors["blk.0.attn_v.weight"] == pytest.approx(ROWS, abs=0.05)
    assert tensors["blk.0.attn_q.weight"][:8, 0].round().tolist() == [0, 2, 1, 3, 4, 6, 5, 7]
    assert not list(store.cache_folder().rglob("*safetensors*"))


def test_a_cancelled_conversion_installs_nothing_and_needs_no_second_download(hub):
    cancelled = threading.Event()

    def report(update):
        if update.stage == "converting":
            cancelled.set()

    with pytest.raises(SetupCancelledError):
        store.obtain("language", "smollm2-360m", report, cancelled)
    assert store.locate("language", "smollm2-360m") is None
    hub.starts.clear()
    assert obtain().path.is_file()
    assert hub.starts == []


def test_files_that_cannot_be_converted_are_explained_and_fetched_anew(hub):
    good = dict(hub.files)
    hub.add(REPO, "config.json", b"{}")
    with pytest.raises(MeanwhileError, match="could not be converted"):
        obtain()
    hub.files = good
    assert obtain().path.is_file()
