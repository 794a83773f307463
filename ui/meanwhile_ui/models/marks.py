"""How a status is told: by words and a shape, with colour only as an extra."""

from typing import Literal, NamedTuple

Tone = Literal["plain", "quiet", "accent", "good", "warning", "bad"]


class Mark(NamedTuple):
    words: str
    icon: str
    tone: Tone
