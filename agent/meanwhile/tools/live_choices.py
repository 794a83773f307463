"""Keeps the latest values of every parameter that has `Choices`, and puts them into the specs."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.masking import masked
from meanwhile.tools.source import LiveValues, Offer

MOST_OFFERED = 100
"""More would crowd a model's prompt. Such a parameter is offered as text, and checked when run."""
QUICK = 0.2
"""Seconds. An answer waits this long for values, unless they took longer the last time."""


class LiveChoices:
    """Reads values in the background. A spec changes only when its set of values has."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._values: dict[str, LiveValues] = {}
        self._readings: dict[str, asyncio.Task[None]] = {}
        self._outdated: dict[str, Offer] = {}
        """Tools whose values may have changed since their reading began."""
        self._slow: set[str] = set()

    def filled(self, spec: ToolSpec) -> ToolSpec:
        fields = dict(spec.parameters.get("properties", {})) if spec.live else {}
        for name, values in self._values.get(spec.name, {}).items():
            if name in spec.live and 0 < len(values) <= MOST_OFFERED:
                fields[name] = _with_values(fields[name], values)
        return (
            replace(spec, parameters=spec.parameters | {"properties": fields}) if fields else spec
        )

    @property
    def words(self) -> list[str]:
        """All values, the first of each parameter first, as a recogniser takes only so many."""
        lists = [values for tool in self._values.values() for values in tool.values()]
        return list(dict.fromkeys(filter(None, chain(*zip_longest(*lists)))))

    @property
    def quick_readings(self) -> list[asyncio.Task[None]]:
        return [reading for name, reading in self._readings.items() if name not in self._slow]

    def refresh(self, offers: Iterable[Offer]) -> None:
        live = {offer.spec.name: offer for offer in offers if offer.spec.live}
        self._values = {name: values for name, values in self._values.items() if name in live}
        self._outdated = live
        for name in live.keys() - self._readings.keys():
            self._readings[name] = asyncio.create_task(self._read(name))

    async def close(self) -> None:
        self._outdated = {}
        for reading in self._readings.values():
            reading.cancel()
        await asyncio.gather(*self._readings.values(), return_exceptions=True)

    async def _read(self, name: str) -> None:
        late = asyncio.get_running_loop().call_later(QUICK, self._slow.add, name)
        try:
            while (offer := self._outdated.pop(name, None)) and offer.read_choices:
                began = time.monotonic()
                read = masked(await offer.read_choices())
                if time.monotonic() - began < QUICK:
                    self._slow.discard(name)
                known = self._values.setdefault(name, {})
                if news := {k: v for k, v in read.items() if set(v) != set(known.get(k, ()))}:
                    known.update(news)
                    self._changed()
        finally:
            late.cancel()
            del self._readings[name]


def _with_values(schema: dict[str, Any], values: list[str]) -> dict[str, Any]:
    if "anyOf" in schema:
        return schema | {"anyOf": [_with_values(each, values) for each in schema["anyOf"]]}
    if schema.get("type") == "array":
        return schema | {"items": _with_values(schema.get("items", {}), values)}
    return schema | {"enum": values} if schema.get("type") == "string" else schema
