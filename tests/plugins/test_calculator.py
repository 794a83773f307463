import pytest

from meanwhile import MeanwhileError
from plugins.calculator.arithmetic import calculator_evaluate as calculate
from plugins.calculator.units import calculator_convert as convert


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
    ],
)
def test_the_calculator_takes_what_speech_gives(expression, answer):
    assert calculate(expression) == f"The answer is {answer}."


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("9^9^9", "too large"),
        ("1/0", "zero"),
        ("sqrt(-1)", "no answer"),
        ("open(1)", "cannot read"),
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
        (5, "", "m", "don't know"),
        (float("nan"), "m", "km", "too large"),
    ],
)
def test_a_conversion_says_why_it_cannot(amount, unit, to_unit, complaint):
    with pytest.raises(MeanwhileError, match=complaint):
        convert(amount, unit, to_unit)
