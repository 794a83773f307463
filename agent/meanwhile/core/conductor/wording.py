"""Texts as words and numbers, and a call as its single values, so that the two can be compared."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from meanwhile.spoken.numbers import with_digits
from meanwhile.spoken.words import stem

ONLY_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """the and it its that this these those them my our your his her their you with from about
        please what which there are can could would should not some up off out into""",
    )
)
FUNCTION_WORDS = ONLY_ENGLISH | frozenset(
    re.findall(r"\w+", "a an i me we to of in on at for by or as be is do so no")
)
NOT_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """der die das den dem ein eine einen und auf mit von zum zur ich mir mich mein meine bitte
        le la les un une des du de et pour dans sur avec mon ma mes moi au aux el los las una del
        para por con mi que il lo gli di della alla che uma da com meu minha na het een van voor
        naar mijn en och ett att pe cu si mnie dla""",
    )
)
"""Function words of other languages in the Latin script."""
ADDRESS = re.compile(r"\S*\w(?:[@/\\]|://|\.(?=[^\W\d]{2}))\S+")
"""A link, a mail address, a path or the like."""
LONGEST_SPELLING = 200

_ONE_AS_PRONOUN = re.compile(r"(?i)\b(?:that|this|the|which|another) (?:(?!number)\w+ )?one\b")
_ORDINALS = re.findall(
    r"\w+", "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
)
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_LENGTH = re.compile(
    rf"\b(\d{{1,9}}(?:\.\d+)?|an?)[ -]({'|'.join(_SECONDS)})s?\b(?: and (0\.\d+)\b)?"
)


def words_in(text: str) -> list[str]:
    """Runs of letters and runs of digits, with no case, accent or apostrophe."""
    parts = unicodedata.normalize("NFKD", re.sub("['\u2019]", "", text))
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return re.findall(r"[^\W\d_]+|\d+", bare.casefold())


def label(name: str) -> str:
    """A tool's or a parameter's name as words."""
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


class Wording:
    """A text, with its words and numbers worked out when they are first needed."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def in_digits(self) -> str:
        return with_digits(self.text)

    @cached_property
    def words(self) -> list[str]:
        return words_in(self.text)

    @cached_property
    def stems(self) -> set[str]:
        return set(map(stem, self.words))

    def spells(self, letters: str) -> bool:
        """Whether some words in a row make `letters`: "to do" spells todo, "A one two" a12."""
        pattern = rf"\b{' ?'.join(letters)}\b"
        return len(letters) <= LONGEST_SPELLING and bool(re.search(pattern, self._spaced))

    @cached_property
    def _spaced(self) -> str:
        return " ".join([*self.words, "|", *words_in(self.in_digits)])

    @cached_property
    def amounts(self) -> list[float]:
        """Its numbers in order, whether they are in words or in digits."""
        return [float(each) for each in re.findall(r"\d+(?:\.\d+)?", self.in_digits)]

    @cached_property
    def numbers(self) -> set[float]:
        """Its amounts, with its ordinals and those that have a decimal comma."""
        ordinals = {place + 1.0 for place, word in enumerate(_ORDINALS) if word in self.words}
        with_comma = re.findall(r"\b(\d+),(\d\d?)\b", self.text)
        decimals = {float(".".join(parts)) for parts in with_comma}
        plain, pronouns = _ONE_AS_PRONOUN.subn("", self.text)
        no_number = {1} if pronouns and 1 not in Wording(plain).amounts else set()
        return {*self.amounts} - no_number | ordinals | decimals

    @cached_property
    def lengths(self) -> set[float]:
        """Each length of time that it names, and their sum, in every unit."""
        each = [
            ((1 if count[0] == "a" else float(count)) + float(more or 0)) * _SECONDS[unit]
            for count, unit, more in _LENGTH.findall(self.in_digits)
        ]
        return {
            seconds / unit
            for seconds in (*each, sum(each))
            if seconds
            for unit in _SECONDS.values()
        }


@dataclass(frozen=True)
class Value:
    """One text, number or boolean among a call's arguments."""

    name: str
    value: str | float | bool
    schemas: tuple[dict[str, Any], ...]
    """Its schema, and the alternatives in that."""

    @property
    def is_choice(self) -> bool:
        """The tool itself offers it."""
        offered = (each.get("enum") or [each.get("const")] for each in self.schemas)
        return isinstance(self.value, bool) or any(self.value in each for each in offered)


def values_in(given: object, schema: object, name: str = "") -> Iterator[Value]:
    """The values that the caller chose: not the empty ones, nor the tool's own defaults."""
    schemas = _alternatives(schema)
    if any("default" in each and each["default"] == given for each in schemas):
        return
    if isinstance(given, dict):
        fields = {key: part for each in schemas for key, part in each.get("properties", {}).items()}
        for key, part in given.items():
            yield from values_in(part, fields.get(key), key)
    elif isinstance(given, list):
        items = next((each["items"] for each in schemas if "items" in each), None)
        for part in given:
            yield from values_in(part, items, name)
    elif isinstance(given, str | int | float) and given != "":
        yield Value(name, given, schemas)


def _alternatives(schema: object) -> tuple[dict[str, Any], ...]:
    if not isinstance(schema, dict):
        return ()
    options = schema.get("anyOf") or schema.get("oneOf") or ()
    return (schema, *(each for each in options if isinstance(each, dict)))
