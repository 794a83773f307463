"""Text that strangers may have written: whether it is in the conversation, and what it may steer.

Once it is, a call that changes something or sends data out needs approval, unless its tool and
all its values are plainly the user's own words. What an approved call stores keeps a mark, so a
result that brings it back, also after a restart, is outside text again.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from meanwhile.core.conductor.evidence import Exchange
from meanwhile.core.conductor.wording import (
    ADDRESS,
    FUNCTION_WORDS,
    Value,
    Wording,
    label,
    values_in,
    words_in,
)
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken.words import stem

MARK_WORDS = 4
"""A mark is the digest of up to this many words in a row, so the text itself is not kept."""
MARKS_PER_VALUE = 200

_NEGATIONS = {"not", "dont", "never"}
_SAYS_NOTHING = {"a", "an", "the", "at", "am", "pm"}
_UNITS = {"second", "minut", "hour"}


class OutsideText:
    """Knows where the conversation's outside text came from, and the marks of what was stored."""

    def __init__(self) -> None:
        self.marks: set[str] = set()
        self._servers: set[str | None] = set()
        """The `ToolSpec.server` of each source. None is any other source."""

    def came(self, server: str | None = None) -> None:
        self._servers.add(server)

    def read(self, tool: ToolSpec, output: str) -> None:
        if tool.reads_outside:
            self.came(tool.server)
        if self.marks and None not in self._servers:
            words, sizes = words_in(output), range(1, MARK_WORDS + 1)
            runs = (words[at : at + size] for size in sizes for at in range(len(words)))
            if any(_mark(tool, run) in self.marks for run in runs):
                self.came()

    def could_leave_by(self, tool: ToolSpec) -> bool:
        """Whether the tool can send data to others than the server that the text came from."""
        return tool.sends_out and any(each is None or each != tool.server for each in self._servers)

    def could_dictate(self, tool: ToolSpec, arguments: dict[str, Any], asked: Exchange) -> bool:
        changes = bool(self._servers) and tool.changes_something
        return (changes or self.could_leave_by(tool)) and not _is_users_own(tool, arguments, asked)

    def mark(self, tool: ToolSpec, arguments: dict[str, Any], asked: Exchange) -> list[str]:
        """Mark the texts in a call that are not the user's own. Returns the new marks."""
        said, marks = _said_in(asked), []
        for given in values_in(arguments, tool.parameters):
            if isinstance(given.value, str) and not (given.is_choice or _was_said(given, said)):
                words = words_in(given.value)
                last = max(len(words) - MARK_WORDS, 0)
                starts = [*range(0, last, MARK_WORDS)[:MARKS_PER_VALUE], last]
                if any(map(str.isalpha, words)):
                    marks += [_mark(tool, words[at : at + MARK_WORDS]) for at in starts]
        new = [each for each in dict.fromkeys(marks) if each not in self.marks]
        self.marks.update(new)
        return new


def _mark(tool: ToolSpec, words: list[str]) -> str:
    text = f"{tool.family}:{' '.join(words)}"
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _said_in(exchange: Exchange) -> Wording:
    return Wording(f"{exchange.answers} {exchange.words or ''}")


def _is_users_own(tool: ToolSpec, arguments: dict[str, Any], asked: Exchange) -> bool:
    said = _said_in(asked)
    values = list(values_in(arguments, tool.parameters))
    others = [given for given in values if not _was_said(given, said)]
    has_own_value = len(others) < len(values)
    if has_own_value and not (tool.destructive or tool.sends_out):
        # "Add milk to my list" may go to the shopping list that the tool itself names.
        others = [given for given in others if not _was_said(given, Wording(tool.description))]
    return not others and _asks_for(tool, said, has_own_value)


def _asks_for(tool: ToolSpec, said: Wording, has_own_value: bool) -> bool:
    """Whether the words name the tool, or say what it does and to what."""
    name = _stems(words_in(label(tool.name)))
    if _NEGATIONS.intersection(said.words):
        return False
    if name and name <= said.stems:
        return True
    openings = [tool.description, *(_openings(template) for template, _ in tool.phrases)]
    verbs = _stems(word for each in openings for o in each.split("|") for word in words_in(o)[:1])
    return bool(verbs & said.stems) and (has_own_value or bool((name - verbs) & said.stems))


def _openings(template: str) -> str:
    """The first word of a phrase, or the alternatives that it begins with."""
    found = re.match(r"\([^()]*\)|\w+", template)
    return found[0] if found else ""


def _was_said(given: Value, said: Wording) -> bool:
    if isinstance(given.value, bool):
        return _stems(words_in(label(given.name))) <= said.stems and given.value
    if not isinstance(given.value, str):
        return given.value in said.numbers | said.lengths
    if ADDRESS.fullmatch(given.value):
        address = re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", given.value.casefold())
        written = re.sub(r" dot ", ".", said.text.casefold())
        return bool(re.search(rf"(?:^|[\s/]|www\.){re.escape(address)}/?[.,;!?]?(?:\s|$)", written))
    value = Wording(given.value)
    words = {stem(word) for word in words_in(value.in_digits) if word.isalpha()} - _SAYS_NOTHING
    if value.lengths and words <= _UNITS:
        return max(value.lengths) in said.lengths
    return bool(value.words) and words <= said.stems and set(value.amounts) <= said.numbers


def _stems(words: Iterable[str]) -> set[str]:
    return {stem(word) for word in words if word not in FUNCTION_WORDS}
