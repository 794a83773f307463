"""Converting between units of measurement."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from meanwhile import MeanwhileError, Tools
from meanwhile.spoken import with_digits

from .arithmetic import NUMBER, spoken

tools = Tools()

# How people say a unit, and how pint spells it.
UNIT_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^(?:an?|of an?|the) |\.", ""),
    (r"^(?:degrees? |° ?)?(?:c|celsius|centigrade)$", "degC"),
    (r"^(?:degrees? |° ?)?(?:f|fahrenheit)$", "degF"),
    (r"^(?:degrees? )?(?:k|kelvins?)$", "kelvin"),
    (r"^°$", "degrees"),
    (r"^kilos?$", "kg"),
    (r"^(?:kmh|km/h)$", "kph"),
    (r"^([kmgt])b$", lambda found: found[1].upper().replace("K", "k") + "B"),
    (r"^(?:k?cal|(?:kilo)?calories?)$", "kilocalorie"),
    (r"^kw(h?)$", r"kW\1"),
    (r"\bfl oz\b", "fluid ounce"),
    (r"^(?:uk|british) ", "imperial "),
    (r"^(?:us|american) ", ""),
    (r" (?:per|an?) ", "/"),
    (r"[ -]", "_"),
    (r"^(square|cubic)_", r"\1 "),
]
UNIT_NAMES = [
    (r"^(\w+) \*\* 2$", r"square \1"),
    (r"^(\w+) \*\* 3$", r"cubic \1"),
    (r"_| (?=/)", " "),
    (r"/", "per"),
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
    "kilowatt horsepower psi bar inches"
)
UNITS = [word + ending for word in UNIT_WORDS.split() for ending in ("", "s")]
Unit = Annotated[str, Field(examples=["miles", "kilometres", "ounces", "grams"])]


@tools.action(
    "Convert an amount from one unit of measurement to another. Not for money",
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
def calculator_convert(amount: float, unit: Unit, to_unit: Unit) -> str:
    if not abs(amount) < 1e100:
        raise MeanwhileError("That amount is too large to convert.")
    # In "5 feet 10 inches", all but the 5 arrives as the unit.
    unit, *smaller = re.split(rf" (?:and )?{NUMBER} ", with_digits(unit), maxsplit=1)
    source, target = alike(unit_named(unit), unit_named(to_unit))
    parts = [(amount, source), *([(float(smaller[0]), unit_named(smaller[1]))] if smaller else [])]
    if any(each.dimensionality != target.dimensionality for _, each in parts):
        raise MeanwhileError(
            f"I cannot convert {unit} to {to_unit}: they measure different things."
        )
    total = sum(registry().Quantity(*part).to(target).magnitude for part in parts)
    given = " ".join(measure(*part, places=10) for part in parts)
    return f"{given[0].upper()}{given[1:]} is {measure(total, target, places=2)}."


@cache
def registry() -> Any:
    import pint  # it takes most of a second, which arithmetic need not wait for

    return pint.UnitRegistry()


def unit_named(words: str) -> Any:
    name = " ".join(words.lower().split())
    for pattern, replacement in UNIT_REWRITES:
        name = re.sub(pattern, replacement, name)
    # Letters only, as pint would work out any sum that it found.
    if re.fullmatch(r"(square |cubic )?[A-Za-z_]{1,40}(/[a-z_]{1,40})?", name):
        with suppress(AttributeError, ValueError, TypeError):
            return registry().parse_units(name)
    raise MeanwhileError(f"I don't know the unit {words}. I convert measures, but not money.")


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
    if number != "1" and not re.search("(stone|hertz|power)$", name):
        name = re.sub(r"(?<=degree)(?= )|(?= per )|$", "s", name, count=1)
    return f"{number} {name.replace('foots', 'feet').replace('inchs', 'inches')}"
