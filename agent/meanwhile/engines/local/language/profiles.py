"""How one built-in language model differs from another."""

from dataclasses import dataclass
from pathlib import Path

SMALL_BYTES = 1_100_000_000
"""A model in a smaller file has under 2 billion parameters, or has lost much to rounding."""


@dataclass(frozen=True)
class Profile:
    """A model's template, room and thresholds."""

    template: str | None = None
    """Holds `{system}` and `{user}`, and ends where the reply begins. A model that has one is
    guided through a transcript; any other gets the tool format that it was trained on."""
    context_tokens: int = 12_288
    small_keys: bool = False
    """Whether it is known to do well with 8-bit keys, which make the context a quarter smaller."""
    tool_characters: int = 9000
    """The room for a guided model's list of tools."""
    sure_from: float = 0.65
    """The odds from which a guided model's call is sure."""
    unsure_from: float = 0.3
    """Below these odds a call is doubtful."""
    is_ever_sure: bool = True
    """False for a model whose odds are as high when it is wrong, so that each change is asked."""


_CHATML = (
    "<|im_start|>system\n{system}<|im_end|>\n"
    "<|im_start|>user\n{user}<|im_end|>\n"
    "<|im_start|>assistant\n"
)
# SmolLM3's own template has today's date, which would spoil the saved opening each day.
SMOLLM3 = Profile(
    _CHATML.replace(
        "{system}", "## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n{system}"
    )
    + "<think>\n\n</think>\n",
    context_tokens=5120,
    small_keys=True,
)
SMOLLM2 = Profile(_CHATML, context_tokens=4096, tool_characters=5000, is_ever_sure=False)


def profile_of(model: Path) -> Profile:
    for family, profile in (("smollm3", SMOLLM3), ("smollm2", SMOLLM2)):
        if family in model.name.lower():
            return profile
    return Profile(is_ever_sure=model.is_file() and model.stat().st_size >= SMALL_BYTES)
