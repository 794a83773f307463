"""Which tools a model with its own tool format is shown in full. None is ever hidden."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from meanwhile.core.tool_spec import ToolSpec

NEAREST = 6


class Offer:
    """Beyond `most` tools, the rest are only named. A call to one gets it shown in full."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._wanted: list[str] = []

    def want(self, closeness: Mapping[str, float], called: Sequence[str]) -> None:
        nearest = sorted(closeness, key=closeness.__getitem__)[-NEAREST:]
        self._wanted = list(dict.fromkeys([*called, *nearest, *self._wanted]))[: self._most]

    def of(self, tools: Sequence[ToolSpec]) -> tuple[ToolSpec, ...]:
        """It changes only when it must, as each change costs the model its cache."""
        shown = list(dict.fromkeys([*self._wanted, *(tool.name for tool in tools)]))[: self._most]
        return tuple(
            tool
            if tool.name in shown
            else replace(tool, description="", parameters={"type": "object", "properties": {}})
            for tool in tools
        )
