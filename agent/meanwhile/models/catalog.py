"""The models that Meanwhile knows, best first, and which of them suit this computer."""

import platform
import sys
from dataclasses import dataclass
from typing import Literal

import psutil

Role = Literal["language", "recogniser", "voice", "embedder"]
Conversion = Literal["Q4_0", "Q8_0", "whisper"]
DefaultOn = Literal["fast", "any", "none"]


@dataclass(frozen=True)
class Source:
    """Files in a hub repository. Unless they are converted, the first is the model."""

    repo: str
    files: tuple[str, ...]
    conversion: Conversion | None = None


@dataclass(frozen=True)
class Model:
    name: str
    default_on: DefaultOn
    """The computers on which it may be picked without being asked for."""
    sources: tuple[Source, ...]


def _smollm2(size: str, quantisation: Conversion) -> Source:
    files = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    return Source(f"HuggingFaceTB/SmolLM2-{size}-Instruct", files, quantisation)


def _whisper(size: str) -> Source:
    files = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
    return Source(f"openai/whisper-{size}", files, "whisper")


_QWEN3_4B = Source("Qwen/Qwen3-4B-GGUF", ("Qwen3-4B-Q4_K_M.gguf",))
_QWEN3_1_7B = (
    Source("bartowski/Qwen_Qwen3-1.7B-GGUF", ("Qwen_Qwen3-1.7B-Q4_K_M.gguf",)),
    Source("Qwen/Qwen3-1.7B-GGUF", ("Qwen3-1.7B-Q8_0.gguf",)),
)
_VOICE_FILE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_LJSPEECH = Source("rhasspy/piper-voices", (_VOICE_FILE, f"{_VOICE_FILE}.json"))
_MINILM = Source("Xenova/all-MiniLM-L6-v2", ("onnx/model_quantized.onnx", "tokenizer.json"))

CATALOG: dict[Role, tuple[Model, ...]] = {
    "language": (
        Model("qwen3-4b", "fast", (_QWEN3_4B,)),
        Model("qwen3-1.7b", "any", _QWEN3_1_7B),
        Model("smollm2-1.7b", "any", (_smollm2("1.7B", "Q4_0"),)),
        Model("smollm2-360m", "none", (_smollm2("360M", "Q8_0"),)),
    ),
    "recogniser": (
        Model("whisper-small", "any", (_whisper("small"),)),
        Model("whisper-base", "any", (_whisper("base"),)),
        Model("whisper-tiny", "none", (_whisper("tiny"),)),
    ),
    "voice": (Model("ljspeech", "any", (_LJSPEECH,)),),
    "embedder": (Model("all-minilm-l6-v2", "any", (_MINILM,)),),
}


def defaults(role: Role) -> tuple[Model, ...]:
    """The models to try on this computer, the preferred one first."""
    suitable = ("fast", "any") if is_fast_computer() else ("any",)
    return tuple(model for model in CATALOG[role] if model.default_on in suitable)


def is_fast_computer() -> bool:
    on_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    cores = psutil.cpu_count(logical=False) or 1
    return (on_apple_silicon or cores >= 8) and psutil.virtual_memory().total >= 12e9
