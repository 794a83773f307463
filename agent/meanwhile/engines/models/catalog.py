"""The models that Meanwhile knows, best first, and which of them suit this computer."""

import platform
import sys
from dataclasses import dataclass
from typing import Literal

import psutil

from meanwhile.engines.models import voices

Role = Literal["language", "recogniser", "voice", "embedder"]
Conversion = Literal["Q4_0", "Q8_0", "whisper"]
DefaultOn = Literal["fast", "roomy", "ordinary", "any", "installed", "none"]
"""An "installed" model is never fetched unasked, but stays the default of those who have it."""


@dataclass(frozen=True)
class Source:
    """Files in a hub repository. Unless they are converted, the first is the model."""

    repo: str
    files: tuple[str, ...]
    conversion: Conversion | None = None
    needs_check: bool = False
    """It was never run with Meanwhile, so it must pass a check to become the default."""


@dataclass(frozen=True)
class Model:
    """A name that users can choose, and where its files are."""

    name: str
    default_on: DefaultOn
    """The computers on which it may be picked without being asked for."""
    sources: tuple[Source, ...]
    other_names: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.other_names)


def _smollm2(size: str, quantisation: Conversion) -> Source:
    files = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    return Source(f"HuggingFaceTB/SmolLM2-{size}-Instruct", files, quantisation)


def _whisper(size: str) -> Source:
    files = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
    return Source(f"openai/whisper-{size}", files, "whisper")


def _piper(voice: str) -> Model:
    file, is_default = voices.hub_file(voice), voice == voices.BY_CODE["en"].voices[0]
    source = Source("rhasspy/piper-voices", (file, f"{file}.json"))
    return Model(voices.short_name(voice), "any" if is_default else "none", (source,))


def _kokoro() -> Model:
    speakers = (f"voices/{speaker}.bin" for speaker in voices.KOKORO_SPEAKERS.values())
    files = ("onnx/model.onnx", "tokenizer.json", *speakers)
    name, *others = voices.KOKORO_SPEAKERS
    source = Source("onnx-community/Kokoro-82M-v1.0-ONNX", files)
    return Model(name, "none", (source,), tuple(others))


def _untried(repo: str, file: str) -> Source:
    return Source(repo, (file,), needs_check=True)


_QWEN3_5 = _untried("unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf")
_QWEN3_2507 = _untried("unsloth/Qwen3-4B-Instruct-2507-GGUF", "Qwen3-4B-Instruct-2507-Q4_K_M.gguf")
_SMOLLM3 = (
    _untried("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"),  # a third of the download
    Source(
        "HuggingFaceTB/SmolLM3-3B",
        (
            *("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"),
            *(f"model-0000{shard}-of-00002.safetensors" for shard in (1, 2)),
        ),
        "Q4_0",
    ),
)
_QWEN3_4B = Source("Qwen/Qwen3-4B-GGUF", ("Qwen3-4B-Q4_K_M.gguf",))
_QWEN3_1_7B = (
    Source("bartowski/Qwen_Qwen3-1.7B-GGUF", ("Qwen_Qwen3-1.7B-Q4_K_M.gguf",)),
    Source("Qwen/Qwen3-1.7B-GGUF", ("Qwen3-1.7B-Q8_0.gguf",)),
)
_MINILM = Source("Xenova/all-MiniLM-L6-v2", ("onnx/model_quantized.onnx", "tokenizer.json"))

CATALOG: dict[Role, tuple[Model, ...]] = {
    "language": (
        Model("qwen3.5-4b", "fast", (_QWEN3_5,)),
        Model("qwen3-4b-2507", "fast", (_QWEN3_2507,)),
        Model("smollm3-3b", "roomy", _SMOLLM3),
        Model("qwen3-4b", "installed", (_QWEN3_4B,)),
        Model("qwen3-1.7b", "installed", _QWEN3_1_7B),
        Model("smollm2-1.7b", "any", (_smollm2("1.7B", "Q4_0"),)),
        Model("smollm2-360m", "none", (_smollm2("360M", "Q8_0"),)),
    ),
    "recogniser": (
        Model("whisper-small", "ordinary", (_whisper("small"),)),
        Model("whisper-base", "any", (_whisper("base"),)),
        Model("whisper-tiny", "none", (_whisper("tiny"),)),
    ),
    "voice": (
        *(_piper(voice) for each in voices.BY_CODE.values() for voice in each.voices),
        _kokoro(),
    ),
    "embedder": (Model("all-minilm-l6-v2", "any", (_MINILM,)),),
}


def defaults(role: Role) -> tuple[Model, ...]:
    """The models to try on this computer, the preferred one first."""
    suits = {"fast": is_fast_computer(), "ordinary": not is_small_computer(), "any": True}
    suits |= {"roomy": suits["ordinary"] and has_room_for_3b(), "installed": True}
    return tuple(model for model in CATALOG[role] if suits.get(model.default_on))


def is_small_computer() -> bool:
    """One of 4 GB reports a little over or under 4e9 bytes."""
    return (psutil.cpu_count() or 1) < 2 or psutil.virtual_memory().total < 4.5e9


def has_room_for_3b() -> bool:
    """With such a model the whole assistant takes nearly 4 GB, and the desktop needs the rest."""
    return psutil.virtual_memory().total >= 5.5e9


def has_room_for_kokoro() -> bool:
    return psutil.virtual_memory().total >= 7.5e9


def is_fast_computer() -> bool:
    on_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    cores = psutil.cpu_count(logical=False) or 1
    return (on_apple_silicon or cores >= 8) and psutil.virtual_memory().total >= 12e9
