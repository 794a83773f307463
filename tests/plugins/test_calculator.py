import runpy
from pathlib import Path

import pytest

from meanwhile import MeanwhileError

ROOT = Path(__file__).parents[2]
calculate = runpy.run_path(str(ROOT / "plugins/calculator.py"))["calculator_evaluate"]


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
