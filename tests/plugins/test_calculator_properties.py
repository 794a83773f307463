"""Random sums and amounts, each said in several ways: the right value or a question, no other."""

import operator
import random
import re
from fractions import Fraction

from meanwhile import MeanwhileError
from plugins.calculator.arithmetic import calculator_evaluate as calculate
from plugins.calculator.units import converted as convert
from tests.plugins.test_builtin_phrases import BOOK

SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
FRACTIONS = {
    Fraction(1, 2): ("a half", "one half", "½", "1/2"),
    Fraction(1, 4): ("a quarter", "one quarter", "¼", "1/4"),
    Fraction(3, 4): ("three quarters", "three fourths", "¾", "3/4"),
    Fraction(2, 3): ("two thirds", "two-thirds", "⅔", "2/3"),
    Fraction(3, 8): ("three eighths", "⅜", "3/8"),
}
OPERATORS = {
    operator.add: ("plus", "+"),
    operator.sub: ("minus", "-", "take away", "\N{MINUS SIGN}"),
    operator.mul: ("times", "*", "x", "multiplied by", "\N{MULTIPLICATION SIGN}"),
    operator.truediv: ("divided by", "/", "over", "÷"),
}
VERBS = {
    operator.add: ("add {0} to {1}", "the sum of {0} and {1}", "{1} more than {0}"),
    operator.sub: ("subtract {1} from {0}", "take {1} away from {0}", "{1} less than {0}"),
    operator.mul: ("multiply {0} by {1}", "the product of {0} and {1}"),
    operator.truediv: ("divide {0} by {1}",),
}
# Each unit's size by its definition, and its names.
UNITS = [
    {1: ("metres", "m"), 1000: ("km", "kilometers"), "0.3048": ("feet", "ft"),
     "1609.344": ("miles", "mi"), "0.0254": ("inches",), "0.001": ("mm", "millimetres")},
    {1: ("grams", "g"), 1000: ("kilos", "kg", "KG"), "453.59237": ("pounds", "lbs"),
     "28.349523125": ("ounces", "oz"), "6350.29318": ("stone",), "0.001": ("mg",)},
    {1: ("ml", "mL"), 1000: ("litres", "L"), "3785.411784": ("gallons", "US gallons"),
     "4546.09": ("UK gallons", "imperial gallons"), "29.5735295625": ("fl oz", "fluid ounces")},
    {1: ("bits",), 8: ("bytes",), 10**6: ("Mb", "megabits", "Mbit"), 10**9: ("Gb", "gigabits"),
     8 * 10**6: ("MB", "megabytes"), 8 * 10**9: ("GB",), 8 * 2**20: ("MiB",), 8000: ("kB", "KB")},
    {1: ("W", "watts"), "0.001": ("mW",), 1000: ("kW", "kw"), 10**6: ("MW", "megawatts")},
    {1: ("seconds", "s"), 60: ("minutes", "mins"), 3600: ("hours", "hrs"), 604800: ("weeks",)},
]  # fmt: skip


def in_words(number, chance):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            count, rest = divmod(number, size)
            link = chance.choice((" and ", " ")) if rest < 100 else " "
            return (
                f"{in_words(count, chance)} {name}{link + in_words(rest, chance) if rest else ''}"
            )
    if number < 20:
        return SMALL[number]
    tens, units = divmod(number, 10)
    return TENS[tens - 2] + (chance.choice("- ") + SMALL[units] if units else "")


def any_number(chance):
    """A value, and a function that says it in one of its ways."""
    whole = chance.randint(1, chance.choice((12, 99, 999, 99_999, 9_999_999)))
    part, cents, few = chance.choice(list(FRACTIONS)), chance.randint(1, 99), chance.randint(1, 9)
    words, decimals = in_words(whole, chance), " ".join(SMALL[int(each)] for each in f"{cents:02}")
    halves = [f"{SMALL[few]} and a half million", f"{few}.5 million", f"{few},500,000"]
    value, ways = chance.choice(
        [
            *[(whole, [str(whole), f"{whole:,}", words])] * 4,
            (whole + Fraction(cents, 100), [f"{whole}.{cents:02}", f"{words} point {decimals}"]),
            (part, FRACTIONS[part]),
            (few + part, [f"{SMALL[few]} and {FRACTIONS[part][0]}", f"{few} {part}"]),
            (few * 10**6 + 500_000, [*halves, f"{SMALL[few]} million and a half"]),
        ]
    )
    return Fraction(value), lambda: chance.choice(ways)


def any_sum(chance):
    """A value, and a function that says a sum with that value."""
    pick = chance.choice
    (a, say_a), (b, say_b), (c, say_c) = (any_number(chance) for _ in range(3))
    first, second = pick(list(OPERATORS)), pick(list(OPERATORS))
    p, q = chance.randint(1, 99), chance.randint(1, 99)
    up, down = operator.add, operator.sub
    one, two = pick((up, down)), pick((up, down))

    def op(which):
        return pick(OPERATORS[which])

    def percent(n):
        return pick((f"{n}%", f"{n} percent", f"{in_words(n, chance)} per cent"))

    binds_tighter = first in (up, down) and second not in (up, down)
    return pick(
        [
            (first(a, b), lambda: f"{say_a()} {op(first)} {say_b()}"),
            (first(a, b), lambda: pick(VERBS[first]).format(say_a(), say_b())),
            (
                first(a, second(b, c)) if binds_tighter else second(first(a, b), c),
                lambda: f"{say_a()} {op(first)} {say_b()} {op(second)} {say_c()}",
            ),
            (
                second(first(a, b), c),
                lambda: pick(("({} {} {}) {} {}", "{} {} {}, then {} {}")).format(
                    say_a(), op(first), say_b(), op(second), say_c()
                ),
            ),
            (a * p / 100, lambda: f"{percent(p)} of {say_a()}"),
            (a * (100 - p) / 100, lambda: f"{percent(p)} off {say_a()}"),
            (
                a * one(100, p) * two(100, q) / 10_000,
                lambda: f"{say_a()} {op(one)} {percent(p)} {op(two)} {percent(q)}",
            ),
            (
                first(b, Fraction(p**2)),
                lambda: f"{say_b()} {op(first)} {p}{pick((' squared', '²'))}",
            ),
            (p + b, lambda: f"{pick(('the square root of ', '√'))}{p * p} plus {say_b()}"),
        ]
    )


def is_right(result, value, places):
    found = re.search(
        r" is (?:about )?(minus )?([\d.]*\d)(?: times 10 to the power of (-?\d+))?", result
    )
    scale = Fraction(10) ** int(found[3] or 0)
    answer = Fraction(found[2]) * scale * (-1 if found[1] else 1)
    rounding = min(scale / 10**places, abs(value) * 10 / 10**places)
    return abs(answer - value) <= max(rounding, abs(value) / 10**11)


def test_a_sum_is_right_or_asked_about_and_few_are_asked_about():
    chance, asked, count = random.Random(1), [], 0
    for _ in range(1000):
        value, say = any_sum(chance)
        for said in (say(), say(), say()):
            count += 1
            try:
                result = calculate(said)
            except MeanwhileError:
                asked.append(said)
            else:
                assert is_right(result, value, 4), (said, result, float(value))
    print(f"{len(asked)} of {count} sums were asked about")
    assert len(asked) <= 0.05 * count, asked


def test_a_phrase_hands_the_whole_sum_to_the_calculator():
    chance, taken = random.Random(2), 0
    for _ in range(200):
        said = any_sum(chance)[1]()
        if match := BOOK.match(f"What is {said}?"):
            assert match == ("calculator_evaluate", {"expression": said})
            taken += 1
    assert taken > 150


def test_a_stray_word_in_a_sum_is_never_dropped():
    chance = random.Random(3)
    for _ in range(300):
        words = any_sum(chance)[1]().split()
        stray = chance.choice(("not", "k", "log", "except", "grand", "cents", "each", "halved"))
        words.insert(chance.randint(0, len(words)), stray)
        try:
            result = calculate(" ".join(words))
        except MeanwhileError:
            continue
        raise AssertionError((words, result))


def test_a_conversion_is_right_or_asked_about_and_few_are_asked_about():
    chance, asked, count, by_phrase = random.Random(4), [], 400, 0
    for _ in range(count):
        amount, say = any_number(chance)
        (size, names), (to_size, to_names) = chance.sample(list(chance.choice(UNITS).items()), 2)
        unit, to_unit = chance.choice(names), chance.choice(to_names)
        said = f"Convert {say()} {unit} to {to_unit}"
        match = BOOK.match(said)
        by_phrase += bool(match)
        try:
            result = convert(**match.arguments) if match else convert(float(amount), unit, to_unit)
        except MeanwhileError:
            asked.append(said)
        else:
            assert is_right(result, amount * Fraction(size) / Fraction(to_size), 2), (said, result)
    print(f"{len(asked)} of {count} conversions were asked about; {by_phrase} were phrases")
    assert len(asked) <= 0.05 * count, asked
    assert by_phrase > count / 2
