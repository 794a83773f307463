"""Sums."""

import re
from decimal import DecimalException, Overflow, Underflow

from meanwhile import MeanwhileError, Tools

from .reader import Reader
from .tokens import tokens
from .values import decimal, spoken

tools = Tools()

MAX_LENGTH = 300
ARITHMETIC_WORDS = (
    "+ - * / ^ % ( ) \N{MULTIPLICATION SIGN} ÷ $ € £ x plus add minus negative take away times "
    "multiplied divided by over raised to the power of off squared cubed square cube root percent "
    "per cent mod modulo pi double twice triple a sum product difference between and subtract "
    "from multiply divide then factorial as percentage"
)
ARITHMETIC = ARITHMETIC_WORDS.split()


@tools.action(
    "Work out a sum, or any other arithmetic",
    read_only=True,
    idempotent=True,
    phrases=[
        # A list names the words that a slot may hold, beside numbers.
        (template, {"expression": ARITHMETIC})
        for template in (
            "[tell me] (what is|what are|how much is|calculate|compute|work out) {expression}",
            "what (does|do) {expression} (equal|make|come to)",
            "{expression} (equals|is what|equals what|is how much)",
        )
    ],
)
def calculator_evaluate(expression: str) -> str:
    if len(expression) > MAX_LENGTH:
        raise MeanwhileError(f"The sum is longer than {MAX_LENGTH} characters.")
    try:
        value = Reader(tokens(expression)).read()
        answer = spoken(decimal(value.number * (100 if value.is_percentage else 1)))
    except ZeroDivisionError:
        raise MeanwhileError("A number cannot be divided by zero.") from None
    except (Overflow, OverflowError):
        raise MeanwhileError("The answer is too large to calculate.") from None
    except Underflow:
        raise MeanwhileError("The answer is too small to calculate.") from None
    except DecimalException:
        raise MeanwhileError("That has no answer among the real numbers.") from None
    except RecursionError:
        raise MeanwhileError("That sum has too many brackets inside each other.") from None
    if value.is_percentage and not value.operation:
        answer = spoken(decimal(value.number))
    elif value.is_percentage:
        answer += "%"
    reading = re.sub(r"\((\d+) divided by (\d+)\)", r"(\1/\2)", value.words)
    return f"{reading[0].upper()}{reading[1:]} is {answer}."
