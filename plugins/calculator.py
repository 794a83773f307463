"""Arithmetic, in symbols or in the words that people say."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, DecimalException, Overflow, localcontext
from typing import Annotated

from meanwhile import MeanwhileError, Tools

tools = Tools()

MAX_LENGTH = 300
NUMBER = r"(\d*\.?\d+)"
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
TEENS = "fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(f"{SMALL} {TEENS}".split())} | {
    word: 10 * value for value, word in enumerate(TENS.split(), start=2)
}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
WORD = rf"(?:{'|'.join(WORDS)})\b"
SCALE = rf"(?:{'|'.join(SCALES)})\b"
NUMBER_IN_WORDS = (
    rf"\b(?:{WORD}|(?:a|{NUMBER}) {SCALE})(?:[ -]{SCALE}(?: and(?= {WORD}))?|[ -]{WORD})*"
)
REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^(what is|what's|calculate)|\bthe\b|[$€£]|[?=. ]+$", ""),
    (r"(?<=\d) point ([\d ]*\d)", lambda match: "." + match[1].replace(" ", "")),
    (r"\bplus\b", "+"),
    (r"\b(minus|negative)\b|\N{MINUS SIGN}", "-"),
    (r"\b(times|multiplied by)\b|(?<![a-z])x(?![a-z])|\N{MULTIPLICATION SIGN}", "*"),
    (r"\b(divided by|over)\b|÷", "/"),
    (r"\b(raised )?to +power( of)?\b|\^", "**"),
    (r"\bsquared\b|²", "**2"),
    (r"\bcubed\b|³", "**3"),
    (r"square root of|√", "sqrt"),
    (rf"sqrt *{NUMBER}", r"sqrt(\1)"),
    (r" *\bper ?cent\b", "%"),
    # As on a pocket calculator, 80 + 10% is 88.
    (rf"^(.+)([+-]) *{NUMBER} *%$", r"(\1) * (1 \2 \3/100)"),
    (rf"{NUMBER} *% *of\b", r"(\1/100) *"),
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


@tools.action("Calculate an arithmetic expression", idempotent=True)
def calculator_evaluate(expression: Annotated[str, "For example 12 * (3 + 4)"]) -> str:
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
    text = " ".join(expression.lower().split())
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = re.sub(NUMBER_IN_WORDS, in_digits, text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text).strip()
    return text


def in_digits(match: re.Match[str]) -> str:
    """Words that make no one number stay apart: "one four" is 1 4, as after "point"."""
    numbers = []
    total = group = Decimal(0)
    room = math.inf
    for word in re.split(r" and |[ -]", match[0]):
        if word == "hundred":
            group, room = group * 100, 100
        elif word in SCALES:
            total, group, room = total + group * SCALES[word], Decimal(0), 1000
        else:
            value = Decimal(1 if word == "a" else WORDS.get(word, word))
            if value >= room:
                numbers.append(total + group)
                total = group = Decimal(0)
            group, room = group + value, 10 if value >= 20 else 0
    return " ".join(f"{number:f}" for number in [*numbers, total + group])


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


def spoken(value: Decimal) -> str:
    if not value.is_finite():
        raise OverflowError
    if value == 0:
        return "0"
    size, power = abs(value), value.adjusted()
    suffix = ""
    if not -7 < power < 18:
        size, suffix = size.scaleb(-power), f" times 10 to the power of {power}"
    rounded = round(size, max(4, 3 - size.adjusted()))
    about = "about " if abs(rounded - size) > size.scaleb(-40) else ""
    return f"{about}{'minus ' if value < 0 else ''}{rounded.normalize():f}{suffix}"
