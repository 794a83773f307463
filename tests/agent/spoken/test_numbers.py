import pytest

from meanwhile.spoken.numbers import read_number, with_digits


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,250", 1250),
        ("Twenty-one.", 21),
        ("zero", 0),
        ("a hundred and five", 105),
        ("hundred and five", 105),
        ("two thousand three hundred and forty five", 2345),
        ("nineteen hundred", 1900),
        ("1.5 million", 1_500_000),
        ("one point five million", 1_500_000),
        ("two and a half million", 2_500_000),
        ("minus three point one four", -3.14),
        ("nought point oh five", 0.05),
        ("point five", 0.5),
        ("-7", -7),
        ("two and a half", 2.5),
        ("three quarters", 0.75),
        ("1½", 1.5),
        ("1/8", 0.125),
        ("half a dozen", 6),
        ("a couple of", 2),
        ("a couple hundred", 200),
        ("a million and a half", 1_500_000),
        ("2 billion and a quarter", 2_250_000_000),
        ("a dozen and a half", 18),
        ("three quarters of a million", 750_000),
        ("half a thousand", 500),
        ("2½ million", 2_500_000),
        ("two thousand million", 2_000_000_000),
        ("2 million 500 thousand", 2_500_000),
        ("one million two hundred and a half thousand", 1_200_500),
        ("three point twenty five", 3.25),
        ("⅜", 0.375),
        ("2 3/8", 2.375),
        ("two thirds", 2 / 3),
        ("one and a third", 4 / 3),
        ("twenty-three hundredths", 0.23),
        ("1,00,000", 100_000),
    ],
)
def test_a_number_is_read(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a",
        "ten cats",
        "one two",
        "nan",
        "inf",
        "1e9",
        "1/0",
        "1,25",
        "9" * 400,
        "0,125",
        "one hundred two hundred",
        "two thousand three thousand",
        "one point two point three",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match=r"not a number|longer than"):
        read_number(text)


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("Half a cup and twenty two eggs", "0.5 cup and 22 eggs"),
        ("eight thirty", "8 30"),
        ("10 divided by ⅔", "10 divided by (2/3)"),
        ("10 divided by ½", "10 divided by 0.5"),
        ("a million and a half divided by 3", "1500000 divided by 3"),
        ("ten and half of four", "10 and 0.5 of 4"),
        ("the third dreadnought", "the third dreadnought"),
        ("five and six", "5 and 6"),
        ("someone often", "someone often"),
    ],
)
def test_numbers_in_a_text_become_digits(text, digits):
    assert with_digits(text) == digits
