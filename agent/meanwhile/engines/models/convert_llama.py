"""SmolLM's published weights to GGUF, with one tensor in memory at a time and no PyTorch."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quantisation

from meanwhile.engines.models.progress import Progress
from meanwhile.engines.models.weights import Weights


def convert(files: Mapping[str, Path], target: Path, quantisation: str, progress: Progress) -> None:
    config, tokenizer, tokenizer_config = (
        json.loads(files[f"{name}.json"].read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    weights = Weights([files[name] for name in files if name.endswith(".safetensors")], progress)
    kinds = {
        name: _kind(name, shape, Quantisation[quantisation])
        for name, shape in weights.shapes.items()
    }
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, config["model_type"])
    _add_architecture(writer, config)
    _add_tokenizer(writer, config, tokenizer)
    template = files.get("chat_template.jinja")
    writer.add_chat_template(
        template.read_text(encoding="utf-8") if template else tokenizer_config["chat_template"]
    )
    for name, kind in kinds.items():
        shape = gguf.quant_shape_to_byte_shape(weights.shapes[name], kind)
        gguf_name = names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor_info(gguf_name, shape, np.dtype(np.uint8), math.prod(shape), kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
    finally:
        writer.close()
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with target.open("ab") as output:
        for name, kind in kinds.items():
            writer.write_padding(output, output.tell())
            is_rotary = name.endswith(("q_proj.weight", "k_proj.weight"))
            for rows in weights.slices(name, head_size if is_rotary else None):
                if is_rotary:  # llama.cpp wants the two halves of each head interleaved
                    rows = rows.reshape(2, head_size // 2, -1).swapaxes(0, 1).reshape(rows.shape)
                output.write(gguf.quants.quantize(rows, kind).tobytes())
        writer.write_padding(output, output.tell())


def _kind(name: str, shape: tuple[int, ...], wanted: Quantisation) -> Quantisation:
    if len(shape) == 1:
        return Quantisation.F32
    return Quantisation.Q8_0 if "embed" in name else wanted


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    vocabulary |= {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    kinds = {
        token["id"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe" if config["model_type"] == "smollm3" else "smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([kinds.get(i, gguf.TokenType.NORMAL) for i in range(len(vocabulary))])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
