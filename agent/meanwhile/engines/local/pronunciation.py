"""Rewrites what eSpeak, which turns text into sounds for Piper, would misread or pass over.

Left alone, it reads $12.75 as "dollar twelve point seven five" and 4 - 5 as "four five".
"""

import re
from collections.abc import Callable

from meanwhile.spoken.saying import MONTHS, ordinal

_NUMBER = r"(?<!\d)(?<!\d,)\d++(?:,\d{3})*+(?:\.\d+)?"
_MONTH = "|".join(MONTHS)
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
}
_SCALES = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion", "bn": "billion"}
_UNITS = {
    "°C": "degree{s} Celsius",
    "°F": "degree{s} Fahrenheit",
    "°": "degree{s}",
    "km/h": "kilometre{s} per hour",
    "m/s": "metre{s} per second",
    "mph": "mile{s} per hour",
    "km": "kilometre{s}",
    "cm": "centimetre{s}",
    "mm": "millimetre{s}",
    "kg": "kilogram{s}",
    "mg": "milligram{s}",
    "ml": "millilitre{s}",
    "lb": "pound{s}",
    "lbs": "pound{s}",
    "oz": "ounce{s}",
    "kB": "kilobyte{s}",
    "KB": "kilobyte{s}",
    "MB": "megabyte{s}",
    "GB": "gigabyte{s}",
    "TB": "terabyte{s}",
    "kWh": "kilowatt hour{s}",
    "ms": "millisecond{s}",
    "sec": "second{s}",
    "min": "minute{s}",
    "hr": "hour{s}",
}
_TITLES = {"Dr": "Doctor", "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor"}
_YEAR = r"(1[5-9]|20(?!0))(?!00)(\d\d)\b"
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_NUMERAL = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXL])(?![\w-]|['\u2019][^s]|\.\w)"
_AFTER_NUMERAL = re.compile(r"[.,;:!?)'\u2019]|$| (?:of|and|is|in)\b| was [a-z]+(?<!ing)\b")
_RULERS = frozenset(
    re.findall(
        r"\w+",
        """alexander alfonso benedict catherine charles clement edward elizabeth felipe ferdinand
        francis frederick george gregory gustaf harald henry ivan james john leo louis mary
        napoleon nicholas paul peter philip pius ramesses richard wilhelm william""",
    )
)
_NUMBERED = frozenset(
    re.findall(
        r"world war|\w+",
        """world war part chapter volume book act scene section article title phase stage type
        class grade level episode bowl""",
    )
)
_MIXED_CODE = (
    r"\b(?=[a-f\d]+\b|[A-Z\d]+\b)\d*+(?:[^\W\d]++\d++){2,}+\w*"
    r"|\b\d++[A-Fa-f]++\d++[A-Fa-f]+\b"
)
_FRACTIONS = {"1/2": "one half", "1/3": "one third", "1/4": "one quarter", "3/4": "three quarters"}


def _money(match: re.Match[str]) -> str:
    symbol, amount, scale = match.groups()
    unit, units, coin, coins = _CURRENCIES[symbol]
    whole, _, fraction = amount.partition(".")
    if scale:
        return f" {amount} {_SCALES.get(scale, scale)} {units}"
    if len(fraction) not in (0, 2):
        return f" {amount} {units}"
    large = f" {whole} {unit if whole == '1' else units}"
    if not (cents := int(fraction or 0)):
        return large
    small = f" {cents} {coin if cents == 1 else coins}"
    return small if whole == "0" else f"{large} and{small}"


def _time(match: re.Match[str]) -> str:
    hour, minute, second, half = match.groups()
    if minute != "00":
        minute = re.sub("^0", "oh ", minute)
    elif half:
        minute = ""
    else:
        minute = "o'clock" if 1 <= int(hour) <= 12 else "hundred"
    seconds = f"and {int(second)} seconds" if int(second or 0) else ""
    return f"{int(hour)} {minute} {seconds} {half or ''} "


def _date(match: re.Match[str]) -> str:
    return f"{MONTHS[int(match[2]) - 1]} {ordinal(int(match[3]))}, {match[1]} "


def _date_year_last(match: re.Match[str]) -> str:
    """Where the day and the month could be either way round, the numbers are read as written."""
    first, second, year = int(match[1]), int(match[3]), match[4]
    month, day = sorted((first, second))
    if 1 <= month <= 12 and day <= 31 and (day > 12 or day == month):
        return f"{MONTHS[month - 1]} {ordinal(day)}, {year}"
    return f"{first}, {second}, {re.sub(rf'(){_YEAR}', _year, year)}"


def _roman(match: re.Match[str]) -> str:
    before, numeral = match[1] or "", match[2]
    values = [_ROMAN[letter] for letter in numeral]
    number = sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))
    word = before.strip().lower()
    is_pronoun = numeral == "I" and not _AFTER_NUMERAL.match(match.string, match.end())
    if word in _RULERS and before.istitle() and not is_pronoun:
        return f"{before}the {ordinal(number)}"
    if (
        word in _NUMBERED
        and not (is_pronoun and word != "world war")
        and (numeral[1:] or before.istitle())
    ):
        return f"{before}{number}"
    # "Rocky IV" has a number, and "an IV drip" and "size XL" have none.
    follows_name = before.istitle() and word not in ("the", "a", "an", "my", "your", "his", "her")
    is_number = "II" in numeral or (
        follows_name and numeral in ("IV", "VI", "IX", "XIV", "XV", "XVI")
    )
    return f"{before}{number}" if is_number else match[0]


def _spelled(code: str) -> str:
    """One sign at a time, with a pause for each hyphen. Alone, an A would be the article."""
    groups = (" ".join(group).replace("A", "eigh") for group in code.upper().split("-"))
    return ", ".join(groups)


def _year(match: re.Match[str]) -> str:
    return f"{match[1]}{match[2]} {re.sub('^0', 'oh ', match[3])}"


def _unit(match: re.Match[str]) -> str:
    return f"{match[1]} {_UNITS[match[2]].format(s='' if match[1] == '1' else 's')}"


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"[\[\]_]", " "),  # Piper takes [[…]] for phonemes
    (r"\b(Dr|Mrs?|Ms|Prof)\.(?= [A-Z])", lambda match: _TITLES[match[1]]),
    (r"(?<=\d) ?([AaPp])(?:\.[Mm]\.?|[Mm]\b)", lambda match: f" {match[1].upper()}M"),
    (r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?:T|\b)", _date),
    (r"(?<![\w./-])(\d\d?)([-/.])(\d\d?)\2([12]\d{3})\b(?![-/.]\d)", _date_year_last),
    (
        rf"(?<![\d:.])\b([0-3]?\d) ({_MONTH})\b(?! \d\d?\b)",
        lambda m: f"{ordinal(int(m[1]))} of {m[2]}",
    ),
    (rf"\b({_MONTH}) ([0-3]?\d)\b(?![:.]\d)", lambda match: f"{match[1]} {ordinal(int(match[2]))}"),
    (rf"\b((?:[Ii]n|since|{_MONTH}|\d+(?:st|nd|rd|th),) ){_YEAR}", _year),
    (rf"\b((?:[Ww]orld [Ww]ar|[A-Za-z]++) )?\b({_NUMERAL})", _roman),
    (r"\bWW(II|I|[12])\b", lambda m: f"World War {m[1] if m[1].isdigit() else len(m[1])}"),
    (r"\b(?:v|[Vv]ersion )(\d+(?:\.\d+)+)", lambda m: f"version {m[1].replace('.', ' point ')}"),
    # Telephone numbers, flights, postcodes, hashes, and digits that are called a code.
    (r"(?<![\w-])\d++(?:-\d++){2,}|\b\d{3}-(?![12]\d00)\d{4}\b", lambda m: _spelled(m[0])),
    (r"\b[A-Z]{1,3}-?\d{4,}\b", lambda match: _spelled(match[0])),
    (
        _MIXED_CODE,
        lambda m: _spelled(m[0]),
    ),
    (
        r"\b((?i:(?:pass|post|zip)?code|pin|extension)(?: is|:)? )(\d{4,})\b",
        lambda match: match[1] + _spelled(match[2]),
    ),
    (r"(?<=\d)e([-+]\d+)\b", r" times 10^ \1"),
    (r"(?<=\d)[-\u2013](?=[$€£]?\d+ ?=)", " minus "),
    (r"(?<=\d)[-\u2013](?=[$€£]?\d)", " to "),
    (r"(?<=[\d)]) - (?=[\d(])|(?<![\w)])-(?=[$€£]?\.?\d)|\u2212", " minus "),
    (r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?![\d:]\d|\d)( [AP]M)?", _time),
    (r"(?<=\d) +AM\b", " A-M"),
    (rf"([$€£]) ?({_NUMBER})(?: ?(thousand|[mb]illion|trillion|bn|[kKMB])\b)?", _money),
    (rf"({_NUMBER}) ?({'|'.join(map(re.escape, _UNITS))})(?!\w)", _unit),
    (r"\b\d++(?:\.\d++){2,}", lambda match: match[0].replace(".", " point ")),
    (r"(?<![\d/.])(?:1/[234]|3/4)(?![\d/]|\.\d)", lambda match: _FRACTIONS[match[0]]),
    (r"(?<=[\d)]) / (?=[\d(])", " divided by "),
    (r"(?<=\d) ?[*x\u00d7] ?(?=\d)", " times "),
    (r"(?<=[\w)]) ?\^ *(?=[\w(+-])", " to the power of "),
    (r"[-=]>|\u2192", " to "),
    (r"<=|\u2264", " is at most "),
    (r">=|\u2265", " is at least "),
    (r"!=|\u2260", " is not equal to "),
    (r" < |<(?= ?\d)", " less than "),
    (r" > |>(?= ?\d)", " greater than "),
    (r"[~\u2248] ?(?=\d)", " about "),
    (r"#(?=\d)", " number "),
    (r"~(?=[/\\])", " home "),
    (r"\\", "/"),
    (r"\s+", " "),
    (r" (?=[.,!?](?: |$))", ""),
]


def pronounceable(text: str) -> str:
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text.strip()
