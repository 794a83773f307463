"""JSON as people write it, with comments and trailing commas, and the line of each key."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meanwhile.system.errors import MeanwhileError

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[}}\]])")
_STRUCTURE = re.compile(rf"({_STRING})(\s*+:)?|[{{}}\[\]]")


class ServerError(MeanwhileError):
    """A server cannot be read from its file, started or reached."""


@dataclass(frozen=True)
class Document:
    path: Path
    value: Any
    """Numbers are kept as they were written: they end up in arguments and variables."""
    lines: dict[tuple[str, ...], int]

    def place(self, *keys: str) -> str:
        """The file, and the line of the deepest of these keys that it has."""
        while keys and keys not in self.lines:
            keys = keys[:-1]
        return f"{self.path}, line {self.lines.get(keys, 1)}"


def parse(path: Path, text: str) -> Document:
    plain = _TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text))
    try:
        value = json.loads(plain, parse_int=str, parse_float=str, parse_constant=str)
        json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise ServerError(f"{path}, line {error.lineno}: {_explain(error)}") from error
    except (RecursionError, UnicodeError) as error:
        raise ServerError(f"{path}: this is not valid JSON.") from error
    return Document(path, value, _lines_of_keys(path, plain))


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


def _explain(error: json.JSONDecodeError) -> str:
    if "escape" in error.msg:
        return r"a backslash must be doubled in JSON, as in C:\\Users."
    if error.doc[error.pos : error.pos + 1] in {"'", "\u201c", "\u201d", "\u201e", "\u2018"}:
        return 'JSON needs straight double quotes (").'
    return f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."


def _lines_of_keys(path: Path, text: str) -> dict[tuple[str, ...], int]:
    """Refuses a key that stands twice, as JSON would silently drop the first."""
    lines: dict[tuple[str, ...], int] = {}
    keys: list[str] = []
    line, position = 1, 0
    for token in _STRUCTURE.finditer(text):
        line, position = line + text.count("\n", position, token.start()), token.start()
        if token[0] in "{[":
            if keys and keys[-1].startswith("\0"):  # each item of a list is a place of its own
                keys[-1] = f"\0{position}"
            keys.append("\0")
        elif token[0] in "}]":
            keys.pop()
        elif token[2]:
            keys[-1] = json.loads(token[1])
            if (here := tuple(keys)) in lines:
                raise ServerError(
                    f"{path}, line {line}: {token[1]} is already on line {lines[here]}. "
                    "Rename or remove one."
                )
            lines[here] = line
    return lines
