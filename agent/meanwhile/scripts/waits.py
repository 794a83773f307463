"""`wait` and `wait_until`. They follow the wall clock, so they survive a restart and sleep."""

import asyncio
import re
import time
from datetime import datetime, timedelta

from meanwhile.core import script_prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.scripts.journal import Began

GLANCE = 1.0
"""The event loop's own clock may stand still while the computer sleeps."""

_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600}
_LONGEST = 10 * 366 * 86_400
_TIME_OF_DAY = re.compile(r"(\d\d?)(?::(\d\d))?(?::(\d\d))? ?([ap]m)?")

WAITS = (
    ToolSpec(
        "wait",
        script_prompts.WAIT,
        {"properties": {unit: {"type": "number", "default": 0} for unit in _UNITS}},
        returns={"type": "null"},
    ),
    ToolSpec(
        "wait_until",
        script_prompts.WAIT_UNTIL,
        {"properties": {"time": {"type": "string"}}, "required": ["time"]},
        returns={"type": "null"},
    ),
)


def deadline_of(wait: Began) -> float:
    """In Unix seconds. Raises `ValueError` for arguments that name no time."""
    given = wait.arguments
    if wait.name == "wait_until":
        try:
            (when,) = given.values()
            return _moment(str(when).strip(), datetime.fromtimestamp(wait.at)).timestamp()
        except (ValueError, OverflowError, OSError):
            raise ValueError(script_prompts.bad_time(given)) from None
    if given and all(unit in _UNITS and type(n) in (int, float) for unit, n in given.items()):
        seconds = sum(_UNITS[unit] * n for unit, n in given.items())
        if seconds <= _LONGEST:
            return float(wait.at + max(seconds, 0))
    raise ValueError(script_prompts.bad_wait(given))


async def sleep_until(deadline: float) -> None:
    while (left := deadline - time.time()) > 0:  # noqa: ASYNC110
        await asyncio.sleep(min(left, GLANCE))


def _moment(text: str, now: datetime) -> datetime:
    found = _TIME_OF_DAY.fullmatch(text.lower())
    if not found:
        return datetime.fromisoformat(text)
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4] == "pm")
    today = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
    return today if today > now else today + timedelta(days=1)
