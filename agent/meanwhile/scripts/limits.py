"""What a script may use, and the error that ends one."""

import math
from dataclasses import dataclass, fields

from meanwhile.system.errors import MeanwhileError

MAX_CODE_CHARACTERS = 50_000
MAX_CLOCK_READINGS = 10_000
MAX_DATA_CHARACTERS = 16_000_000


class ScriptError(MeanwhileError):
    """A script could not be written, loaded or run to its end."""


@dataclass(frozen=True)
class ScriptLimits:
    """What a script may use in all, however often it pauses."""

    seconds: float = 5
    """Of the script's own computing. Tools and waits do not count."""
    megabytes: float = 64
    calls: int = 1_000

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, int | float) or not 0 < value < math.inf:
                raise ValueError(f"{field.name} must be a number above 0, not {value!r}.")
