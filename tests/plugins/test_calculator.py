import pytest

from meanwhile import MeanwhileError
from plugins.calculator.arithmetic import calculator_evaluate as calculate
from plugins.calculator.units import converted as convert


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("0.1 + 0.2", "0.3"),
        ("What is 1,250 x 4?", "5000"),
        ("15% of two hundred and forty", "36"),
        ("80 + 10%", "88"),
        ("three point one four times twenty-one", "65.94"),
        ("2 to the power of 10", "1024"),
        ("the square root of 2", "about 1.4142"),
        ("3 minus 1.5 million", "minus 1499997"),
        ("17 % 5", "2"),
        ("the sum of eight and nineteen", "27"),
        ("the product of 6 and 7", "42"),
        ("the difference between 10 and 4", "6"),
        ("the root of 49", "7"),
        ("half of ninety", "45"),
        ("two thirds of 90", "60"),
        ("two and a half times four", "10"),
        ("20% off $80", "64"),
        ("6/1/2", "3"),
        ("7 // 2", "3"),
        ("subtract 5 from twelve", "7"),
        ("divide 10 by 4", "2.5"),
        ("100 minus 10% minus 10%", "81"),
        ("100 plus ten percent plus ten percent minus 1", "120"),
        ("10% off 20% off 100", "72"),
        ("100 + 10% of 50", "105"),
        ("add 10% to 80", "88"),
        ("take 10% off 80", "72"),
        ("take away 5 from 9", "4"),
        ("10% less than 80", "72"),
        ("10% + 20%", "30%"),
        ("20 as a percentage of 80", "25%"),
        ("10 divided by ½", "20"),
        ("10 divided by 1/2", "20"),
        ("10 ÷ ⅔", "15"),
        ("10 divided by half of 4", "5"),
        ("3 times 2½", "7.5"),
        ("1/2 million + 1", "500001"),
        ("2^1/2", "1"),
        ("9 to the power of 1/2", "3"),
        ("2 to the third power", "8"),
        ("2 to the 10th", "1024"),
        ("10⁴", "10000"),
        ("-3^2", "minus 9"),
        ("a million and a half divided by 3", "500000"),
        ("the difference between 4 and 10", "6"),
        ("add 1, 2 and 3", "6"),
        ("5 plus 3, then times 2", "16"),
        ("2(3 + 4)", "14"),
        ("1/3 * 3 - 1", "0"),
        ("sqrt(2)^2 - 2", "0"),
        ("10^60 + 1 - 10^60", "1"),
        ("the cube root of minus 27", "minus 3"),
        ("5!", "120"),
    ],
)
def test_the_calculator_takes_what_speech_gives(expression, answer):
    assert calculate(expression).endswith(f" is {answer}.")


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("two plus three times four", "2 plus (3 times 4) is 14."),
        ("100 - 10% - 10%", "(100 minus 10%) minus 10% is 81."),
        ("square root of 16 plus 9", "(the square root of 16) plus 9 is 13."),
        ("10 divided by two thirds", "10 divided by (2/3) is 15."),
        ("(-3)^2", "(minus 3) to the power of 2 is 9."),
    ],
)
def test_the_result_shows_how_the_sum_was_read(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    "expression",
    [
        "100 plus 10% times 2",
        "10% plus 5",
        "15% 80",
        "minus three squared",
        "2 to the power of 3 squared",
        "subtract 5 from 12 times 2",
        "the sum of 2 and 3 times 4",
        "6/2(1+2)",
        "nineteen ninety plus 1",
        "5 dollars fifty times 2",
        "1,5 + 2",
        "5k + 1",
        "half off 80",
        "5 plus",
        "",
    ],
)
def test_a_sum_that_could_mean_two_things_gets_a_question(expression):
    with pytest.raises(MeanwhileError, match=r"\?"):
        calculate(expression)


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("9^9^9", "too large"),
        ("1/0", "zero"),
        ("sqrt(-1)", "no answer"),
        ("open(1)", "cannot read"),
        ("$5 + €3", "mixes currencies"),
        ("0.5^9^9", "too small"),
        ("99999!", "too large"),
        ("(" * 290 + "1", "too many brackets"),
        ("1+" * 200 + "1", "longer than 300"),
    ],
)
def test_the_calculator_says_why_it_cannot(expression, complaint):
    with pytest.raises(MeanwhileError, match=complaint):
        calculate(expression)


@pytest.mark.parametrize(
    ("amount", "unit", "to_unit", "answer"),
    [
        (5, "miles", "kilometres", "5 miles is about 8.05 kilometers."),
        (1, "foot", "inches", "1 foot is 12 inches."),
        (32, "degrees Fahrenheit", "Celsius", "32 degrees Fahrenheit is 0 degrees Celsius."),
        (-40, "degrees", "F", "Minus 40 degrees Celsius is minus 40 degrees Fahrenheit."),
        (8, "ounces", "ml", "8 US fluid ounces is about 236.59 milliliters."),
        (1, "UK pint", "litres", "1 imperial pint is about 0.57 liters."),
        (5, "foot ten inches", "cm", "5 feet 10 inches is 177.8 centimeters."),
        (70, "kilos", "stone", "70 kilograms is about 11.02 stone."),
        (60, "miles an hour", "km/h", "60 miles per hour is about 96.56 kilometers per hour."),
        (2, "GB", "mb", "2 gigabytes is 2000 megabytes."),
        (100, "Mb", "MB", "100 megabits is 12.5 megabytes."),
        (1, "GiB", "MiB", "1 gibibyte is 1024 mebibytes."),
        (80, "Mbps", "MB/s", "80 megabits per second is 10 megabytes per second."),
        (80, "mbps", "MBps", "80 megabits per second is 10 megabytes per second."),
        (5, "MW", "kW", "5 megawatts is 5000 kilowatts."),
        (5, "mW", "W", "5 milliwatts is 0.005 watts."),
        (2, "kPa", "Pa", "2 kilopascals is 2000 pascals."),
        (2, "miles and a half", "yards", "2.5 miles is 4400 yards."),
        (1, "hour 30 mins and 20 secs", "s", "1 hour 30 minutes 20 seconds is 5420 seconds."),
        (-1, "foot 6 inches", "inches", "Minus 1 foot 6 inches is minus 18 inches."),
        (1, "m²", "sq ft", "1 square meter is about 10.76 square feet."),
        (1, "year", "days", "1 year is 365.25 days, on average."),
        (1, "acre", "square metres", "1 acre is about 4046.87 square meters."),
    ],
)
def test_units_are_converted(amount, unit, to_unit, answer):
    assert convert(amount, unit, to_unit) == answer


@pytest.mark.parametrize(
    ("amount", "unit", "to_unit", "complaint"),
    [
        (5, "pounds", "dollars", "not money"),
        (5, "cups", "grams", "different things"),
        (5, "9**9**9", "m", "don't know"),
        (100, "mb", "MB", "megabits or megabytes"),
        (100, "mb/s", "Gbps", "megabits or megabytes"),
        (100, "MBPS", "Gbps", "megabits per second or megabytes per second"),
        (5, "nm", "m", "nanometres or nautical miles"),
        (5, "mw", "kW", "milliwatt or megawatt"),
        (5, "mt", "kg", "don't know"),
        (5, "pins", "m", "don't know"),
        (5, "bytes", "degrees", "different things"),
        (5, "feet 10", "cm", "What unit is the 10 in"),
        (5, "feet 10 feet", "cm", "as one amount"),
        (1, "kcal", "calories", "1000 small calories"),
        (5, "", "m", "don't know"),
        (float("nan"), "m", "km", "too large"),
    ],
)
def test_a_conversion_says_why_it_cannot(amount, unit, to_unit, complaint):
    with pytest.raises(MeanwhileError, match=complaint):
        convert(amount, unit, to_unit)
