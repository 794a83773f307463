"""Rewrites what eSpeak, which turns text into sounds for Piper, would misread or pass over.

Left alone, it reads $12.75 as "dollar twelve point seven five" and 4 - 5 as "four five".
"""

import re
from collections.abc import Callable

from meanwhile.spoken.saying import MONTHS

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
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


def _ordinal(day: str) -> str:
    suffixes = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
    return f"{int(day)}{suffixes.get(int(day), 'th')}"


def _date(match: re.Match[str]) -> str:
    return f"{MONTHS[int(match[2]) - 1]} {_ordinal(match[3])}, {match[1]} "


def _year(match: re.Match[str]) -> str:
    return f"{match[1]}{match[2]} {re.sub('^0', 'oh ', match[3])}"


def _unit(match: re.Match[str]) -> str:
    return f"{match[1]} {_UNITS[match[2]].format(s='' if match[1] == '1' else 's')}"


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"[\[\]_]", " "),  # Piper takes [[…]] for phonemes
    (r"\b(Dr|Mrs?|Ms|Prof)\.(?= [A-Z])", lambda match: _TITLES[match[1]]),
    (r"(?<=\d) ?([AaPp])(?:\.[Mm]\.?|[Mm]\b)", lambda match: f" {match[1].upper()}M"),
    (r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?:T|\b)", _date),
    (rf"\b({_MONTH}) ([0-3]?\d)\b(?![:.]\d)", lambda match: f"{match[1]} {_ordinal(match[2])}"),
    (rf"\b((?:[Ii]n|since|{_MONTH}|\d+(?:st|nd|rd|th),) )(1[5-9]|20(?!0))(?!00)(\d\d)\b", _year),
    (
        r"\b\d{1,3}(?:-\d{3})+-\d{4}\b|\b\d{3}-(?![12]\d00)\d{4}\b",
        lambda m: " ".join(m[0]).replace(" -", ","),
    ),
    (r"(?<=\d)e([-+]\d+)\b", r" times 10^ \1"),
    (r"(?<=\d)[-\u2013](?=[$€£]?\d+ ?=)", " minus "),
    (r"(?<=\d)[-\u2013](?=[$€£]?\d)", " to "),
    (r"(?<=[\d)]) - (?=[\d(])|(?<![\w)])-(?=[$€£]?\.?\d)|\u2212", " minus "),
    (r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?![\d:]\d|\d)( [AP]M)?", _time),
    (r"(?<=\d) +AM\b", " A-M"),
    (rf"([$€£]) ?({_NUMBER})(?: ?(thousand|[mb]illion|trillion|bn|[kKMB])\b)?", _money),
    (rf"({_NUMBER}) ?({'|'.join(map(re.escape, _UNITS))})(?!\w)", _unit),
    (r"\b\d+(?:\.\d+){2,}\b", lambda match: match[0].replace(".", " point ")),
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
