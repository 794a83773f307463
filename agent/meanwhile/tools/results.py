"""Whatever a tool returns or raises, as text of a bounded size."""

import json
import reprlib

from pydantic import ValidationError
from pydantic_core import to_json

from meanwhile.core import prompts
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import mask, masked

MAX_RESULT_CHARACTERS = 4_000
MAX_VALUE_CHARACTERS = 1_000_000
MAX_SHOWN_CHARACTERS = 50_000


def cut(text: str, limit: int = MAX_RESULT_CHARACTERS) -> str:
    """At most `limit` characters, all of which can be encoded: file names may hold surrogates."""
    text = mask(text)  # while each secret is still whole
    if len(text) > limit:
        notice = prompts.text_cut(len(text))
        text = text[: limit - len(notice)] + notice
    return text.encode(errors="replace").decode()


def shown(markdown: str) -> str:
    return cut(markdown, MAX_SHOWN_CHARACTERS)


def visible(lines: list[str]) -> str:
    """Control characters could hide a part of a command from the one who approves it."""
    return "\n".join(
        "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
        for line in lines
    )


def result_text(result: object) -> str:
    if result is None:
        return ""
    return cut(result if isinstance(result, str) else as_json(result))


def result_value(result: object) -> object:
    """The result as JSON data, for a script. Half of it would mislead, so it is never cut."""
    encoded = as_json(
        result.encode(errors="replace").decode() if isinstance(result, str) else result
    )
    if len(encoded) > MAX_VALUE_CHARACTERS:
        raise MeanwhileError(prompts.value_too_large(len(encoded), MAX_VALUE_CHARACTERS))
    return masked(json.loads(encoded))


def describe_faults(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or reprlib.repr(fault['input'])}: {fault['msg']}"
        for fault in error.errors()[:3]
    )


def as_json(value: object) -> str:
    """Never fails: the tool's action has happened, however odd the value that it returned."""
    for bytes_mode in ("utf8", "base64"):
        try:
            encoded = to_json(value, bytes_mode=bytes_mode, inf_nan_mode="null", fallback=_plain)
        except Exception:
            continue
        return encoded.decode()
    return to_json(cut(reprlib.repr(value))).decode()


def error_text(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):  # "errors in a TaskGroup" tells nobody anything
        error = error.exceptions[0]
    if isinstance(error, MeanwhileError):
        return cut(str(error))
    return cut(": ".join(filter(None, [type(error).__name__, str(error)])))


def _plain(value: object) -> object:
    if callable(to_list := getattr(value, "tolist", None)):  # arrays and their scalars
        return to_list()
    kind = type(value)
    prints_itself = kind.__str__ is not object.__str__ or kind.__repr__ is not object.__repr__
    if prints_itself or not hasattr(value, "__dict__"):
        return str(value)
    return {name: each for name, each in vars(value).items() if not name.startswith("_")}
