"""Sentences that call a tool with no model. docs/plugins/phrases.md describes the rules."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken import words
from meanwhile.spoken.words import Word
from meanwhile.tools.phrases import doubts, slots
from meanwhile.tools.phrases.schemas import fields, is_composed
from meanwhile.tools.phrases.templates import Spans, Template, template

MAX_WORDS = 200
MAX_CHARACTERS = 2_000
MAX_PARTS = 8
MAX_JOINED_WORDS = 50
"""A longer sentence is not tried as several phrases, as each part costs a search."""
MAX_POLITE_PHRASES = 6
TYPED_SLOT_WORDS = 30
"""The most words in a number, a time, or any other slot that is not free text."""
SHORT_SLOT_WORDS = 3

logger = logging.getLogger(__name__)


_Misfit = tuple[str, str, frozenset[str] | None, int, int]
"""A tool, its slot, the slot's words if it has a list, and a stretch of text that does not fit."""


class Match(NamedTuple):
    """The call that a sentence asks for."""

    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class _Phrase:
    tool: ToolSpec
    template: Template
    fixed: dict[str, Any]
    vocabularies: dict[str, frozenset[str]]
    longest: dict[str, int]
    """The most words in each slot that is not free text."""


@dataclass(frozen=True)
class _Reading:
    match: Match
    free_words: int
    """How many words went into slots that would have taken any."""
    slot_ends: tuple[int, ...]
    is_whole: bool
    """No required argument is missing."""
    is_open: bool
    """It ends in a slot that could take more words."""
    free_slots: tuple[doubts.Slot, ...]
    fixed_text: str
    is_sure: bool = False
    """Nothing suggests that the sentence means something else."""

    @property
    def merit(self) -> tuple[object, ...]:
        # In "add go to town to my list", the item is the longer choice.
        return -self.free_words, self.is_whole, len(self.fixed_text), self.slot_ends


def check_phrases(spec: ToolSpec) -> None:
    """Raises ValueError, naming the phrase and its fault, unless all of them can work."""
    for source, fixed in spec.phrases:
        _phrase(spec, source, fixed)


class PhraseBook:
    """The tools' phrase templates, against which a sentence is matched."""

    def __init__(self, specs: Iterable[ToolSpec]) -> None:
        self._phrases: list[_Phrase] = []
        offered = [spec for spec in specs if not spec.hidden]
        for spec in offered:
            for source, fixed in spec.phrases:
                try:
                    self._phrases.append(_phrase(spec, source, fixed))
                except ValueError as error:
                    logger.warning("%s", error)
        # A description begins with a verb, so this covers the tools that have no phrases.
        verbs = {word for spec in offered for word in words.plain(spec.description).split()[:1]}
        verbs.update(*(phrase.template.first_words for phrase in self._phrases))
        self._verbs = frozenset(filter(doubts.can_begin_request, verbs))

    def match(self, text: str) -> Match | None:
        """The call that the whole of `text` asks for. It may lack a required argument."""
        reading = self._best(text)
        return reading.match if reading and reading.is_sure else None

    def match_all(self, text: str) -> list[Match]:
        """The same, where `text` may be several phrases joined by "and"."""
        if _is_too_long(text):
            return []
        most = MAX_PARTS - 1 if len(text.split()) <= MAX_JOINED_WORDS else 0
        joints = [joint.span() for joint in islice(words.JOINT.finditer(text), most)]
        readings = _several(text, 0, joints, cache(self._best))
        return [each.match for each in readings] if all(each.is_sure for each in readings) else []

    def is_complete(self, text: str) -> bool:
        """Whether `text` is a phrase that lacks nothing and does not end in free text."""
        reading = self._best(text)
        return reading is not None and reading.is_sure and reading.is_whole and not reading.is_open

    def _best(self, text: str) -> _Reading | None:
        """Each tool's reading with least free text, and of those the one with most fixed text."""
        readings = sorted(self._readings(text), key=lambda reading: reading.merit, reverse=True)
        by_tool: dict[str, _Reading] = {}
        for reading in readings:
            by_tool.setdefault(reading.match.name, reading)
        best = max(by_tool.values(), key=lambda reading: len(reading.fixed_text), default=None)
        # Doubt comes last, or a worse reading would win in place of the doubtful one.
        return best and replace(best, is_sure=not self._is_doubtful(best, text))

    def _is_doubtful(self, reading: _Reading, text: str) -> bool:
        return any(
            doubts.means_more(slot)
            or doubts.holds_request(slot.said, self._verbs)
            or doubts.only_wonders(text, reading.fixed_text)
            for slot in reading.free_slots
        )

    def _readings(self, text: str) -> Iterator[_Reading]:
        if _is_too_long(text):
            return
        negated = words.negated(text)
        misfits: set[_Misfit] = set()
        for spelling in words.spellings(words.words_of(text)):
            whole = words.joined(spelling)
            likely = [phrase for phrase in self._phrases if phrase.template.may_fit(whole)]
            starts, ends = words.starts(spelling), words.ends(spelling)
            if len(starts) + len(ends) - 2 > MAX_POLITE_PHRASES:
                return
            for start, end in product(starts, ends):
                core = spelling[start:end]
                for phrase, spans in _fitting(likely, words.joined(core)):
                    if negated and not words.negated(_without(core, spans)):
                        continue  # only a template that spells out the "don't" may take it
                    reading = _reading(phrase, text, core, spans, misfits)
                    if reading and not (reading.is_open and _cut_short(text, spelling, end, spans)):
                        yield reading


def _is_too_long(text: str) -> bool:
    return len(text) > MAX_CHARACTERS or len(words.words_of(text)) > MAX_WORDS


def _several(
    text: str, start: int, joints: list[tuple[int, int]], best: Callable[[str], _Reading | None]
) -> list[_Reading]:
    """The readings of `text` from `start` on, where it may be cut at any of `joints`."""
    whole = best(text[start:])
    if (whole and not whole.free_words) or words.negated(text[start:]):
        return [whole] if whole else []
    for at, (before, after) in enumerate(joints):
        first = best(text[start:before])
        if first and (rest := _several(text, after, joints[at + 1 :], best)):
            # "Note that I must call Tom and open the shop" may be one note or two requests.
            may_be_one = whole and first.is_open and rest[0].free_words
            if not may_be_one and all(reading.is_whole for reading in (first, *rest)):
                return [first, *rest]
            return []
    return [whole] if whole else []


def _fitting(phrases: list[_Phrase], sentence: str) -> Iterator[tuple[_Phrase, Spans]]:
    for phrase in phrases if sentence else ():
        for spans in phrase.template.fits(sentence, phrase.longest):
            yield phrase, spans


def _phrase(spec: ToolSpec, source: str, fixed: dict[str, Any]) -> _Phrase:
    schemas = {name: schema for name, schema, _ in fields(spec.parameters)}
    problem = f"The phrase {source!r} of {spec.name} cannot be used:"
    try:
        parsed = template(source)
    except ValueError as error:
        raise ValueError(
            f"{problem} {error}. Write it like 'back up [the|my] {{folder}} (now|today)'."
        ) from error
    if unknown := (parsed.slots | fixed.keys()) - schemas.keys():
        known = f"Its parameters are: {', '.join(schemas)}." if schemas else "It has none."
        raise ValueError(f"{problem} the tool has no parameter {min(unknown)!r}. {known}")
    for name in sorted(parsed.slots):
        if not slots.can_be_said(schemas[name]):
            raise ValueError(f"{problem} {name} is an object, which no words can fill.")
    for spans in parsed.fits("\0", {}):
        if slots.is_free(schemas[spans[0][0]]) and spans[0][0] not in fixed:
            raise ValueError(f"{problem} it would match every sentence. Add a word to it.")
    vocabularies = {
        name: frozenset(words.plain(" ".join(map(str, fixed[name]))).split())
        for name in parsed.slots
        if isinstance(fixed.get(name), list)
    }
    values = {name: value for name, value in fixed.items() if name not in vocabularies}
    typed = [
        name for name in parsed.slots if name in vocabularies or not slots.is_free(schemas[name])
    ]
    return _Phrase(spec, parsed, values, vocabularies, dict.fromkeys(typed, TYPED_SLOT_WORDS))


def _reading(
    phrase: _Phrase, text: str, core: list[Word], spans: Spans, misfits: set[_Misfit]
) -> _Reading | None:
    """None if a slot's words do not fit its parameter. They join `misfits`, and are read once."""
    tried = {
        name: (
            phrase.tool.name,
            name,
            phrase.vocabularies.get(name),
            core[a].start,
            core[b - 1].end,
        )
        for name, a, b in spans
    }
    if not misfits.isdisjoint(tried.values()):
        return None
    schemas = phrase.tool.parameters.get("properties", {})
    arguments, free_words, is_open = dict(phrase.fixed), 0, False
    free_slots, all_said = [], []
    # Typed slots first, from the end, as most ways to lay a template over a sentence fail there.
    for name, start, end in sorted(spans, key=lambda s: (s[0] not in phrase.longest, -s[1])):
        said = words.as_written(text, core[start:end])
        all_said.append(said)
        if vocabulary := phrase.vocabularies.get(name):
            if not slots.keeps_to(said, vocabulary, is_composed(name, schemas[name])):
                misfits.add(tried[name])
                return None
            is_open |= end == len(core)
        elif slots.is_free(schemas[name]):
            free_words += end - start
            is_open |= end == len(core)
            plain = [word.plain for word in core]
            free_slots.append(doubts.Slot(name, said, plain[:start], plain[end:]))
            if slots.is_vague(said):
                continue
        try:
            arguments[name] = slots.read(said, schemas[name])
        except ValueError:
            misfits.add(tried[name])
            return None
    if len(free_slots) < len(spans) and doubts.drops_a_sign(text, all_said):
        return None
    return _Reading(
        Match(phrase.tool.name, arguments),
        free_words,
        slot_ends=tuple(core[end - 1].end for _, _, end in spans),
        is_whole=all(name in arguments for name, _, must in fields(phrase.tool.parameters) if must),
        is_open=is_open,
        free_slots=tuple(free_slots),
        fixed_text=_without(core, spans),
    )


def _without(core: list[Word], spans: Spans) -> str:
    """The words that the template itself spells out."""
    filled = {index for _, start, end in spans for index in range(start, end)}
    return words.joined([word for index, word in enumerate(core) if index not in filled])


def _cut_short(text: str, heard: list[Word], end: int, spans: Spans) -> bool:
    """Whether what looks like politeness belongs to the last slot: "he left a parcel for me"."""
    if end == len(heard) or text[heard[end - 1].end : heard[end].start].strip():
        return False
    is_long = spans[-1][2] - spans[-1][1] > SHORT_SLOT_WORDS
    return heard[end - 1].plain == "say" or (is_long and heard[end].plain != "please")
