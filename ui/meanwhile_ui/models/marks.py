from typing import Literal, NamedTuple

Tone = Literal["plain", "quiet", "accent", "good", "warning", "bad"]


class Mark(NamedTuple):
    """How a status is told: by words and a shape, with colour only as an extra."""

    words: str
    icon: str
    tone: Tone
