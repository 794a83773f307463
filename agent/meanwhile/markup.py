"""Writes text and JSON data as Markdown in which none of it counts as markup."""

import json
import re
from collections.abc import Iterable, Sequence

from meanwhile.system.masking import mask

__all__ = ["bullets", "code_block", "escaped", "table"]

MOST_COLUMNS = 6

_MARKUP = re.compile(r"[\\`*\[\]<>|~&]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=\d)[.)](?= )")
_DIFF = re.compile(r"^(diff --git |@@ -\d+(,\d+)? \+\d|--- .*\n\+\+\+ )", re.MULTILINE)
_CODE_LINE = re.compile(r"^(\t| {2,})[^\s*-]|\S(\t| {3,})\S|[{};]$|\):$|^[$<]|^```| = ")


def escaped(text: str) -> str:
    """The text as Markdown that shows just as it is written."""
    lines = mask(text).strip().splitlines()  # once escaped, a secret would not be found
    return "  \n".join(_MARKUP.sub(r"\\\g<0>", line.strip()) for line in lines)


def code_block(text: str, language: str = "") -> str:
    """The text in a fence that nothing in it can close. "diff" colours the lines."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def bullets(items: Iterable[object]) -> str:
    """A list, with a line for each item."""
    return "\n".join(f"- {_cell(item)}" for item in items)


def table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A table, whose headings may be empty."""
    head, *body = (f"| {' | '.join(map(_cell, row))} |" for row in (headings, *rows))
    return "\n".join([head, "|" + " --- |" * len(headings), *body])


def language_of(text: str) -> str | None:
    """A fence's language if the text is code or a program's output, and None for prose."""
    if _DIFF.search(text):
        return "diff"
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    is_code = len(lines) > 1 and 2 * sum(bool(_CODE_LINE.search(x)) for x in lines) >= len(lines)
    return "" if is_code else None


def of_data(data: object) -> str:
    """A list or table where the JSON data is flat, and else the data indented."""
    if isinstance(data, dict) and all(map(_is_flat, data.values())):
        return table(["", ""], data.items())
    if isinstance(data, list) and all(map(_is_flat, data)):
        return bullets(data)
    if isinstance(data, list) and all(isinstance(row, dict) for row in data):
        names = list(dict.fromkeys(name for row in data for name in row))
        rows = [[row.get(name) for name in names] for row in data]
        if 0 < len(names) <= MOST_COLUMNS and all(_is_flat(x) for row in rows for x in row):
            return table(names, rows)
    return code_block(json.dumps(data, indent=2, ensure_ascii=False), "json")


def _is_flat(value: object) -> bool:
    return not isinstance(value, dict | list) and "\n" not in str(value)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else escaped(" ".join(mask(str(value)).split()))
