"""Comparing transcripts apart from case, punctuation and how numbers are written."""

import re

from meanwhile.spoken.numbers import NUMBER_WORDS

_NAMES = {value: word for word, value in NUMBER_WORDS.items()}
_UNITS = ((1_000_000, "million"), (1000, "thousand"), (100, "hundred"))


def normalise(text):
    """Lower-case words with single spaces between them, and numbers spelled out."""
    text = re.sub(r"['\u2019]|(?<=\d),(?=\d{3})", "", text.lower()).replace("%", " percent ")
    text = re.sub(r"(?<=\d)\.(\d+)", lambda match: " point " + " ".join(match[1]), text)
    text = re.sub(r"\d+", lambda match: f" {_spell(int(match[0]))} ", text)
    return " ".join(re.findall(r"[^\W_]+", text))


def same_words(first, second):
    return normalise(first) == normalise(second)


def has_words(text, phrase):
    return f" {normalise(phrase)} " in f" {normalise(text)} "


def _spell(number):
    if number < 20:
        return _NAMES[number]
    if number < 100:
        head, rest = _NAMES[number // 10 * 10], number % 10
    else:
        size, name = next(unit for unit in _UNITS if number >= unit[0])
        head, rest = f"{_spell(number // size)} {name}", number % size
    return f"{head} {_spell(rest)}" if rest else head
