"""A sentence as plain words, each of which remembers how it was written."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SYMBOLS = r"+*/%=^\u00d7\u00f7°$€£&#"
_WORD = re.compile(rf"\w+(?:(?:[.:/@'\u2019]|(?<=\d),(?=\d))\w+)*|[{_SYMBOLS}]")
_SILENT = re.compile(r"['\u2019.]")
_AROUND = '.,;:!?\u2026\u201c\u201d"\u00bf\u00a1'
_CONTRACTIONS = {
    **{f"{word}s": (word, "is") for word in ("what", "when", "where", "how", "who", "that", "it")},
    "theres": ("there", "is"),
    "dont": ("do", "not"),
    "im": ("i", "am"),
    "ive": ("i", "have"),
}
_CONTRACTED = {pair: short for short, pair in _CONTRACTIONS.items()}

JOINT = re.compile(r"(?:[,;.?!]\s+|,?\s+(?=(?:and|then)\s))(?:(?:and|then|also),?\s+)*", re.I)
"""What may stand between two requests."""
WAKE_WORDS = ("Hey Jarvis", "Okay Nabu", "Hey Mycroft", "Alexa")
ASSISTANT_NAMES = "|".join(wake_word.split()[-1].lower() for wake_word in WAKE_WORDS)
POLITE_OPENINGS = (
    r"hey|hi|hello|ok|okay|oh|um|uh|er|so|well|and|also|now|then|actually|just|please|kindly"
    rf"|meanwhile|alright|thanks|thank you|(?:can|could|would|will) you|{ASSISTANT_NAMES}"
)
POLITE_CLOSINGS = r"please|thanks|thank you|for me|(?:right )?now|(?:will|would) you"
_OPENING = re.compile(
    rf"(?:{POLITE_OPENINGS}|go ahead and|lets|(?:id like|i would like|i want|i need)(?: you)? to"
    r"|i wanna|(?:can|could|may) i|do you know) "
)
_CLOSING = re.compile(rf" (?:{POLITE_CLOSINGS})$")
_NEGATION = re.compile(
    r"(?:no |wait |please )*(?:dont|do not|never|not|(?:theres )?no need to|you (?:dont|do not) "
    r"(?:need|have)|i (?:dont|do not) (?:want|need))\b"
    r"(?! (?:forget|let me (?:forget|miss|oversleep)|mind|know|remember|you)\b)"
)
_TAKEN_BACK = re.compile(
    r"\w[,;.!?]+\s+(?:(?:no|oh|wait|actually)\W+)*"
    r"(?:don['\u2019]t|do not|never ?mind|forget it|(?:cancel|scratch) that)\W*$",
    re.IGNORECASE,
)


class Word(NamedTuple):
    """A word, and where it stands in its text."""

    plain: str
    """In lower case, with no apostrophe or dot."""
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    return [
        Word(_plain(found[0]).replace(" ", ""), *found.span()) for found in _WORD.finditer(text)
    ]


def plain(text: str) -> str:
    """`text` with no case or punctuation, and one space between words."""
    return joined(words_of(text.replace("_", " ")))


def plain_fragment(text: str) -> str:
    """The same for a piece of a template, where a space at either end matters."""
    spaced = re.sub(f"[{_SYMBOLS}]", r" \g<0> ", _plain(text))
    return re.sub(rf"[^\w:@{_SYMBOLS}]+|:(?!\w)", " ", spaced)


def joined(words: Sequence[Word]) -> str:
    return " ".join(word.plain for word in words)


def as_written(text: str, words: Sequence[Word]) -> str:
    """The stretch of `text` that holds `words`, with any sign or bracket that clings to it."""
    start, end = words[0].start, words[-1].end
    before = re.search(rf"(?:^|\s)([^\w\s{_SYMBOLS}]+)$", text[:start])
    after = re.match(rf"[^\w\s{_SYMBOLS}]+(?=\s|$)", text[end:])
    opening = before[1].lstrip(_AROUND.replace(".", "")) if before else ""
    written = opening + text[start:end] + (after[0].rstrip(_AROUND) if after else "")
    return written[1:-1] if written[0] == written[-1] == "'" else written


def spellings(words: list[Word]) -> Iterator[list[Word]]:
    """`words`, and then with "what's" for "what is" and the other way round, if that differs."""
    yield words
    longer = [
        word._replace(plain=part)
        for word in words
        for part in _CONTRACTIONS.get(word.plain, (word.plain,))
    ]
    shorter: list[Word] = []
    for word in words:
        if shorter and (short := _CONTRACTED.get((shorter[-1].plain, word.plain))):
            shorter[-1] = Word(short, shorter[-1].start, word.end)
        else:
            shorter.append(word)
    yield from (other for other in (longer, shorter) if len(other) != len(words))


def starts(words: Sequence[Word]) -> list[int]:
    """Where the request may begin: at the first word, or after each polite opening."""
    found = [0]
    while polite := _OPENING.match(joined(words[found[-1] :])):
        found.append(found[-1] + polite[0].count(" "))
    return found


def ends(words: Sequence[Word]) -> list[int]:
    """Where the request may end: after the last word, or before each polite closing."""
    found = [len(words)]
    while polite := _CLOSING.search(joined(words[: found[-1]])):
        found.append(found[-1] - polite[0].count(" "))
    return found


def bare(text: str) -> str:
    """`text` without the politeness around it."""
    words = words_of(text)
    core = words[starts(words)[-1] : ends(words)[-1]]
    return as_written(text, core) if core else text


def negated(text: str) -> bool:
    """Whether `text` begins with "don't" or the like, or takes itself back at its end."""
    return bool(_NEGATION.match(plain(bare(text))) or _TAKEN_BACK.search(text))


def clauses(text: str) -> list[str]:
    return [clause for clause in JOINT.split(text) if clause]


def parts_of(text: str) -> list[str]:
    """`text` cut before each "and" or "then", where another request may begin."""
    return re.split(r"(?<!\band),?\s+(?=(?:and|then)\s)", text, flags=re.IGNORECASE)


def stems(text: str) -> set[str]:
    return set(map(stem, plain(text).split()))


def stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)


def _plain(text: str) -> str:
    return _SILENT.sub("", unicodedata.normalize("NFKC", text).casefold())
