"""JSON as people write it, with comments and trailing commas, and the line of each key."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meanwhile.system.errors import MeanwhileError

# A comment, a string or bare word with the colon that makes it a key, or a bracket.
_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|("(?:[^"\\]|\\.)*+"|[\w$]++)(\s*+:)?|[{}\[\]']""", re.DOTALL
)
_QUOTES = 'JSON needs straight double quotes (").'
_BACKSLASH = r"a backslash must be doubled in JSON, as in C:\\Users."


class ServerError(MeanwhileError):
    """A server cannot be read from its file, started or reached."""


@dataclass(frozen=True)
class Document:
    """A parsed JSON file that can say on which line a key stands."""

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
    try:
        try:
            value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        except json.JSONDecodeError:
            value = _parse_json5(path, text)  # too slow for large files, which are plain JSON
        json.dumps(value, ensure_ascii=False).encode()
    except (RecursionError, UnicodeError) as error:
        raise ServerError(f"{path}: this is not valid JSON.") from error
    return Document(path, value, _lines_of_keys(path, text))


def _parse_json5(path: Path, text: str) -> Any:
    import json5

    def written(number: str, base: int = 10) -> str:
        return number

    value, fault, at = json5.parse(
        text, parse_int=written, parse_float=written, parse_constant=written
    )
    if fault:
        cause = f"this is not valid JSON ({fault.partition(' ')[2]})."
        if re.search("[\u201c\u201d\u201e\u2018]", text[max(at - 1, 0) : at + 1]):
            cause = _QUOTES
        elif "\\" in text[max(at - 2, 0) : at]:
            cause = _BACKSLASH
        line = text.count("\n", 0, at) + 1
        raise ServerError(f"{path}, line {line}: {cause}")
    return json.loads(json.dumps(value))  # joins escaped surrogate pairs, as json5 does not


def _lines_of_keys(path: Path, text: str) -> dict[tuple[str, ...], int]:
    """Also refuses what json5 would silently drop: a repeated key, or a path's backslashes."""
    lines: dict[tuple[str, ...], int] = {}
    keys: list[str] = []
    line, position = 1, 0
    for token in _TOKEN.finditer(text):
        line, position = line + text.count("\n", position, token.start()), token.start()
        try:
            word = json.loads(token[1]) if token[0][0] == '"' else token[1]
        except ValueError:
            raise ServerError(f"{path}, line {line}: {_BACKSLASH}") from None
        if token[0] == "'":
            raise ServerError(f"{path}, line {line}: {_QUOTES}")
        if token[0] in "{[":
            if keys and keys[-1].startswith("\0"):  # each item of a list is a place of its own
                keys[-1] = f"\0{position}"
            keys.append("\0")
        elif token[0] in "}]":
            keys.pop()
        elif token[2]:
            keys[-1] = word
            if (here := tuple(keys)) in lines:
                raise ServerError(
                    f"{path}, line {line}: {token[1]} is already on line {lines[here]}. "
                    "Rename or remove one."
                )
            lines[here] = line
    return lines
