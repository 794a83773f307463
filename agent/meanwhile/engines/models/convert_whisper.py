"""Whisper's published weights to an 8-bit CTranslate2 model, with no PyTorch."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from meanwhile.engines.models.progress import Progress
from meanwhile.engines.models.weights import Weights


def convert(files: Mapping[str, Path], folder: Path, progress: Progress) -> None:
    config = json.loads(files["config.json"].read_bytes())
    generation = json.loads(files["generation_config.json"].read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill(spec, Weights([files["model.safetensors"]], progress))
    tokenizer = Tokenizer.from_file(str(files["tokenizer.json"]))
    spec.register_vocabulary([tokenizer.id_to_token(i) for i in range(config["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    shutil.copyfile(files["tokenizer.json"], folder / "tokenizer.json")


def _fill(spec: Any, weights: Weights) -> None:
    for side in ("encoder", "decoder"):
        stack = getattr(spec, side)
        stack.position_encodings.encodings = weights.read(f"model.{side}.embed_positions.weight")
        _norm(stack.layer_norm, weights, f"model.{side}.layer_norm")
        for index, layer in enumerate(stack.layer):
            prefix = f"model.{side}.layers.{index}"
            _attention(layer.self_attention, weights, f"{prefix}.self_attn", "q k v", "out")
            if side == "decoder":
                _attention(layer.attention, weights, f"{prefix}.encoder_attn", "q", "k v", "out")
            _linear(layer.ffn.linear_0, weights, f"{prefix}.fc1")
            _linear(layer.ffn.linear_1, weights, f"{prefix}.fc2")
            _norm(layer.ffn.layer_norm, weights, f"{prefix}.final_layer_norm")
    _linear(spec.encoder.conv1, weights, "model.encoder.conv1")
    _linear(spec.encoder.conv2, weights, "model.encoder.conv2")
    embeddings, projection = spec.decoder.embeddings, spec.decoder.projection
    _quantise(embeddings, weights, "model.decoder.embed_tokens")
    projection.weight, projection.weight_scale = embeddings.weight, embeddings.weight_scale


def _attention(spec: Any, weights: Weights, prefix: str, *fused: str) -> None:
    for linear, parts in zip(spec.linear, fused, strict=True):
        _linear(linear, weights, *(f"{prefix}.{part}_proj" for part in parts.split()))
    _norm(spec.layer_norm, weights, f"{prefix}_layer_norm")


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights.read(f"{name}.weight"), weights.read(f"{name}.bias")


def _linear(spec: Any, weights: Weights, *names: str) -> None:
    _quantise(spec, weights, *names)
    spec.bias = np.concatenate(
        [
            weights.read(f"{name}.bias")
            if f"{name}.bias" in weights.shapes
            else np.zeros(weights.shapes[f"{name}.weight"][0], np.float32)
            for name in names
        ]
    )


def _quantise(spec: Any, weights: Weights, *names: str) -> None:
    """As CTranslate2's own int8 step, which would need every float32 weight in memory at once."""
    values, scales = [], []
    for name in names:
        for rows in weights.slices(f"{name}.weight"):
            flat = rows.reshape(len(rows), -1)
            peak = np.abs(flat).max(axis=1)
            scale = 127 / np.where(peak == 0, np.float32(127), peak)
            values.append(np.rint(flat * scale[:, None]).astype(np.int8).reshape(rows.shape))
            scales.append(scale)
    spec.weight, spec.weight_scale = np.concatenate(values), np.concatenate(scales)
