"""Converting between units of measurement."""

import re
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any

from meanwhile import MeanwhileError, RunContext, Tools
from meanwhile.spoken import with_digits

from .unit_names import UnitInDoubtError, bits_or_bytes, registry, unit_named
from .values import spoken

tools = Tools()

MAX_LENGTH = 100
NUMBER = r"\(?(\d*\.?\d+(?:/[1-9]\d*)?)\)?"
UNIT_NAMES = [
    (r"^(\w+) \*\* 2$", r"square \1"),
    (r"^(\w+) \*\* 3$", r"cubic \1"),
    (r"_| (?=/)", " "),
    (r"/", "per"),
    (r"^pound force per square inch$", "psi"),
    (r"^(?=(pint|quart|gallon|cup|fluid ounce|ton)$)", "US "),
]
UNIT_WORDS = (
    "inch foot feet yard mile nautical meter metre kilometer kilometre centimeter centimetre "
    "millimeter millimetre km cm mm m ft gram kilogram kilo milligram kg g mg pound lb ounce oz "
    "stone ton tonne metric liter litre milliliter millilitre ml l gallon quart pint cup "
    "tablespoon teaspoon tbsp tsp fluid fl us uk imperial british american square cubic acre "
    "hectare degree ° "
    "celsius centigrade fahrenheit kelvin c f second minute hour day week year per an / h mph kph "
    "knot byte kilobyte megabyte gigabyte terabyte kb mb gb tb calorie joule kilojoule watt "
    "kilowatt horsepower psi bar inches bit kilobit megabit gigabit mbps gbps and"
)
UNITS = [word + ending for word in UNIT_WORDS.split() for ending in ("", "s")]


@tools.action(
    "Convert an amount to another unit of measurement",
    read_only=True,
    idempotent=True,
    phrases=[
        (template, {"unit": UNITS, "to_unit": UNITS, **fixed})
        for template, fixed in (
            ("[convert|change|turn] {amount} {unit} (to|into|in) {to_unit}", {}),
            ("(what is|what are|how (much|far|long|hot) is) {amount} {unit} in {to_unit}", {}),
            ("how many {to_unit} ([is|are] [there] in|is|are|make|to) {amount} {unit}", {}),
            ("{amount} {unit} (is|equals) how many {to_unit}", {}),
            ("how many {to_unit} ([is|are] [there] in|is|make|to) (a|an) {unit}", {"amount": 1}),
        )
    ],
)
def calculator_convert(amount: float, unit: str, to_unit: str, ctx: RunContext) -> str:
    names = [unit, to_unit]
    while True:
        try:
            return converted(amount, *names)
        except UnitInDoubtError as doubt:
            symbol = re.compile(rf"(?<![A-Za-z]){doubt.symbol}(?![A-Za-z])")
            at = next((at for at, name in enumerate(names) if symbol.search(name)), None)
            if at is None:
                raise
            names[at] = symbol.sub(ctx.ask(str(doubt), doubt.meanings), names[at])


def converted(amount: float, unit: str, to_unit: str) -> str:
    if not abs(amount) < 1e100:
        raise MeanwhileError("That amount is too large to convert.")
    if max(len(unit), len(to_unit)) > MAX_LENGTH:
        raise MeanwhileError(f"A unit's name has {MAX_LENGTH} characters at most.")
    parts, target = parts_of(amount, unit), unit_named(to_unit)
    source, target = alike(parts[0][1], target)
    if source == target == registry().kilocalorie:
        raise MeanwhileError("A calorie in food is a kilocalorie, which is 1000 small calories.")
    parts = [(parts[0][0], source), *((size, alike(each, source)[0]) for size, each in parts[1:])]
    if any(kind(each) != kind(target) for _, each in parts):
        raise MeanwhileError(
            f"I cannot convert {unit} to {to_unit}: they measure different things."
        )
    if any(size_of(larger) <= size_of(smaller) for (_, larger), (_, smaller) in pairwise(parts)):
        raise MeanwhileError(f"I cannot read {amount:g} {unit} as one amount. What is it in all?")
    for one, other in ((unit, to_unit), (to_unit, unit)):
        # Beside Gb or MB, someone who minds their capitals may have meant either by "mb".
        if re.fullmatch("[kmgtp]b", one) and re.fullmatch(f"[KMGTP]b|(?i:{one})", other):
            raise bits_or_bytes(one)
    sign = -1 if amount < 0 else 1  # of the whole amount
    sizes = [parts[0], *((sign * size, each) for size, each in parts[1:])]
    total = sum(registry().Quantity(*part).to(target).magnitude for part in sizes)
    given = " ".join(measure(*part, places=10) for part in parts)
    varies = (str(source) in ("month", "year")) != (str(target) in ("month", "year"))
    average = ", on average" if varies else ""
    return f"{given[0].upper()}{given[1:]} is {measure(total, target, places=2)}{average}."


def parts_of(amount: float, unit: str) -> list[tuple[float, Any]]:
    """In "5 feet 10 inches" and "2 miles and a half", all but the first number is in `unit`."""
    first, *rest = re.split(rf",? (?:and )?{NUMBER}(?: |$)", with_digits(unit))
    if not rest:
        return [(amount, unit_named(unit))]
    written = unit.split()[: len(first.split())]  # with its capitals
    parts = [(amount, unit_named(" ".join(written).rstrip(",")))]
    for number, name in zip(map(Fraction, rest[::2]), rest[1::2], strict=True):
        if name:
            as_written = re.findall(rf"(?i)\b{re.escape(name)}\b", unit)
            parts.append((float(number), unit_named(as_written[-1] if as_written else name)))
        elif number < 1 and " and " in unit:
            size, last = parts.pop()
            parts.append((size + float(-number if size < 0 else number), last))
        else:
            raise MeanwhileError(f"What unit is the {float(number):g} in?")
    return parts


def kind(unit: Any) -> Any:
    """Pint gives bits, angles and turns no dimension, but their root units differ."""
    return registry().get_root_units(unit)[1]


def size_of(unit: Any) -> float:
    return float(registry().get_root_units(unit)[0])


def alike(source: Any, target: Any) -> tuple[Any, Any]:
    """Beside a volume an ounce is a fluid ounce, and beside Celsius a degree is Fahrenheit."""
    units = registry()

    def meant(unit: Any, other: Any) -> Any:
        if unit == units.ounce and other.dimensionality == units.liter.dimensionality:
            return units.fluid_ounce
        if unit == units.degree and other in (units.degC, units.degF):
            return units.degF if other == units.degC else units.degC
        return unit

    return meant(source, target), meant(target, source)


def measure(amount: float, unit: Any, places: int) -> str:
    name = str(unit)
    for pattern, replacement in UNIT_NAMES:
        name = re.sub(pattern, replacement, name)
    # Rounding to 9 places first drops the noise of floats: 32 degrees Fahrenheit is exactly 0.
    number = spoken(Decimal(f"{round(amount, 9 if 'degree' in name else 300):.12g}"), places)
    if number not in ("1", "minus 1") and not re.search("(stone|hertz|power|psi|Hg)$", name):
        name = re.sub(r"(?<=degree)(?= )|(?= per )|$", "s", name, count=1)
    return f"{number} {name.replace('foots', 'feet').replace('inchs', 'inches')}"
