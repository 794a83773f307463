"""Whether a call's values came from the conversation, or the model made them up.

It is there to catch invented ids, names, amounts and times. A capable model rightly rewords,
converts and composes, so wherever the check cannot tell, the value passes.
"""

import difflib
import math
import re
from collections import deque
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

from meanwhile.core.conductor.wording import (
    ADDRESS,
    FUNCTION_WORDS,
    NOT_ENGLISH,
    ONLY_ENGLISH,
    Value,
    Wording,
    label,
    values_in,
    words_in,
)
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken.words import stem

TEXTS_KEPT = 100
RECENT_TURNS = 3
ROOT_LENGTH = 5
CLOSE_LOOKS = 40
"""Searches for one call's values, words and numbers. Any more pass."""

_FACTORS = (1, 7, 12, 24, 60, 100, 1000)
"""Between the units in which people and tools give amounts."""
IDENTIFIER = re.compile(r"\b(?:ids?|number|key)$")
_PROSE = re.compile(
    r"\b(?:text|title|message|body|subject|summary|description|content|comment|reason|query|task)$"
)
_MOMENT = re.compile(
    r"\d{4}-\d\d-\d\d|\d:\d\d|\d ?[ap]\.?m\b|\b(?:today|tonight|tomorrow|yesterday|noon|midnight"
    r"|morning|afternoon|evening|weekends?|weekdays?|daily|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b",
    re.IGNORECASE,
)
_UNIT_OF_TIME = re.compile(r"(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year)s?|now")
_ASKS_FOR_ANY_TOOL = Wording(
    "need want like let help just now also okay hey new another one open create make add start"
).stems
_PART_OF_ANY_ADDRESS = frozenset(("http", "https", "www", "com", "org", "net", "mailto"))
_NO_INITIALS = frozenset(("AM", "PM", "OK", "ID", "TV", "PC"))
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f-]{6,64}")
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")


@dataclass(frozen=True)
class Exchange:
    """One request of the user's to the model. The calls that it leads to belong to it."""

    number: int = 0
    words: str | None = ""
    """None for speech that has no transcript."""
    by_voice: bool = False
    answers: str = ""
    """The user's words before, if the assistant met those with a question."""


class Evidence:
    """What the user, the tools and the assistant's earlier replies have said."""

    def __init__(self) -> None:
        self.instructions = Wording("")
        self._texts: deque[Wording] = deque(maxlen=TEXTS_KEPT)
        self._turns: deque[Wording | None] = deque(maxlen=RECENT_TURNS)

    def hear(self, words: str | None) -> None:
        turn = None if words is None else Wording(words)
        self._turns.append(turn)
        if turn:
            self._texts.append(turn)

    def read(self, text: str) -> None:
        """Take in a result, or a reply that the user has heard and answered."""
        if text:
            self._texts.append(Wording(text))

    def has_invented(self, tool: ToolSpec, arguments: dict[str, Any]) -> bool:
        values = [each for each in values_in(arguments, tool.parameters) if not each.is_choice]
        turns = [turn for turn in self._turns if turn]
        if not values or len(turns) < len(self._turns):
            return False
        about_tool = Wording(f"{label(tool.name)} {tool.description} {_notes_in(tool.parameters)}")
        sources = _Sources(list(self._texts), turns, [self.instructions, about_tool])
        if turns and tool.changes_something and self._has_made_up_prose(tool, values, turns):
            return True
        if turns and _is_foreign(turns[-1], about_tool) and not _seems_english(turns, tool):
            # Its words may have been translated, and its numbers too unless they are in digits.
            in_digits = any(word.isdigit() for word in turns[-1].words)
            values = [each for each in values if in_digits and not isinstance(each.value, str)]
        return not all(map(sources.account_for, values))

    def _has_made_up_prose(self, tool: ToolSpec, values: list[Value], turns: list[Wording]) -> bool:
        """A request that only asks for the tool, "Open a new ticket", vouches for no title."""
        name = Wording(label(tool.name)).stems
        asking = _ASKS_FOR_ANY_TOOL | name | {stem(_verb_of(tool))}

        def content(words: list[str]) -> list[str]:
            return [w for w in words if w.isdigit() or (_is_telling(w) and stem(w) not in asking)]

        if content(turns[-1].words):
            return False
        sources = _Sources(list(self._texts), turns, [self.instructions])
        for given in values:
            prose = Wording(str(given.value))
            stems = {stem(w) for w in prose.words if w not in FUNCTION_WORDS}  # "not" is no "note"
            is_quoted = not name & stems and turns[-1].spells("".join(prose.words))
            is_checked = _PROSE.search(label(given.name)) and stems & asking and not is_quoted
            if is_checked and not any(map(sources.has_word, content(prose.words))):
                return True
        return False


class _Sources:
    """The texts that a value may have come from. `turns` are the user's latest."""

    def __init__(self, texts: list[Wording], turns: list[Wording], given: list[Wording]) -> None:
        self._texts, self._turns = texts, turns
        self._looks = count(1)
        self._roots = {each[:ROOT_LENGTH] for text in texts + given for each in text.stems}
        self._numbers = {number for text in texts + given for number in text.numbers}

    def account_for(self, given: Value) -> bool:
        name, text = label(given.name), str(given.value)
        words = words_in(text)
        whole = "".join(words)
        if self._has_looked_enough():
            return True
        if len(whole) > 2 and any(turn.spells(whole) for turn in self._turns):
            return True
        if any(_holds(each, text) for each in self._texts):
            return True
        if _HASH.fullmatch(text):
            return False
        is_address = ADDRESS.fullmatch(text) and any(map(str.isalpha, text))  # 68/80 is none
        if IDENTIFIER.search(name) or is_address:
            return all(map(self._has_part, words))
        if not isinstance(given.value, str):
            limits = [each.get(end) for each in given.schemas for end in ("minimum", "maximum")]
            return given.value in limits or self._has_amount(abs(given.value))
        telling = [word for word in words if word.isalpha() and _is_telling(word)]
        if _PROSE.search(name) or len(telling) > 3:
            return not telling or any(map(self.has_word, telling))
        if _MOMENT.search(text):
            return self._has_a_time()
        return bool(_COLOUR.fullmatch(text)) or self._has_name(Wording(text), telling)

    def _has_name(self, name: Wording, telling: list[str]) -> bool:
        """Half will do, as in "Paris, France". So will its initials, or one number of a sum."""
        if name.amounts and not any(map(self._has_amount, name.amounts)):
            return False
        initials = "".join(word[0] for word in name.words).upper()
        is_distinct = initials[1:] and initials not in _NO_INITIALS
        if is_distinct and any(_holds(turn, initials) for turn in self._turns):
            return True
        words = [word for word in telling if word in name.in_digits or not name.amounts]
        return 2 * sum(map(self.has_word, words)) >= len(words)

    def _has_part(self, part: str) -> bool:
        if part.isdecimal():
            return float(part) in self._numbers
        return len(part) < 3 or part in _PART_OF_ANY_ADDRESS or self.has_word(part)

    def has_word(self, word: str) -> bool:
        if stem(word)[:ROOT_LENGTH] in self._roots or self._has_looked_enough():
            return True
        # The model may have joined words, shortened one, or mended one that was misheard.
        return any(
            turn.spells(word)
            or any(each.startswith(word) for each in turn.words)
            or difflib.get_close_matches(word, set(turn.words), 1, 0.8)
            for turn in self._turns
        )

    def _has_amount(self, amount: float) -> bool:
        if amount in (0, 1) or amount in self._numbers:
            return True
        if amount > 1e15:
            return False
        return self._has_looked_enough() or any(math.isclose(amount, n) for n in self._worked_out())

    def _has_looked_enough(self) -> bool:
        return next(self._looks) > CLOSE_LOOKS

    def _worked_out(self) -> set[float]:
        """What the user's recent numbers come to in other units, or with one said just before."""
        found = {length for text in self._texts for length in text.lengths}
        for turn in self._turns:
            found |= {n * factor for n in turn.numbers for factor in _FACTORS}
            found |= {n / factor for n in turn.numbers for factor in _FACTORS}
            for first, second in pairwise(turn.amounts):  # "twelve fifty", "an hour twenty"
                found |= {first + second / 100, first * 60 + second, first * second}
        before = [n for text in self._texts[-4:] for n in text.amounts[:10]]
        for step in self._turns[-1].amounts[:10] if self._turns else ():  # "two more"
            found |= {abs(n + sign * step) for n in before for sign in (1, -1)}
        return found

    def _has_a_time(self) -> bool:
        said = any(
            turn.numbers or any(map(_UNIT_OF_TIME.fullmatch, turn.words)) for turn in self._turns
        )
        return said or any(_MOMENT.search(text.text) for text in self._texts)


def _holds(text: Wording, value: str) -> bool:
    return value in text.text and bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text.text))


def _is_telling(word: str) -> bool:
    return len(word) > 2 and word not in FUNCTION_WORDS and not _UNIT_OF_TIME.fullmatch(word)


def _is_foreign(turn: Wording, about_tool: Wording) -> bool:
    words = [word for word in words_in(turn.in_digits) if word.isalpha()]
    if ONLY_ENGLISH.intersection(words):
        return False
    unknown = [w for w in words if w not in FUNCTION_WORDS and stem(w) not in about_tool.stems]
    has_accents = any(each.isalpha() and not each.isascii() for each in turn.text)
    return 2 * len(unknown) > len(words) and (has_accents or len(unknown) > 2)


def _seems_english(turns: list[Wording], tool: ToolSpec) -> bool:
    """Terse English has few function words, but then it has none of another language either."""
    *earlier, turn = turns
    if NOT_ENGLISH.intersection(turn.words) or not turn.text.isascii():
        return False
    goes_on_in_english = any(ONLY_ENGLISH.intersection(each.words) for each in earlier[-1:])
    has_preposition = not {"to", "for", "of", "at"}.isdisjoint(turn.words)
    return goes_on_in_english or has_preposition or _verb_of(tool) in turn.words


def _verb_of(tool: ToolSpec) -> str:
    return "".join(words_in(tool.description)[:1])


def _notes_in(schema: object) -> str:
    """The descriptions and examples of a tool's parameters."""
    if isinstance(schema, list):
        return " ".join(map(_notes_in, schema))
    if not isinstance(schema, dict):
        return ""
    own = [schema.get(key) for key in ("description", "examples")]
    notes = [str(note) for note in own if isinstance(note, str | list)]
    return " ".join([*notes, *map(_notes_in, schema.values())])
