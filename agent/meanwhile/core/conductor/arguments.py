"""A call's arguments, from and to the JSON that models use."""

import json
from typing import Any, NoReturn

from meanwhile.core import prompts

MAX_DEPTH = 32


def as_json(arguments: object) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def read_arguments(text: str) -> tuple[dict[str, Any], str | None]:
    """The arguments, or none and what is wrong with them."""
    try:
        value = json.loads(text.strip() or "{}", parse_constant=_refuse_constant)
        if _is_too_deep(value):
            return {}, prompts.nested_too_deeply(MAX_DEPTH)
        as_json(value).encode()  # half of a surrogate pair parses, but cannot be sent on
    except RecursionError:
        return {}, prompts.nested_too_deeply(MAX_DEPTH)
    except ValueError as error:
        return {}, prompts.not_json(text, str(error))
    if not isinstance(value, dict):
        return {}, prompts.not_an_object(text)
    return value, None


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        holders = [each for each in level if isinstance(each, dict | list)]
        level = [part for h in holders for part in (h.values() if isinstance(h, dict) else h)]
    return any(isinstance(each, dict | list) for each in level)
