"""Sums."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, DecimalException, Overflow, localcontext
from typing import Annotated

from pydantic import Field

from meanwhile import MeanwhileError, Tools
from meanwhile.spoken import with_digits

tools = Tools()

MAX_LENGTH = 300
NUMBER = r"(\d*\.?\d+)"
REWRITES = [
    (r"^(what is|what's|calculate)|\bthe\b|[$€£]|[?=. ]+$", ""),
    (r"/ +/", "//"),
    (rf"^add {NUMBER} (?:and|to) ", r"\1 + "),
    (rf"^(?:subtract|take) {NUMBER} (?:away )?from (.+)", r"\2 - \1"),
    (r"^ *sum of (.+) and ", r"\1 + "),
    (r"^ *difference (?:between|of) (.+) and ", r"\1 - "),
    (r"^ *(?:multiply|product of) (.+) (?:by|and) ", r"(\1) * "),
    (r"^divide (.+) by ", r"(\1) / "),
    (r"^(double|twice)\b", "2 *"),
    (r"\b(?:a|(\d+)) thirds?\b", r"(0\1/3)"),
    (r"\(0/3\)", "(1/3)"),
    (r"\b(plus|add)\b", "+"),
    (r"\b(minus|negative|take away)\b|\N{MINUS SIGN}", "-"),
    (r"\b(times|multiplied by)\b|(?<![a-z])x(?![a-z])|\N{MULTIPLICATION SIGN}", "*"),
    (r"\b(divided by|over)\b|÷", "/"),
    (r"\b(raised )?to +power( of)?\b|\^", "**"),
    (r"\bsquared\b|²", "**2"),
    (r"\bcubed\b|³", "**3"),
    (r"(?<!cube )(square )?root of|√", "sqrt"),
    (rf"sqrt *{NUMBER}", r"sqrt(\1)"),
    (r" *\bper ?cent\b", "%"),
    # As on a pocket calculator, 80 + 10% is 88.
    (rf"^(.+)([+-]) *{NUMBER} *%$", r"(\1) * (1 \2 \3/100)"),
    (rf"{NUMBER} *% *off\b( of\b)?", r"(1 - \1/100) *"),
    (r"\bof\b", "*"),
    (rf"{NUMBER} *%(?! *[\d(])", r"(\1/100)"),
    (r"\bmod(ulo)?\b", "%"),
    (r"(?<![\d.])0+(?=\d)", ""),
]
OPERATORS: dict[type, Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda a, b: Decimal(math.floor(a / b)),
    ast.Mod: lambda a, b: a - b * math.floor(a / b),
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
ARITHMETIC_WORDS = (
    "+ - * / ^ % ( ) \N{MULTIPLICATION SIGN} ÷ $ € £ x plus add minus negative take away times "
    "multiplied divided by over raised to the power of off squared cubed square root percent per "
    "cent mod modulo pi double twice a third thirds sum product difference between and subtract "
    "from multiply divide"
)
ARITHMETIC = ARITHMETIC_WORDS.split()


@tools.action(
    "Calculate an arithmetic expression",
    idempotent=True,
    phrases=[
        # A list names the words that a slot may hold, beside numbers.
        (template, {"expression": ARITHMETIC})
        for template in (
            "[tell me] (what is|what are|how much is|calculate|compute|work out) {expression}",
            "[tell me] what {expression} is",
            "what (does|do) {expression} (equal|make|come to)",
            "{expression} (equals|is what|equals what|is how much)",
            "(do|solve|figure out|find|tell me|give me) {expression}",
            "what is the (answer|result|solution) (to|of|for) {expression}",
            "what do (you|I) get (if|when) (you|I) {expression}",
        )
    ],
)
def calculator_evaluate(
    expression: Annotated[
        str,
        Field(description="For example 12 * (3 + 4)", examples=["17 times 23", "15% of 80"]),
    ],
) -> str:
    if len(expression) > MAX_LENGTH:
        raise MeanwhileError(f"The expression is longer than {MAX_LENGTH} characters.")
    try:
        # Decimals of bounded size: 0.1 + 0.2 is 0.3, and a huge power fails at once.
        with localcontext(prec=50, Emax=999, Emin=-999):
            value = evaluate(ast.parse(in_symbols(expression), mode="eval").body)
            return f"The answer is {spoken(value)}."
    except ZeroDivisionError:
        raise MeanwhileError("A number cannot be divided by zero.") from None
    except (Overflow, OverflowError):
        raise MeanwhileError("The answer is too large to calculate.") from None
    except DecimalException:
        raise MeanwhileError("That has no answer among the real numbers.") from None
    except (SyntaxError, ValueError):
        raise MeanwhileError(
            f"I cannot read {expression!r}. Use numbers, + - * / ^ %, brackets and sqrt."
        ) from None


def in_symbols(expression: str) -> str:
    # Written fractions are divisions here: 6 / 1/2 and 2^1/2 must keep their order.
    text = with_digits(expression.replace("/", " / "))
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text).strip()
    return text


def evaluate(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(value=int() | float() as number):
            return +Decimal(str(number))
        case ast.Name(id="pi"):
            return Decimal(math.pi)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](evaluate(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](evaluate(left), evaluate(right))
        case ast.Call(func=ast.Name(id="sqrt"), args=[argument]):
            return evaluate(argument).sqrt()
    raise ValueError(node)


def spoken(value: Decimal, places: int = 4) -> str:
    if not value.is_finite():
        raise OverflowError
    if value == 0:
        return "0"
    size, power = abs(value), value.adjusted()
    suffix = ""
    if not -7 < power < 18:
        size, suffix = size.scaleb(-power), f" times 10 to the power of {power}"
    rounded = Decimal(f"{size:.{max(places, places - 1 - size.adjusted())}f}")
    about = "about " if abs(rounded - size) > size.scaleb(-40) else ""
    return f"{about}{'minus ' if value < 0 else ''}{rounded.normalize():f}{suffix}"
