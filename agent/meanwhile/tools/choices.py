"""`Choices`: a parameter whose values a function gives."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from meanwhile.core.question import the_same
from meanwhile.system.masking import mask_log_record
from meanwhile.system.threads import in_thread
from meanwhile.tools.source import LiveValues

log = logging.getLogger(__name__)
log.addFilter(mask_log_record)

CHECK_PATIENCE = 1.0
"""Seconds that a call waits for the values. After that, its arguments pass unchecked."""
MOST_NAMED = 20


class Choices:
    """In `Annotated[str, Choices(function)]`, gives the parameter's values when they are needed.

    The function, async or plain, takes no arguments and returns texts.
    """

    def __init__(self, function: Callable[[], Iterable[str] | Awaitable[Iterable[str]]]) -> None:
        if not callable(function):
            raise TypeError("Choices takes a function, without (). For a fixed list, use Literal.")
        self._function = function
        self._reading: asyncio.Task[list[str] | None] | None = None
        self._has_failed = False

    async def read(self) -> list[str] | None:
        """None if the function fails. While it runs, other readers share that run."""
        reading = self._reading
        if not reading or reading.done() or reading.get_loop() is not asyncio.get_running_loop():
            reading = self._reading = asyncio.create_task(self._read())
        return await asyncio.shield(reading)

    async def _read(self) -> list[str] | None:
        try:
            given = await in_thread(self._function)
            given = await given if inspect.isawaitable(given) else given
            values = await in_thread(_texts, given)
        except (Exception, SystemExit) as error:
            if not self._has_failed:
                log.warning("The choices from %r failed", self._function, exc_info=error)
            self._has_failed = True
            return None
        self._has_failed = False
        return values


async def read_all(live: Mapping[str, Choices], patience: float | None = None) -> LiveValues:
    """Leaves out each parameter whose function fails or takes too long."""
    readings = {name: asyncio.create_task(choices.read()) for name, choices in live.items()}
    try:
        done, _ = await asyncio.wait(readings.values(), timeout=patience)
    finally:
        for reading in readings.values():
            reading.cancel()
    read = {name: reading.result() for name, reading in readings.items() if reading in done}
    return {name: values for name, values in read.items() if values is not None}


def spelt_as(given: Any, values: list[str]) -> Any:
    """An argument in the spelling of the value that it names. Raises `ValueError` if none."""
    if isinstance(given, list):
        return [spelt_as(each, values) for each in given]
    if (value := the_same(str(given), values)) is None:
        named = ", ".join(values[:MOST_NAMED]) + ", …" * (len(values) > MOST_NAMED)
        raise ValueError(f"It must be one of: {named}" if values else "There is nothing to choose")
    return value


def _texts(given: Iterable[str]) -> list[str]:
    values = [] if isinstance(given, str) else list(given)
    if isinstance(given, str) or not all(isinstance(each, str) for each in values):
        raise TypeError("A function for Choices must return a list of texts.")
    return list(dict.fromkeys(each for each in values if each.strip()))
