"""How items are compared, and how they are put into sentences."""

import re
import unicodedata

ARTICLES = {"a", "an", "the", "my", "our", "some"}
PLURAL_ENDING = re.compile(r"(?<=[a-z]{3})(?<![sui])s$|(?<=[a-z]{2}[xo]|[a-z][cs]h)es?$")
# Punctuation counts beside a digit, and inside a word such as a web address.
PUNCTUATION = re.compile(r"""[,.;:!?]+(?= |$)|["()\u201c\u201d]|(?<=[^\W\d])[-_](?=[^\W\d])""")
UNWRITABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")


def one_line(text: str) -> str:
    return " ".join(UNWRITABLE.sub("", text).split())


def words(text: str) -> list[str]:
    """In lower case, without the punctuation between them or an article before them."""
    plain = unicodedata.normalize("NFC", text.casefold()).replace("\u2019", "'")
    found = PUNCTUATION.sub(" ", plain).split() or plain.split()
    return found[1:] if len(found) > 1 and found[0] in ARTICLES else found


def spoken_words(text: str) -> list[str]:
    """Also blind to plurals and Latin accents, which a recogniser often gets wrong."""
    letters = unicodedata.normalize("NFD", " ".join(words(text)))
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters)
    return [PLURAL_ENDING.sub("", re.sub(r"(?<=\w{3})ies$", "y", word)) for word in plain.split()]


def alike(one: str, other: str) -> bool:
    return spoken_words(one) == spoken_words(other)


def equals(texts: list[str], wanted: str) -> list[int]:
    """The index of the first of `texts` that is `wanted`, or else of each that sounds like it."""
    for form in (str, words):
        key = form(wanted)
        if found := [at for at, text in enumerate(texts) if form(text) == key]:
            return found[:1]
    sound = spoken_words(wanted)
    return [at for at, text in enumerate(texts) if spoken_words(text) == sound]


def quoting(texts: list[str], wanted: str) -> list[int]:
    """The index of each of `texts` that has the words of `wanted`, together and in order."""
    run = f" {' '.join(spoken_words(wanted))} "
    return [at for at, text in enumerate(texts) if run in f" {' '.join(spoken_words(text))} "]


def resembling(texts: list[str], wanted: str) -> list[str]:
    """Those with something like each of its words: enough to ask about, never to act on."""

    def stems(text: str) -> set[str]:
        return {word[:4] if word.isalpha() else word for word in spoken_words(text)} - ARTICLES

    needed = stems(wanted)
    return [text for text in texts if needed and needed <= stems(text)]


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", ":")) else f"{text}."


def series(texts: list[str], joiner: str = "and") -> str:
    *first, last = texts
    return f"{', '.join(first)} {joiner} {last}" if first else last


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
