"""A sentence as plain words, each of which remembers how it was written."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from meanwhile.spoken.numbers import NUMBER_WORDS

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
_QUESTION = re.compile(
    r"(?!(?:what|how) about|when it)(?:wh(?:at|en|ere|o|y|ich)s?|hows?|is|are|was|were|did|does"
    r"|(?:do|have|am|will|should) (?:i|we|you|it)|has)\b"
)
_SMALL_TALK = re.compile(
    r"i (?:really )?(?:love|hate|enjoy|had|was|went|remember|feel|used to|wish)\b"
    r"|my (?:\w+ ){1,2}(?:was|were|didnt|broke)\b|what an? "
    r"|good ?(?:morning|afternoon|evening|night|bye)$"
)
_CURIOSITY = re.compile(r"why |(?:describe|define|explain) |(?:whats|what is) an? \w+(?: \w+)?$")
_GOES_ON = re.compile(r"\b(?:but|just|instead)\b|[,;.!?]\s+(?!please\W*$|thank)\w", re.IGNORECASE)
_TAKEN_BACK = re.compile(
    r"\w[,;.!?]+\s+(?:(?:no|oh|wait|actually)\W+)*"
    r"(?:don['\u2019]t|do not|never ?mind|forget it|(?:cancel|scratch) that)\W*$",
    re.IGNORECASE,
)

_SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and another any are as at be been but by can could current did do
        does for from get give had has have hey how i id if im in into is it its ive just let like
        me my need new no not now of off ok okay on or our out please say set should so some
        something tell than thank thanks that the their them then there these this those to up us
        use user want was we were what whats when where which who why will with would you your""",
    )
)
_ALSO_FOREIGN = frozenset(
    re.findall(
        r"\w+",
        "a also am an as be do for had has hey i im in is me my no of ok on so to us was we will",
    )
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


def is_question(text: str) -> bool:
    return bool(_QUESTION.match(plain(text)))


def is_remark(text: str) -> bool:
    """Whether it tells of something, or asks what a thing is, and so is unlikely to want a tool."""
    return is_small_talk(text) or bool(_CURIOSITY.match(plain(bare(text))))


def is_small_talk(text: str) -> bool:
    return bool(_SMALL_TALK.match(plain(bare(text))))


def negated(text: str) -> bool:
    """Whether `text` begins with "don't" or the like, or takes itself back at its end."""
    return bool(_NEGATION.match(plain(bare(text))) or _TAKEN_BACK.search(text))


def forbids(text: str) -> bool:
    """Whether all that `text` says is not to do something."""
    rest = re.sub(r"^(?:(?:no|wait)\W+)+", "", bare(text), flags=re.IGNORECASE)
    return bool(_TAKEN_BACK.search(text)) or (negated(text) and not _GOES_ON.search(rest))


def clauses(text: str) -> list[str]:
    return [clause for clause in JOINT.split(text) if clause]


def has_english(plain_words: Sequence[str]) -> bool:
    return any(word in _SMALL_WORDS and word not in _ALSO_FOREIGN for word in plain_words)


def stems(text: str) -> set[str]:
    """Its words, each cut short so that "reminder" meets "reminding". Any number is "0"."""
    return {_short_stem(word) for word in plain(text).split()}


def telling(text: str) -> set[str]:
    """The stems of the words that say something by themselves."""
    return {_short_stem(word) for word in plain(text).split() if word not in _SMALL_WORDS}


def stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)


def _short_stem(word: str) -> str:
    return "0" if word[0].isdigit() or word in NUMBER_WORDS else stem(word)[:6]


def _plain(text: str) -> str:
    return _SILENT.sub("", unicodedata.normalize("NFKC", text).casefold())
