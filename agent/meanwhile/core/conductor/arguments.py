"""A call's arguments, from and to the JSON that models use."""

import json
from typing import Any, NoReturn

from meanwhile.core import prompts


def as_json(arguments: object) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def read_arguments(text: str) -> tuple[dict[str, Any], str | None]:
    """The arguments, or none and what is wrong with them."""
    try:
        value = json.loads(text.strip() or "{}", parse_constant=_refuse_constant)
        as_json(value).encode()  # half of a surrogate pair parses, but cannot be sent on
    except (ValueError, RecursionError) as error:
        return {}, prompts.not_json(text, str(error))
    if not isinstance(value, dict):
        return {}, prompts.not_an_object(text)
    return value, None
