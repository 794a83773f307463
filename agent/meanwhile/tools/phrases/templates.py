"""One sentence template: hassil parses it, and this lays it over words.

hassil's own matcher cannot ask whether a slot's words are a duration or a time, and loses how
they were written.
"""

import random
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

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
_Place = tuple[int, Spans]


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

    def may_fit(self, sentence: str) -> bool:
        """A quick test that most templates fail."""
        return all(any(part in sentence for part in clause) for clause in self._needed)

    def fits(self, sentence: str) -> Iterator[Spans]:
        """Each way in which it covers the whole of `sentence`, which is plain words."""
        text = f" {sentence} "
        for position, spans in _walk(self._root, text, (1, ())):
            if position >= len(text) - 1:
                yield spans

    def sample(self, chance: random.Random, fill: Callable[[str], str]) -> str:
        """One sentence that it stands for. `fill` gives the words for a slot."""
        return " ".join(_sample(self._root, chance, fill).split())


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


def _walk(part: Expression, text: str, place: _Place) -> list[_Place]:
    """Every place at which `part` can end, if it begins at `place`."""
    position, spans = place
    if isinstance(part, TextChunk):
        end = _after(part.text, text, position)
        return [] if end is None else [(end, spans)]
    if isinstance(part, ListReference):
        start = _after(" ", text, position)
        if start is None:
            return []
        first = text.count(" ", 1, start)
        gaps = [index for index in range(start, len(text)) if text[index] == " "]
        return [
            (gap, (*spans, (part.list_name, first, first + count)))
            for count, gap in enumerate(gaps, start=1)
        ]
    if isinstance(part, Alternative):
        return [end for item in part.items for end in _walk(item, text, place)]
    if isinstance(part, Permutation) and part.items:
        return [
            end
            for item, rest in part.iterate_permutations()
            for middle in _walk(item, text, place)
            for end in _walk(rest, text, middle)
        ]
    assert isinstance(part, Group)
    places = [place]
    for item in part.items:
        places = list(dict.fromkeys(end for each in places for end in _walk(item, text, each)))
        if not places:
            break
    return places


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


def _sample(part: Expression, chance: random.Random, fill: Callable[[str], str]) -> str:
    if isinstance(part, TextChunk):
        return part.original_text
    if isinstance(part, ListReference):
        return f" {fill(part.list_name)} "
    assert isinstance(part, Group)
    items = [chance.choice(part.items)] if isinstance(part, Alternative) else part.items
    return "".join(_sample(item, chance, fill) for item in items)
