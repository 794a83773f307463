"""Signs that a sentence fits a phrase but means something else, and so is for the model.

A free-text slot takes any words. These rules go by English grammar words alone, and know no tool.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from meanwhile.spoken import When, words

DICTATION_WORDS = 12
"""In a longer slot, "it" and "that" most likely point at something in the slot itself."""
LAST_REQUEST_WORDS = 25
"""Dictation is full of "and then", so a second request is looked for only this near its end."""

_POINTER = "it|them|this|that|these|those"
_POINTS_BACK = re.compile(
    rf"(?:(?:all|both) )?(?:{_POINTER}|there|him|her|both|one|the same)"
    r"(?: (?:all|too|again|back|up|down|as well))?$"
    r"|(?:this|that|these|those|its|their|another|what|whats|whatever|everything)\b"
    r"(?! (?:is|was|are|were)\b)"
    r"|(?:the|a|an|my) (?:\w+ ){0,2}ones?\b"
    r"|the (?:first|second|third|last|latest|previous|other|same|rest)\b(?!(?: \w+)* (?:is|are)\b)"
    rf"|.* (?:of|from|about|in|on|for|with|to) (?:{_POINTER})\b"
    rf"|\w+ (?:{_POINTER})(?: \w+)?$"
    r"|.*\byou (?:just )?(?:said|found|read|mentioned)\b"
)
_SUBJECTS = "i|im|ive|id|ill|we|weve|were|you|youre|he|hes|she|shes|it|its|they|theyre|there|theres"
_DETERMINERS = "the|a|an|my|our|your|his|her|their|this|that|these|those|all|every|no"
_PREPOSITIONS = "to|on|onto|in|into|at|for|from|of|with|by"
_BEGINS_CLAUSE = re.compile(rf"(?:{_SUBJECTS}|{_DETERMINERS})\b|\d")
_GRAMMAR_WORD = re.compile(f"{_SUBJECTS}|{_DETERMINERS}|{_PREPOSITIONS}")
_BEGINS_QUESTION = re.compile(
    r"\b(?:wh(?:at|en|ere|o|y|ich)s?|hows?|is|are|was|were|do|does|did|have|has|any"
    r"|can|could|will|would|shall|should|may|please|me)\b"
)
_ASKS = re.compile(r"(?:(?:can|could|would|will) you|please) \w")
_SIGN = re.compile(r"[\u2212\u221a\u221b()|<>]|(?<!\w)[-\u2013]")
_PATH = re.compile(r"(?:~|[A-Za-z]:)?[/\\]\S+")
_ADDRESS = re.compile(r"(?i)\S*(?:\w\.\w|://|localhost)\S*|.* dot .*")


class Slot(NamedTuple):
    """The words in a free-text slot, and the plain words of the sentence around them."""

    name: str
    said: str
    before: list[str]
    after: list[str]


def means_more(slot: Slot) -> bool:
    """Whether the slot's words stand for a value, and are not the value itself."""
    plain = words.plain(re.sub(r"(?i)\bit['\u2019]s\b", "it is", slot.said))
    if slot.name == "url":
        return not _ADDRESS.fullmatch(slot.said)
    if _PATH.fullmatch(slot.said):
        return False  # "in ~/this_and_that"
    if slot.before[1:] == ["that"] and not (_BEGINS_CLAUSE.match(plain) or slot.said[0].isupper()):
        return True  # "remember that song"
    is_moved = len(slot.before) == 1 and slot.after[:1] in (["to"], ["on"], ["in"], ["into"])
    if is_moved and plain.startswith("the "):
        return True  # "add the ingredients to my list"
    if plain.count(" ") >= DICTATION_WORDS:
        return False
    if slot.before[-1:] == ["in"] and _is_more_than_a_name(["in", *plain.split()]):
        return True
    return bool(_POINTS_BACK.match(plain))


def _is_more_than_a_name(said: list[str]) -> bool:
    """As are "in Paris and London" and "in Paris next Friday"."""
    for start in range(len(said)):
        with suppress(ValueError):
            When.read(" ".join(said[start:]))
            return not said[start].isdigit()
    return "and" in said or said[-1] in ("next", "last", "every")


def holds_request(said: str, verbs: frozenset[str]) -> bool:
    """Whether `said` goes on to a second request. `verbs` are the words that begin one."""
    said = " ".join(said.split()[-LAST_REQUEST_WORDS:])
    for joint in words.JOINT.finditer(said):
        following = words.plain(said[joint.end() : joint.end() + 60])
        first, _, rest = following.partition(" ")
        if "then" in joint[0].lower() or _ASKS.match(following) or (rest and first in verbs):
            return True
    return False


def only_wonders(text: str, fixed_text: str) -> bool:
    """Whether an order was said as a question, as in "Remember that I won?"."""
    opening = " ".join(words.plain(text).split()[:4])
    return text.rstrip().endswith("?") and not _BEGINS_QUESTION.search(f"{opening} {fixed_text}")


def drops_a_sign(text: str, said: list[str]) -> bool:
    """Whether `text` has a sign that is in none of its slots, as in "what is - 5 + 3"."""
    return len(_SIGN.findall(text)) > len(_SIGN.findall(" ".join(said)))


def can_begin_request(word: str) -> bool:
    return not _GRAMMAR_WORD.fullmatch(word)
