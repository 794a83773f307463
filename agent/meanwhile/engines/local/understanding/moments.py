"""Days and times that the model reworded or cut short. A small one does not know the date."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.conductor.wording import label
from meanwhile.spoken import words
from meanwhile.spoken.durations import read_duration
from meanwhile.spoken.saying import MONTHS
from meanwhile.spoken.when import read_when

LONGEST = 8
"""In words."""
_DATE = re.compile(rf"\d[-/]\d[\d-]*[-/]\d|\d/\d|\d{{4}}-\d|\b(?:{'|'.join(MONTHS)}),? \d")
_ABOUT_TIME = re.compile(r"\b(?:time|when|date|day)\b", re.IGNORECASE)
_RANGE = re.compile(r"\b(?:from|between) .* (?:to|till) ", re.IGNORECASE)
_WANTS_NOTATION = re.compile(r'"format": ?"(?:date|time)|"pattern"|YYYY|HH:|\bISO\b', re.IGNORECASE)

_Span = tuple[int, int]


class _Reading(NamedTuple):
    """What some words name of a moment, but for the year, which the model makes up."""

    kind: tuple[bool, bool, bool]
    """Whether they have a day, a time and a repeat. A tool may take each apart."""
    day: int
    rest: str
    lacks_am_or_pm: bool


def in_users_words(
    arguments: Mapping[str, Any], schemas: Mapping[str, object], texts: Sequence[str]
) -> dict[str, str]:
    """The arguments for which `texts` have other words, or more of them."""
    found = {
        name: said
        for name, value in arguments.items()
        if isinstance(value, str) and not wants_notation(schemas[name])
        if _ABOUT_TIME.search(f"{label(name)} {as_json(schemas[name])}") or _DATE.search(value)
        if (said := _as_said(value, texts))
    }
    # "From ten to six" is two times, if the model found two in it.
    return {name: said for name, said in found.items() if [*found.values()].count(said) == 1}


def wants_notation(schema: object) -> bool:
    return bool(_WANTS_NOTATION.search(as_json(schema)))


def is_reworded_date(value: object, texts: Sequence[str]) -> bool:
    is_date = isinstance(value, str) and len(value.split()) <= 4 and _DATE.search(value)
    return bool(is_date) and not any(_holds(text, str(value)) for text in texts)


def quotes_for(date: str, texts: Sequence[str]) -> list[str]:
    """What the user may have said in place of a date whose month or year was made up."""
    meant = _read(date)
    said = [each for text in texts for each in _moments(text, meant.kind)] if meant else []
    same_day = [stretch for stretch, reading in said if meant and reading.day == meant.day]
    return same_day or [stretch for text in texts for stretch in _stretches(text).values()]


def _as_said(value: str, texts: Sequence[str]) -> str | None:
    if (meant := _read(value)) is None:
        return None
    said = [each for text in texts for each in _moments(text, meant.kind)]
    same = [stretch for stretch, reading in said if reading == meant]
    if same and any(_holds(text, value) for text in texts):
        return None
    fitting = same or [stretch for stretch, _ in said if _holds(stretch, value)]
    return fitting[-1] if fitting else None


def _moments(text: str, kind: tuple[bool, bool, bool]) -> list[tuple[str, _Reading]]:
    """Each one of that kind, read whole, in the fewest words that say it all."""
    written, found = _stretches(text), []
    read = {span: r for span, each in written.items() if (r := _read(each)) and r.kind == kind}
    # "From 10 to 11" names two times, and not ten minutes before eleven.
    read = {
        (start, end): reading
        for (start, end), reading in read.items()
        if not _RANGE.search(f"{written.get((start - 1, start), '')} {written[start, end]}")
    }
    for whole, reading in read.items():
        if not any(other != whole and _is_within(whole, other) for other in read):
            alike = (span for span in read if _is_within(span, whole) and read[span] == reading)
            start, end = min(alike, key=lambda span: span[1] - span[0])
            wider = written.get((start - 1, end), "")  # a lone word keeps its article
            has_article = end - start == 1 and wider.lower().startswith("the ")
            found.append((wider if has_article else written[start, end], reading))
    return found


def _stretches(text: str) -> dict[_Span, str]:
    heard = words.words_of(text := text[-400:])
    return {
        (start, end): text[heard[start].start : heard[end - 1].end]
        for start in range(len(heard))
        for end in range(start + 1, min(start + LONGEST, len(heard)) + 1)
    }


def _is_within(inner: _Span, outer: _Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _holds(text: str, part: str) -> bool:
    return f" {words.plain(part)} " in f" {words.plain(text)} "


def _read(text: str) -> _Reading | None:
    with suppress(ValueError):
        read_duration(text)
        return None  # a length of time, though it also reads as a delay
    try:
        when = read_when(text)
        moment = when.resolve(datetime.now().replace(hour=0, minute=0, second=0, microsecond=0))
    except ValueError:
        return None
    kind = when.has_day, when.has_time, bool(when.repeats)
    rest = f"{moment.month * when.has_day} {str(moment.time()) * when.has_time} {when.repeats}"
    return _Reading(kind, moment.day * when.has_day, rest, when.lacks_am_or_pm)
