"""Numbers in words."""

import math
import re
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
DECIMAL = r"(?:\d+(?:\.\d+)?|\.\d+)"
MAX_LENGTH = 200

_MULTIPLIERS = {"dozen": 12, "hundred": 100}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_WORD = rf"(?:{'|'.join(NUMBER_WORDS)})\b"
_SCALE = rf"(?:{'|'.join(_MULTIPLIERS | _SCALES)})\b"
_SCALED = rf"{_SCALE}(?: and(?= {_WORD}(?![ -](?:half|quarter))))?"
_RUN = rf"(?<![\w.])(?:{_WORD}|(?:(?:a|{DECIMAL}) )?{_SCALED})(?:[ -]{_SCALED}|[ -]{_WORD})*"
_DIGIT = rf"(?:{'|'.join(_SMALL.split()[:10])}|oh|nought)\b"
_FRACTION_SIGNS = str.maketrans({"½": " 1/2", "¼": " 1/4", "¾": " 3/4"})
_FRACTION = r"(?:(?:an?|1)[ -])?(?:half|quarter)|3[ -]quarters?|1/2|[13]/4"


def read_number(text: str) -> float:
    """Such as "1,250", "twenty-one", "minus three point five" and "two and a half"."""
    words = with_digits(tidied(text))
    found = re.fullmatch(rf"(-|minus |negative )?({DECIMAL})(?:/(0*[1-9]\d*))?", words)
    if not found:
        raise ValueError(f"{text!r} is not a number. Say one such as 12 or two and a half")
    return float(found[2]) / int(found[3] or 1) * (-1 if found[1] else 1)


def with_digits(text: str) -> str:
    """`text` in lower case with its numbers in digits: "two and a half cups" is "2.5 cups"."""
    text = re.sub(r"\bhalf an? (?=dozen|million|billion)", "0.5 ", text.lower())
    text = re.sub(r"\b(?:a )?couple(?: of)?\b", "2", text.translate(_FRACTION_SIGNS))
    text = re.sub(
        rf"\b(\d+)(?:[ -]and[ -]| (?=\d/))({_FRACTION})\b(?!/)",
        lambda found: str(int(found[1]) + _fraction(found[2])),
        without_fractions(text),
    )
    text = re.sub(
        rf"\b(?!\d/)(?:{_FRACTION})\b(?:(?: of)?[ -]an?\b)?",
        lambda found: str(_fraction(found[0])),
        text,
    )
    return re.sub(_RUN, _in_digits, text)  # what is left is such as "2.5 million"


def without_fractions(text: str) -> str:
    """As `with_digits`, but "half" and "quarter" stay, as a time of day needs them."""
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", " ".join(text.lower().split()))
    text = re.sub(rf"\bpoint((?: {_DIGIT})+)", _decimals, text)
    text = re.sub(
        rf"\b(?:(nought|{_RUN}|\d+) )?point (\d+)\b",
        lambda found: f"{re.sub(_RUN, _in_digits, found[1] or '0')}.{found[2]}",
        text,
    ).replace("nought", "0")
    # "Two and a half million" waits for its fraction.
    return re.sub(rf"(?<!half ){_RUN}|(?<=half )(?={_WORD}){_RUN}", _in_digits, text)


def tidied(text: str) -> str:
    """Lower case, single spaces, and none of the punctuation of the sentence around it."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"It is longer than {MAX_LENGTH} characters")
    plain = text.lower().replace("\u2019", "'").replace("\N{MINUS SIGN}", "-")
    return " ".join(plain.split()).rstrip(".,!? ")


def _fraction(words: str) -> Decimal:
    if "half" in words or "/2" in words:
        return Decimal("0.5")
    return Decimal("0.75" if words.startswith("3") else "0.25")


def _decimals(found: re.Match[str]) -> str:
    return "point " + "".join(str(NUMBER_WORDS.get(word, 0)) for word in found[1].split())


def _in_digits(found: re.Match[str]) -> str:
    """Words that make no one number stay apart: "eight thirty" is 8 30."""
    numbers = []
    total = group = Decimal(0)
    room = math.inf
    for word in re.split(r" and |[ -]", found[0]):
        if word in _MULTIPLIERS:
            group, room = (group or Decimal(1)) * _MULTIPLIERS[word], 100
        elif word in _SCALES:
            total, group, room = total + (group or 1) * _SCALES[word], Decimal(0), 1000
        else:
            value = Decimal(1 if word == "a" else NUMBER_WORDS.get(word, word))
            if value >= room or (value == 0 and room < math.inf):
                numbers.append(total + group)
                total = group = Decimal(0)
            group, room = group + value, 10 if value >= 20 else 0
    return " ".join(f"{number.normalize():f}" for number in [*numbers, total + group])
