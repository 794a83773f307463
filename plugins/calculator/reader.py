"""Works out a sum by recursive descent. Every token is used, or the user is asked.

From the loosest to the tightest: "then"; "add … to" and its like; plus and minus; times and
divided by; "of" and "off"; signs; powers; roots, percentages and brackets.
"""

import math
from dataclasses import replace
from fractions import Fraction

from meanwhile import MeanwhileError

from .values import PI, Value, added, combined, raised

MAX_FACTORIAL = 450
PRODUCTS = {"*": "times", "/": "divided by", "//": "divided, rounding down, by", "mod": "modulo"}
MULTIPLES = {"double": 2, "triple": 3}
POWERS = {"squared": 2, "cubed": 3, "square": 2, "cube": 3}
ROOTS = {"sqrt": ("square", 2), "cbrt": ("cube", 3)}
# Each verb, and the words that may come between its numbers.
VERBS = {
    "add": ("and", "to"),
    "subtract": ("from",),
    "multiply": ("by", "and"),
    "divide": ("by",),
    "difference": ("and",),
    "increase": ("by",),
    "decrease": ("by",),
}
WHICH_FIRST = "Which part of that comes first? Say it in steps with 'then', or use brackets."


class Reader:
    """Reads one sum from its tokens."""

    def __init__(self, tokens: list[str]) -> None:
        is_pair = len(tokens) == 3 and tokens[1] == "and"
        self._tokens, self._at = ["add", *tokens] if is_pair else tokens, 0

    def read(self) -> Value:
        value = self._request()
        while self._take("then"):
            value = self._next_step(value)
        if self._peek():
            raise self._unreadable()
        return value

    def _peek(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str:
        token = self._peek() if self._peek() in wanted else ""
        self._at += bool(token)
        return token

    def _unreadable(self) -> MeanwhileError:
        token, before = self._peek(), self._tokens[self._at - 1] if self._at else ""
        if token[-1:].isdigit() and before[-1:].isdigit():
            return MeanwhileError(f"What goes between {before} and {token}?")
        if not token:
            return MeanwhileError("That sum is not complete. What is the whole of it?")
        return MeanwhileError("I cannot read that sum. Can you say it another way?")

    def _request(self) -> Value:
        verb = self._take(*VERBS)
        if not verb and self._peek() == "minus" and "from" in self._tokens:  # "take away 5 from 9"
            verb = self._take("minus") and "subtract"
        value = self._sum()
        if verb:
            return self._by_verb(verb, value)
        if self._take("as%"):
            whole = self._last_operand()
            share = combined(value, "as a percentage of", whole, value.number / whole.number)
            return replace(share, is_percentage=True)
        if than := self._take("more", "less"):
            if value.operation:
                raise MeanwhileError(WHICH_FIRST)
            return added(self._last_operand(), "plus" if than == "more" else "minus", value)
        return value

    def _by_verb(self, verb: str, value: Value) -> Value:
        if verb == "subtract" and value.operation == "off":
            return value
        if self._peek() not in VERBS[verb]:
            if verb == "add" and value.operation == "plus":
                return value
            raise self._unreadable()
        while link := self._take(*VERBS[verb]):
            other = self._last_operand()
            if link in ("to", "from"):
                value, other = other, value
            value = _applied(verb, value, other)
            if link != "and" or verb == "difference":
                break
        return value

    def _next_step(self, value: Value) -> Value:
        if power := self._take("squared", "cubed"):
            return raised(value, _whole(POWERS[power]))
        verbs = {"+": "add", "-": "subtract", "minus": "subtract", "*": "multiply", "/": "divide"}
        step = self._take(*verbs, *verbs.values())
        if not step:
            raise self._unreadable()
        self._take("by")
        return _applied(verbs.get(step, step), value, self._last_operand())

    def _last_operand(self) -> Value:
        """In "subtract 5 from 12 times 2", nothing says what is doubled."""
        value = self._share()
        if self._peek() in ("+", "-", "minus", *PRODUCTS):
            raise MeanwhileError(WHICH_FIRST)
        return value

    def _sum(self) -> Value:
        value = self._product()
        while sign := self._take("+", "-", "minus"):
            term = self._product(follows_sign=True)
            if value.is_percentage and not term.is_percentage:
                raise MeanwhileError(f"{value.words} of what?")
            value = added(value, "plus" if sign == "+" else "minus", term)
        return value

    def _product(self, follows_sign: bool = False) -> Value:
        value = self._share()
        if follows_sign and value.is_percentage and self._peek() in PRODUCTS:
            raise MeanwhileError(WHICH_FIRST)  # 100 plus 10% times 2
        while operator := self._take(*PRODUCTS):
            value = _multiplied(value, operator, self._share())
        return value

    def _share(self) -> Value:
        if multiple := self._take(*MULTIPLES):
            self._take("of")
            return _multiplied(_whole(MULTIPLES[multiple]), "*", self._share())
        value = self._signed()
        if self._take("of"):
            whole = self._share()
            share = combined(value, "of", whole, value.number * whole.number)
            return replace(share, is_percentage=whole.is_percentage)
        if self._take("off"):
            whole = self._share()
            is_share = value.is_percentage or value.number < 1
            rest = whole.number * (1 - value.number) if is_share else whole.number - value.number
            if is_share and not value.is_percentage:  # "half off", but also "0.5 off"
                raise MeanwhileError(
                    "Is that an amount off, or a share? Say minus, or a percentage."
                )
            return combined(value, "off", whole, rest)
        return value

    def _signed(self) -> Value:
        sign = self._take("+", "-", "minus")
        if not sign:
            return self._power()
        value = self._signed()
        if sign == "+":
            return value
        # In writing, -3^2 is -9. People who say "minus three squared" mean either.
        if value.operation == "power" and (sign == "minus" or self._tokens[self._at - 1] in POWERS):
            raise MeanwhileError("Is the minus inside the power or outside it? Use brackets.")
        return replace(value, number=-value.number, words=f"minus {value.inside()}", operation="")

    def _power(self) -> Value:
        value = self._atom()
        if self._take("^"):
            exponent = self._signed()
            if self._tokens[self._at - 1] in POWERS:
                raise MeanwhileError(WHICH_FIRST)
            return raised(_as_base(value), exponent)
        while power := self._take("squared", "cubed"):
            value = raised(_as_base(value), _whole(POWERS[power]))
        return value

    def _atom(self) -> Value:
        if root := self._take(*ROOTS):
            name, degree = ROOTS[root]
            below = self._atom() if self._peek() == "(" else self._signed()
            value = raised(below, Value(Fraction(1, degree), ""))
            return replace(value, words=f"the {name} root of {below.inside()}", operation="root")
        if power := self._take("square", "cube"):
            return raised(_as_base(self._signed()), _whole(POWERS[power]))
        value = self._number()
        if self._take("!"):
            value = _factorial(value)
        if self._take("%"):
            words = f"{value.inside()}%"
            return Value(value.number / 100, words, is_percentage=True, is_exact=value.is_exact)
        return value

    def _number(self) -> Value:
        if self._take("pi"):
            return PI
        if self._take("("):
            value = self._sum()
            if not self._take(")"):
                raise self._unreadable()
            return value
        if not (token := self._peek())[-1:].isdigit():
            raise self._unreadable()
        self._at += 1
        return Value(Fraction(token), token)


def _whole(number: int) -> Value:
    return Value(Fraction(number), str(number))


def _as_base(value: Value) -> Value:
    return replace(value, operation=value.operation or "sign") if value.number < 0 else value


def _applied(verb: str, value: Value, other: Value) -> Value:
    if verb in ("multiply", "divide"):
        return _multiplied(value, "*" if verb == "multiply" else "/", other)
    if value.is_percentage and not other.is_percentage:
        raise MeanwhileError(f"{value.words} of what?")
    if verb == "difference":
        if other.is_percentage != value.is_percentage:
            raise MeanwhileError(f"{other.words} of what?")
        other, value = sorted((value, other), key=lambda each: each.number)
    return added(value, "plus" if verb in ("add", "increase") else "minus", other)


def _multiplied(left: Value, operator: str, right: Value) -> Value:
    if operator == "*":
        number = left.number * right.number
    elif operator == "/":
        number = left.number / right.number
    else:
        quotient, remainder = divmod(left.number, right.number)
        number = remainder if operator == "mod" else Fraction(quotient)
    return combined(left, PRODUCTS[operator], right, number)


def _factorial(value: Value) -> Value:
    if value.number > MAX_FACTORIAL:
        raise OverflowError
    if value.number < 0 or value.number.denominator != 1:
        raise MeanwhileError("Only a whole number from 0 up has a factorial.")
    return Value(Fraction(math.factorial(int(value.number))), f"{value.inside()} factorial")
