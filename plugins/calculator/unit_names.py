"""Which unit a name or symbol stands for. Where its case is in doubt and matters, this asks."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from meanwhile import MeanwhileError

# Pint would read almost any letters as a prefix and a symbol: "pa" as a picoyear, "mt" as a
# millitonne. So a short name is looked up here, and only here.
_SHORT_NAMES = """
    in:inch ft:foot feet:foot yd:yard mi:mile nmi:nautical_mile m:meter km:kilometer
    cm:centimeter mm:millimeter um:micrometer μm:micrometer au:astronomical_unit ly:light_year
    imperial_ton:long_ton
    g:gram gm:gram kg:kilogram kilo:kilogram mg:milligram mcg:microgram μg:microgram lb:pound
    oz:ounce st:stone t:metric_ton tonne:metric_ton l:liter dl:deciliter cl:centiliter
    ml:milliliter cc:milliliter gal:gallon qt:quart pt:pint tbsp:tablespoon tsp:teaspoon
    floz:fluid_ounce fl_oz:fluid_ounce ha:hectare ms:millisecond s:second h:hour hr:hour d:day
    wk:week yr:year mph:mile/hour kph:kilometer/hour kmh:kilometer/hour kmph:kilometer/hour
    kn:knot mpg:mile/gallon hp:horsepower psi:psi atm:atmosphere mbar:millibar mmhg:mmHg
    hpa:hectopascal btu:Btu kcal:kilocalorie cal:kilocalorie calorie:kilocalorie
    c:degC celsius:degC centigrade:degC f:degF fahrenheit:degF k:kelvin °:degree
"""
SHORT_NAMES = dict(pair.split(":") for pair in _SHORT_NAMES.split())
PREFIXES = {"": "", "k": "kilo", "m": "mega", "g": "giga", "t": "tera", "p": "peta"}
BINARY_PREFIXES = {"k": "kibi", "m": "mebi", "g": "gibi", "t": "tebi", "p": "pebi"}
SYMBOLS = {
    "w": "watt", "wh": "watt_hour", "j": "joule", "hz": "hertz", "v": "volt", "pa": "pascal",
    "ah": "ampere_hour",
}  # fmt: skip
DATA = re.compile(r"(?i)([kmgtp])(i?)(b|bits?)")
REWRITES = [
    (r"^(?:of )?(?:an?|the) |\.", ""),
    (r"^(?:degrees? |deg ?|° ?)(?=(?:c|f|k|celsius|centigrade|fahrenheit|kelvins?)$)", ""),
    (r"^(?:uk|british) ", "imperial "),
    (r"^(?:us|american) ", ""),
    (r"^(\w+?)(?:\^?2|²| squared)$|^sq (\w+)$", r"square \1\2"),
    (r"^(\w+?)(?:\^?3|³| cubed)$|^cu (\w+)$", r"cubic \1\2"),
    (r"^([kmgtp]b)ps$", r"\1/s"),
    (r" (?:per|an?) | ?/ ?", "/"),
]


class UnitInDoubtError(MeanwhileError):
    """A symbol that may be either of two units. The message is the question to ask."""

    def __init__(self, symbol: str, one: str, other: str) -> None:
        self.symbol, self.meanings = symbol, [each.replace("_", " ") for each in (one, other)]
        super().__init__(f"By {symbol}, do you mean {' or '.join(self.meanings)}?")


@cache
def registry() -> Any:
    import pint  # it takes most of a second, which arithmetic need not wait for

    return pint.UnitRegistry()


def unit_named(said: str) -> Any:
    name = " ".join(said.split())
    if re.fullmatch("[KMGT]BPS", name):
        raise bits_or_bytes(name, " per second")
    name = re.sub(r"^([kmgt])bps$", r"\1bit/s", name)  # a line's speed is in bits
    for pattern, replacement in REWRITES:
        name = re.sub(pattern, replacement, name, flags=re.IGNORECASE)
    above, slash, below = name.partition("/")
    if slash and re.fullmatch("[kmgtp]b", above):
        raise bits_or_bytes(above)
    with suppress(AttributeError, ValueError, TypeError):
        return _unit(above) / _unit(below) if slash else _unit(above)
    raise MeanwhileError(f"I don't know the unit {said}. I convert measures, but not money.")


def bits_or_bytes(symbol: str, rate: str = "") -> UnitInDoubtError:
    prefix = PREFIXES[symbol[0].lower()]
    return UnitInDoubtError(symbol, f"{prefix}bits{rate}", f"{prefix}bytes{rate}")


def _unit(name: str) -> Any:
    first, _, rest = name.partition(" ")
    if power := {"square": 2, "cubic": 3}.get(first.lower()):
        return _unit(rest) ** power
    if spelt := _by_case(name):
        return registry().parse_units(spelt)
    name = re.sub("[ -]", "_", name.casefold())
    if spelt := SHORT_NAMES.get(name) or SHORT_NAMES.get(name.removesuffix("s")):
        return registry().parse_units(spelt)
    # Letters only, as pint would work out any sum that it found.
    if not re.fullmatch("[a-z_]{3,40}", name):
        raise ValueError(name)
    unit = registry().parse_units(name)
    if not str(unit).lower().startswith(name[:3]):
        raise ValueError(name)
    return unit


def _by_case(name: str) -> str | None:
    """The symbols in which a capital letter changes the size."""
    if data := DATA.fullmatch(name):
        prefix = (BINARY_PREFIXES if data[2] else PREFIXES)[data[1].lower()]
        is_bits = len(data[3]) > 1 or (data[3] == "b" and not name.islower())
        return prefix + ("bit" if is_bits else "byte")
    if name.lower() == "nm":
        raise UnitInDoubtError(name, "nanometres", "nautical miles")
    if name in ("Mm", "Mg", "Ms"):
        unit = {"m": "metres", "g": "grams", "s": "seconds"}[name[1]]
        raise UnitInDoubtError(name, f"milli{unit}", f"mega{unit}")
    symbol = re.fullmatch(f"(?i)([kmgt]?)({'|'.join(SYMBOLS)})", name)
    if not symbol:
        return None
    unit = SYMBOLS[symbol[2].lower()]
    if symbol[1] == "m" and name.islower():
        raise UnitInDoubtError(name, f"milli{unit}", f"mega{unit}")
    return ("milli" if symbol[1] == "m" else PREFIXES[symbol[1].lower()]) + unit
