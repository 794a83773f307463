"""A tool as the conductor and the engines see it: a description with no code."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema of type object, with no `$ref` and no injected parameter."""
    result_instruction: str | None = None
    is_long_running: bool = False
    holding_instruction: str | None = None
    timeout: float | None = None
