"""One sentence template: hassil parses it, and this lays it over words.

hassil's own matcher cannot ask whether a slot's words are a duration or a time, and loses how
they were written.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from hassil import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    TextChunk,
    parse_sentence,
)
from hassil.parser import ParseError

from meanwhile.spoken.words import plain_fragment

Spans = tuple[tuple[str, int, int], ...]
"""Each slot's name, its first word, and the word after its last."""
MAX_FITS = 400
"""A template that covers a sentence in more ways than this says nothing sure about it."""


@dataclass(frozen=True, eq=False)
class _Step:
    """A node of a template's graph: fixed text or a slot, and then any one of `following`."""

    following: "tuple[_Step, ...]"
    text: str = ""
    slot: str = ""


_END = _Step(())


class _TooManyFitsError(Exception):
    pass


class Template:
    """A parsed phrase template. Raises ValueError for one that cannot be read."""

    def __init__(self, source: str) -> None:
        _check_brackets(source)
        try:
            sentence = parse_sentence(source)
        except (ParseError, AssertionError, RecursionError) as error:
            raise ValueError("it is not a sentence template") from error
        self._root = sentence.expression
        self.slots: set[str] = set()
        for leaf in _leaves(self._root):
            if isinstance(leaf, TextChunk):
                leaf.text = plain_fragment(leaf.text)
            elif isinstance(leaf, ListReference):
                self.slots.add(leaf.list_name)
            else:
                raise ValueError("<rules> are not supported")
        self._needed = sentence.get_required_clauses({})
        self._first = _graph(self._root, _END)
        self.first_words = frozenset(_first_words(self._first))

    def may_fit(self, sentence: str) -> bool:
        """A quick test that most templates fail."""
        return all(any(part in sentence for part in clause) for clause in self._needed)

    def fits(self, sentence: str, longest: Mapping[str, int]) -> list[Spans]:
        """Each way in which it covers all of `sentence`, with `longest` words at most in a slot."""
        try:
            return _Search(sentence, longest).ways(self._first, 1)
        except _TooManyFitsError:
            return []


@lru_cache(maxsize=8192)
def template(source: str) -> Template:
    return Template(source)


def _check_brackets(source: str) -> None:
    rest, pairs = re.sub(r"\\.|[^()\[\]{}]", "", source), 1
    while pairs:
        rest, pairs = re.subn(r"\(\)|\[\]|\{\}", "", rest)
    if rest:
        raise ValueError(f"its {rest[0]} has no partner")
    if not re.search(r"\w", source):
        raise ValueError("it has no words")


def _leaves(part: Expression) -> Iterator[Expression]:
    if isinstance(part, Group):
        for item in part.items:
            yield from _leaves(item)
    else:
        yield part


def _graph(part: Expression, then: _Step) -> _Step:
    """The step that begins `part`, after which comes `then`."""
    if isinstance(part, TextChunk):
        return _Step((then,), text=part.text)
    if isinstance(part, ListReference):
        return _Step((then,), text=" ", slot=part.list_name)
    assert isinstance(part, Group)
    items = part.items
    if isinstance(part, Alternative):
        return _Step(tuple(_graph(item, then) for item in items))
    if isinstance(part, Permutation):

        @cache
        def in_any_order(left: frozenset[int]) -> _Step:
            firsts = tuple(_graph(items[at], in_any_order(left - {at})) for at in sorted(left))
            return _Step(firsts) if left else then

        return in_any_order(frozenset(range(len(items))))
    for item in reversed(items):
        then = _graph(item, then)
    return then


def _first_words(first: _Step) -> Iterator[str]:
    waiting, seen = [first], set()
    while waiting:
        step = waiting.pop()
        if step.text.strip():
            yield step.text.split()[0]
        elif not step.slot and step not in seen:
            seen.add(step)
            waiting += step.following


class _Search:
    """Lays a graph over one sentence. It tries a step once at a position, so its time is linear."""

    def __init__(self, sentence: str, longest: Mapping[str, int]) -> None:
        self._text, self._longest = f" {sentence} ", longest
        self._ways: dict[tuple[_Step, int], list[Spans]] = {}
        self._exits: dict[_Step, list[tuple[int, Spans]]] = {}
        self._tried: dict[_Step, int] = {}
        self._gaps = [found.start() for found in re.finditer(" ", self._text)]

    def ways(self, step: _Step, position: int) -> list[Spans]:
        """Each way from `step` at `position` to the end of the sentence."""
        if step is _END:
            return [()] if position >= len(self._text) - 1 else []
        end = _after(step.text, self._text, position)
        if end is None:
            return []
        if (step, end) not in self._ways:
            found = self._filled(step, end) if step.slot else self._onward(step, end)
            if len(found) > MAX_FITS:
                raise _TooManyFitsError
            self._ways[step, end] = found
        return self._ways[step, end]

    def _onward(self, step: _Step, position: int) -> list[Spans]:
        ways = (way for each in step.following for way in self.ways(each, position))
        return list(dict.fromkeys(ways))

    def _filled(self, step: _Step, position: int) -> list[Spans]:
        first = self._text.count(" ", 1, position)
        last = first + self._longest.get(step.slot, len(self._gaps))
        # Where a slot can end does not depend on where it began, so each end is tried once.
        exits = self._exits.setdefault(step, [])
        for end in range(self._tried.get(step, 0) + 1, min(last + 1, len(self._gaps))):
            exits += [(end, way) for way in self._onward(step, self._gaps[end])]
            self._tried[step] = end
        return [((step.slot, first, end), *way) for end, way in exits if first < end <= last]


def _after(literal: str, text: str, position: int) -> int | None:
    """A space in `literal` stands for the edge of a word, so several in a row are one."""
    for index, piece in enumerate(literal.split(" ")):
        if index and text[position - 1] != " ":
            if text[position] != " ":
                return None
            position += 1
        if not text.startswith(piece, position):
            return None
        position += len(piece)
    return position
