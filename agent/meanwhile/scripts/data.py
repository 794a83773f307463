"""Converts a script's values to JSON data, and a step's end to the sandbox's answer."""

import json
from typing import Any, cast, get_args

from pydantic_monty import ExcType, ExternalSettledResult, MontyClassProxy

from meanwhile.core import script_prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.scripts.journal import Ended
from meanwhile.scripts.limits import MAX_DATA_CHARACTERS, ScriptError
from meanwhile.tools.results import MAX_VALUE_CHARACTERS, as_json

_RAISABLE = {
    name for name in get_args(ExcType) if name.endswith("Error") and name.isidentifier()
} - {"MemoryError", "RecursionError", "UnicodeDecodeError", "UnicodeEncodeError"}
_LARGEST_NUMBER = 10**4_000
"""Python refuses to turn much longer ones into text."""


class DataBudget:
    """Limits the total size of a script's arguments and results, which live outside its sandbox."""

    def __init__(self) -> None:
        self._sizes: list[int] = []  # appending is safe from any thread

    def spend(self, value: object) -> bool:
        """False once it is used up."""
        self._sizes.append(len(as_json(value)))
        return not self.is_overdrawn

    @property
    def is_overdrawn(self) -> bool:
        return sum(self._sizes) > MAX_DATA_CHARACTERS

    def check(self) -> None:
        if self.is_overdrawn:
            raise ScriptError(script_prompts.too_much_data(MAX_DATA_CHARACTERS))


def plain(value: object) -> Any:
    """`value` with the script's own objects as dicts. Raises `ScriptError` if it is too large.

    Counted as it is copied: forty lists that each hold the last twice are small only in memory.
    """
    room = MAX_VALUE_CHARACTERS

    def copy(item: object) -> object:
        nonlocal room
        if isinstance(item, int):
            if abs(item) >= _LARGEST_NUMBER:
                raise ScriptError(script_prompts.NUMBER_TOO_LONG)
            room -= item.bit_length() // 4
        room -= 1 + (len(item) if isinstance(item, str | bytes) else 0)
        if room < 0:
            raise ScriptError(script_prompts.value_too_large(MAX_VALUE_CHARACTERS))
        if isinstance(item, MontyClassProxy):
            item = item.attributes
        if isinstance(item, dict):
            return {copy(key): copy(each) for key, each in item.items()}
        for kind in (list, tuple, set, frozenset):
            if isinstance(item, kind):
                return kind(map(copy, item))
        return item

    try:
        return copy(value)
    except (RecursionError, TypeError):
        raise ScriptError(script_prompts.VALUE_NOT_DATA) from None


def arguments_for(spec: ToolSpec, given: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    """As JSON data. Raises `TypeError` for positional arguments that have no place."""
    names = list(spec.parameters.get("properties", {}))
    if len(given) > len(names) or named.keys() & names[: len(given)]:
        raise TypeError(script_prompts.use_keywords(spec.name, names))
    return dict(json.loads(as_json(plain(dict(zip(names, given, strict=False)) | named))))


def answer_from(end: Ended) -> ExternalSettledResult:
    """A tool's built-in exception is raised as itself, and any other as `RuntimeError`."""
    if end.status == "done":
        return {"return_value": end.value}
    if end.status == "cancelled":
        return {
            "exc_type": "PermissionError",
            "message": end.message or script_prompts.STEP_CANCELLED,
        }
    kind, _, rest = end.message.partition(": ")
    if kind in _RAISABLE:
        return {"exc_type": cast(ExcType, kind), "message": rest}
    return {"exc_type": "RuntimeError", "message": end.message}
