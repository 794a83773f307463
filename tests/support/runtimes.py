"""A model that takes no time to run, and llama.cpp back ends that fault as real ones may."""

import subprocess

import gguf
import numpy as np

WIDTH, HEADS = 128, 2
_ILLEGAL_INSTRUCTION = b"\x0f\x0b"


def write_tiny_model(path):
    """One layer of random weights. It writes letters, and is as sure of them as a real model."""
    random = np.random.default_rng(0)
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(16384)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types([2, 3, 3, *[6] * 256, 1])

    def add(name, rows, scale):
        weights = (random.normal(size=(rows, WIDTH)) * scale).astype("f4")
        kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(f"{name}.weight", gguf.quantize(weights, kind), raw_dtype=kind)

    is_letter = np.array([[ord("a") <= n - 3 <= ord("z")] for n in range(len(tokens))])
    add("token_embd", len(tokens), 1)
    add("output", len(tokens), 0.6 * is_letter)
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        add(f"blk.0.{name}", WIDTH, 0.1)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, "f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def with_a_fault(back_end):
    """The library's bytes, changed so that it loads, and dies when it first computes."""
    symbols = subprocess.check_output(["nm", "--dynamic", back_end], text=True).splitlines()
    (start,) = [int(line.split()[0], 16) for line in symbols if line.endswith(" ggml_barrier")]
    code = bytearray(back_end.read_bytes())
    code[start : start + 2] = _ILLEGAL_INSTRUCTION
    return code
