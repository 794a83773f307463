"""Numbers in words. Words that make no one number stay apart, so that a reader can refuse them."""

import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
ORDINAL_WORDS = {word: n for n, word in enumerate(_ORDINALS.split(), start=1)} | {"thirtieth": 30}
DECIMAL = r"(?:\d+(?:\.\d+)?|\.\d+)"
MAX_LENGTH = 200

_MULTIPLIERS = {"dozen": 12, "hundred": 100}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_PARTS = {"half": 2, "halve": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000} | {
    word: n for word, n in ORDINAL_WORDS.items() if n > 2
}
_WORD = rf"(?:{'|'.join(NUMBER_WORDS)})\b"
_SCALE = rf"(?:{'|'.join(_MULTIPLIERS | _SCALES)})\b"
_UNITS = "|".join(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS.split())})[ -](?:{_UNITS})\b|{_WORD})"
_DIGIT = rf"(?:{_UNITS}|zero|oh)\b"
_PART = "|".join(_PARTS)
_FRACTION = (
    rf"(?:\b(?:(?P<count>{_BELOW_100}|(?<![.,])\d{{1,3}})[ -](?P<parts>{_PART})s"
    rf"|(?P<three>three|3)[ -]quarter|(?:an?|one|(?<![.,])1)[ -](?P<part>{_PART})"
    r"|(?P<bare>half|quarter))\b|(?P<sign>[¼-¾⅐-⅞]))(?:(?: of)?[ -]an?\b)?"
)
# On the way to digits, a fraction is its value after one mark, and decimals follow another.
_SHARE, _POINT = "\ue000", "\ue001"
_AND_SHARE = rf"[ -]and[ -]{_SHARE}[\d/]++(?! of (?:\d|{_WORD}))"
_SCALED = rf"{_SCALE}(?: and(?= {_WORD})| (?:and )?\d{{1,3}}(?= {_SCALE}))?"
_RUN = (
    rf"(?:{_SHARE}[\d/]+|(?<![\w.])(?:{_WORD}|(?:(?:a|{DECIMAL}) )?{_SCALED}|{_POINT}\d+"
    rf"|\d+(?={_AND_SHARE}| {_POINT})))(?:[ -]{_SCALED}|[ -]{_WORD}|{_AND_SHARE}| {_POINT}\d+)*"
)
_GROUPED = r"(?<![\d.])(?<!\d,)[1-9](?:\d{0,2}(?:,\d{3})+|\d?(?:,\d\d)+,\d{3})(?!,?\d)"


def read_number(text: str) -> float:
    """Such as "1,250", "twenty-one", "minus three point five" and "two and a half"."""
    words = with_digits(tidied(text))
    words = re.sub(r"\((\d+/\d+)\)", r"\1", words)
    found = re.fullmatch(rf"(-|minus |negative )?({DECIMAL})(?:/(0*[1-9]\d*))?", words)
    if not found:
        raise ValueError(f"{text!r} is not a number. Say one such as 12 or two and a half")
    return float(found[2]) / int(found[3] or 1) * (-1 if found[1] else 1)


def with_digits(text: str) -> str:
    """`text` in lower case with its numbers in digits: "two and a half cups" is "2.5 cups".

    A fraction with no exact decimal is in brackets: "two thirds" is "(2/3)".
    """
    text = re.sub(r"\b(?:a )?couple(?: of)?\b", "two", _prepared(text))
    text = re.sub(r"(?<=\d) ?(?=[¼-¾⅐-⅞])", " and ", text)
    text = re.sub(rf"(\d|\b{_WORD})(?:[ -]and)? (\d\d?)/(\d\d?)\b(?![/.]\d)", _mixed, text)
    return re.sub(_RUN, _in_digits, re.sub(_FRACTION, _share, text))


def without_fractions(text: str) -> str:
    """As `with_digits`, but "half" and "third" stay, as times and dates need them."""
    return re.sub(_RUN, _in_digits, _prepared(text))


def tidied(text: str) -> str:
    """Lower case, single spaces, and none of the punctuation of the sentence around it."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"It is longer than {MAX_LENGTH} characters")
    plain = text.lower().replace("\u2019", "'").replace("\N{MINUS SIGN}", "-")
    return " ".join(plain.split()).rstrip(".,!? ")


def _prepared(text: str) -> str:
    text = " ".join(re.sub(f"[{_SHARE}{_POINT}]", " ", text).lower().split())
    text = re.sub(r"\bnought\b", "zero", text.replace("\N{FRACTION SLASH}", "/"))
    text = re.sub(_GROUPED, lambda found: found[0].replace(",", ""), text)
    return re.sub(rf"\bpoint((?: {_DIGIT})+| {_BELOW_100}| \d+\b(?!\.\d))", _decimals, text)


def _decimals(found: re.Match[str]) -> str:
    words = re.findall(rf"{_BELOW_100}|\w+", found[1])
    return _POINT + "".join(word if word.isdigit() else str(_below_100(word)) for word in words)


def _below_100(words: str) -> int:
    return sum(NUMBER_WORDS.get(word, 0) for word in re.split("[ -]", words))


def _mixed(found: re.Match[str]) -> str:
    above, below = int(found[2]), int(found[3])
    return f"{found[1]} and {_SHARE}{above}/{below}" if above < below else found[0]


def _share(found: re.Match[str]) -> str:
    if found["sign"]:
        above, below = map(int, re.findall(r"\d+", unicodedata.normalize("NFKD", found["sign"])))
    else:
        count = found["count"] or found["three"] or "1"
        above = int(count) if count.isdigit() else _below_100(count)
        below = _PARTS[found["parts"] or found["part"] or found["bare"] or "quarter"]
    return f"{_SHARE}{above}/{below}"


def _in_digits(found: re.Match[str]) -> str:
    """Words that make no one number stay apart: "eight thirty" is 8 30."""
    if len(found[0]) > MAX_LENGTH:
        return found[0].replace(_POINT, "point ").replace(_SHARE, "")
    words = [word for word in re.split("[ -]", found[0]) if word != "and"]
    numbers: list[Fraction] = []
    total = group = Fraction(0)
    room = scale = math.inf  # what the next word must stay below, and the next scale
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in _MULTIPLIERS:
            if group >= 100:  # "one hundred two hundred"
                numbers.append(total + group - group % 100)
                total, group = Fraction(0), group % 100
            group, room = (group if before else Fraction(1)) * _MULTIPLIERS[word], 100
        elif word in _SCALES:
            size = _SCALES[word]
            if size >= scale and not group and total < 10**15:  # "two thousand million"
                total, group = Fraction(0), total
            elif size >= scale:  # "two thousand three thousand"
                numbers.append(total)
                total = Fraction(0)
            total += (group if before else 1) * size
            group, room, scale = Fraction(0), 1000, size
        elif word[0] == _POINT:
            if group % 1:  # "one point two point three"
                numbers.append(total + group)
                total = group = Fraction(0)
            group, room = group + Fraction(f"0.{word[1:]}"), 0
        elif word[0] == _SHARE:
            # "A million and a half" adds half of the million.
            of = (_SCALES | {"dozen": 12}).get(before, 1) if after not in _SCALES else 1
            group, room = group + Fraction(word[1:]) * of, 0
        else:
            value = Fraction(1 if word == "a" else NUMBER_WORDS.get(word, word))
            if value >= room or (value == 0 and room < math.inf):
                numbers.append(total + group)
                total, group, scale = Fraction(0), Fraction(0), math.inf
            group, room = group + value, 10 if value >= 20 else 0
    return " ".join(map(_written, [*numbers, total + group]))


def _written(number: Fraction) -> str:
    decimal = Decimal(number.numerator) / number.denominator
    return f"{decimal:f}" if decimal == number else f"({number.numerator}/{number.denominator})"
