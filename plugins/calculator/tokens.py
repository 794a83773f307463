"""A sum, in words or symbols, as numbers and operators. A word with no meaning here is an error."""

import re

from meanwhile import MeanwhileError
from meanwhile.spoken import with_digits

NUMBER = r"(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,3})?"
ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
CURRENCIES = (r"\$|\bdollars?\b", r"€|\beuros?\b", r"£|\bpounds?\b")
# Each token, and the ways to say it. Of two that begin alike, the longer comes first.
SAID = {
    "as%": r"as an? (?:percentage|per ?cent|%) of",
    "^": r"\*\*|\^|(?:raised )?to power(?: of)?|raised to",
    "//": r"//",
    "+": r"\+|plus|added to|increased by",
    "-": r"-",
    "more": r"more than",
    "less": r"less than",
    "minus": r"minus|negative|take away|less|(?:decreased|reduced) by",
    "*": r"\*|times|multiplied by|x|\N{MULTIPLICATION SIGN}|·",
    "/": r"/|divided by|over|÷",
    "mod": r"mod(?:ulo)?|(?<= )%(?= *[\d(])|%(?=\d)",
    "%": r"%|per ?cent",
    "squared": r"squared",
    "cubed": r"cubed",
    "sqrt": r"(?:square )?root(?: of)?|sqrt|√",
    "cbrt": r"cubed? root(?: of)?|cbrt|∛",
    "square": r"square of",
    "cube": r"cube of",
    "double": r"double|twice",
    "triple": r"triple",
    "!": r"!|factorial",
    "pi": r"pi|π",
    "off": r"off(?: of)?",
    "of": r"of",
    "then": r"(?:, ?)?(?:and )?then",
    "add": r"add(?: up)?|(?:sum|total) of",
    "subtract": r"subtract|take",
    "multiply": r"multiply|product of",
    "divide": r"divide",
    "difference": r"difference (?:between|of)",
    "increase": r"increase",
    "decrease": r"decrease|reduce",
    "and": r"(?:, ?)?and|,(?= )",
    "from": r"(?:away )?from",
    "to": r"to",
    "by": r"by",
    "(": r"[(\[]|open (?:bracket|parenthesis)",
    ")": r"[)\]]|close (?:bracket|parenthesis)",
}
_WHOLE_WORD = r"(?:(?<![a-z])|(?![a-z]))"
_TOKEN = re.compile(
    rf" *(?:(?P<number>{NUMBER})|"
    + "|".join(rf"(?P<t{at}>{said}){_WHOLE_WORD}" for at, said in enumerate(SAID.values()))
    + ")"
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


def tokens(expression: str) -> list[str]:
    text, position, found = _prepared(expression), 0, []
    while position < len(text):
        token = _TOKEN.match(text, position)
        if not token:
            word = text[position:].split()[0]
            raise MeanwhileError(f'I cannot read "{word}" in that sum. Can you say it another way?')
        found.append(token["number"] or list(SAID)[int(str(token.lastgroup)[1:])])
        position = token.end()
    return found


def _prepared(expression: str) -> str:
    text = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", " ".join(expression.lower().split()))
    if sum(bool(re.search(currency, text)) for currency in CURRENCIES) > 1:
        raise MeanwhileError("That sum mixes currencies, and I cannot convert money.")
    text = re.sub(r"^(?:what is|what's|calculate) |[?=. ]+$", "", text)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: f"^({power[0].translate(_SUPERSCRIPTS)})", text)
    text = re.sub(rf"\bto the (\d+(?:st|nd|rd|th)|{'|'.join(ORDINALS)})\b(?: power)?", _power, text)
    text = re.sub(
        r"(?<=\d)(/\d+) (?:of )?(?:a )?(?=dozen|hundred|thousand|\w+illion)", r"\1 of a ", text
    )
    # The units go last, or "5 dollars fifty" would be read as one number.
    text = re.sub("|".join((r"\bthe\b", *CURRENCIES)), "", with_digits(text))
    text = " ".join(text.split())
    # With spaces around it, 1/2 is one number. In 6/1/2 and 2^1/2 it is a division like any other.
    text = re.sub(r"(?:(?<![^ ÷])|(?<=[ ÷]-))\d+/\d+(?![\d.e/!(]| *(?:\^|\*\*))", r"(\g<0>)", text)
    if re.search(r"(?:/|÷|divided by|over) ?[\d.]+(?:\(| ?pi|π)", text):
        raise MeanwhileError("How much of that is below the line? Put it in brackets.")
    return re.sub(r"(?<=[\d)])(?=\(| ?pi|π|√)", "*", text)


def _power(found: re.Match[str]) -> str:
    ordinal = found[1]
    return f"^ ({ORDINALS.index(ordinal) + 2 if ordinal in ORDINALS else ordinal[:-2]})"
