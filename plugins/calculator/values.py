"""Exact arithmetic on values that remember how they were read."""

from dataclasses import dataclass, replace
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Underflow
from fractions import Fraction

DIGITS = 50
"""Of what has no exact fraction, such as a root. Smaller differences between two are noise."""
MAX_EXACT_BITS = 20_000
BOUNDED = Context(
    DIGITS + 10, Emin=-999, Emax=999, traps=[DivisionByZero, InvalidOperation, Overflow, Underflow]
)


@dataclass(frozen=True)
class Value:
    """A number, and the words that say how it came about."""

    number: Fraction
    words: str
    operation: str = ""
    """The last one that made it. Empty for a plain number."""
    is_percentage: bool = False
    is_exact: bool = True

    def inside(self, operation: str = "") -> str:
        """Its words as the left side of `operation`, in brackets unless it continues a run."""
        return self.words if self.operation in ("", operation) else f"({self.words})"


PI = Value(
    Fraction("3.141592653589793238462643383279502884197169399375105820974944"), "pi", is_exact=False
)


def combined(left: Value, operation: str, right: Value, number: Fraction) -> Value:
    words = f"{left.inside(operation)} {operation} {right.inside()}"
    return Value(number, words, operation, is_exact=left.is_exact and right.is_exact)


def added(left: Value, operation: str, right: Value) -> Value:
    """`operation` is "plus" or "minus". As on a pocket calculator, 80 plus 10% is 88."""
    change = right.number if operation == "plus" else -right.number
    if right.is_percentage and not left.is_percentage:
        whole = replace(left, words=left.inside(), operation="")
        return combined(whole, operation, right, left.number * (1 + change))
    total = combined(left, operation, right, left.number + change)
    is_noise = not total.is_exact and abs(total.number) * 10**DIGITS < abs(change)
    number = Fraction(0) if is_noise else total.number
    return replace(total, number=number, is_percentage=left.is_percentage and right.is_percentage)


def raised(base: Value, exponent: Value) -> Value:
    size = max(base.number.numerator.bit_length(), base.number.denominator.bit_length())
    words = f"{base.inside()} to the power of {exponent.inside()}"
    if base.number == 0 and exponent.number <= 0:
        raise ZeroDivisionError
    if exponent.number.denominator == 1 and size * abs(exponent.number) <= MAX_EXACT_BITS:
        number = base.number**exponent.number.numerator
        return Value(number, words, "power", is_exact=base.is_exact and exponent.is_exact)
    # An odd root of a negative number is real.
    is_real = base.number < 0 and exponent.number.denominator % 2 == 1
    power = BOUNDED.power(
        decimal(-base.number if is_real else base.number), decimal(exponent.number)
    )
    sign = -1 if is_real and exponent.number.numerator % 2 else 1
    return Value(sign * Fraction(f"{power:.{DIGITS + 4}e}"), words, "power", is_exact=False)


def decimal(number: Fraction) -> Decimal:
    return BOUNDED.divide(number.numerator, number.denominator)


def spoken(value: Decimal, places: int = 4) -> str:
    if value == 0:
        return "0"
    size, power = value.copy_abs(), value.adjusted()
    suffix = ""
    if not -7 < power < 18:
        size, suffix = BOUNDED.scaleb(size, -power), f" times 10 to the power of {power}"
    rounded = Decimal(f"{size:.{max(places, places - 1 - size.adjusted())}f}")
    about = "about " if abs(rounded - size) > size.scaleb(-40) else ""
    return f"{about}{'minus ' if value < 0 else ''}{rounded.normalize():f}{suffix}"
