"""A call in natural words, such as "Close ticket 12?". The card has the exact values."""

import re
from typing import Any
from urllib.parse import urlsplit

from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.policy import Verdict
from meanwhile.core.conductor.wording import Value, label, values_in
from meanwhile.core.tool_spec import ToolSpec

LONGEST_ACTION = 12
"""Words. A longer description is no sentence to ask."""
LONGEST_VALUE = 120
MOST_VALUES = 5

_REASONS = {
    Verdict.CONFIRM: stock_replies.NEEDS_APPROVAL,
    Verdict.OUTSIDE_TEXT: stock_replies.AFTER_OUTSIDE_TEXT,
    Verdict.MAY_HAVE_RUN: stock_replies.MAY_HAVE_RUN,
}
_END_OF_ACTION = re.compile(r"[.;:!?](?:\s|$)|\n| \(| - | (?:that|which|such as|given|so) ")
_ASIDE = re.compile(r", (?:or|and|but|once|with|by|as|in|to|for|from|if) |,$")
_NO_VERB = re.compile(r"(?:an?|the|this|tool|use|used|useful|when|if|for)\b", re.IGNORECASE)
_ARTICLE = r"\b(?:an?|one|the)"
_END_OF_NOUN = r"(?= (?:to|from|in|on|as|about|for|by)\b|$)"
_PREPOSITIONS = ("to", "from", "at", "on", "in", "about", "by", "for", "until")
_CODE = re.compile(
    r"(?=[\w-]*\d[\w-]*\d)(?=[\w-]*[a-zA-Z])[\w-]{12,}|(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}"
)


def shown(verdict: Verdict, tool: ToolSpec, arguments: dict[str, Any]) -> str:
    """What the card of a waiting call says."""
    return _REASONS.get(verdict) or spoken(verdict, tool, arguments)


def spoken(verdict: Verdict, tool: ToolSpec, arguments: dict[str, Any]) -> str:
    """Where more than a guess is at stake its last words are fixed, so no echo passes for a yes."""
    deed = _in_words(tool, arguments)
    if verdict in _REASONS:
        return f"{_REASONS[verdict]} I am about to {deed}. Do you allow that?"
    question = f"{deed[0].upper()}{deed[1:]}?"
    if verdict is Verdict.FOR_GOOD:
        return f"{question} {stock_replies.FOR_GOOD}"
    return question


def _in_words(tool: ToolSpec, arguments: dict[str, Any]) -> str:
    action, rest = _action(tool), []
    values = list(values_in(arguments, tool.parameters))
    names = [given.name for given in values]
    for given in values[:MOST_VALUES]:
        filled = _filled(action, given) if names.count(given.name) == 1 else action
        if filled == action:
            rest.append(given)
        action = filled
    action = action.replace("\0", "")
    if len(rest) == 1 and _speaks_for_itself(rest[0]):
        return f"{action}: {_said(rest[0])}"
    details = [_detail(given) for given in rest]
    return ", ".join([action, *details, *["and more on screen"] * (len(values) > MOST_VALUES)])


def _action(tool: ToolSpec) -> str:
    """The description's first clause, if it reads as an order."""
    clause = _END_OF_ACTION.split(tool.description.strip(), 1)[0]
    clause = _ASIDE.split(clause, 1)[0]
    verb, _, rest = clause.partition(" ")
    if not verb.isalpha() or _NO_VERB.match(verb) or clause.count(" ") >= LONGEST_ACTION:
        return f"run {label(tool.name)}"
    verb = re.sub(r"(?:(?<=[cs]h)e|(?<![su]))s$", "", verb.lower())  # "Closes", "Pushes"
    rest = re.sub(r"\bthe user('s)?", lambda found: "your" if found[1] else "you", rest)
    return f"{verb} {rest}".strip()


def _filled(action: str, given: Value) -> str:
    """`action` with the value in the place of the words that stand for it, if there are any."""
    name, value = label(given.name), _said(given)
    noun = re.sub(r" ?\b(?:id|number|name)$", "", name)
    if isinstance(given.value, bool) or _is_code(given):
        return action
    # A NUL keeps an article inside a value from being taken for the description's.
    kept = value.replace(" ", "\0 ")
    if (
        found := re.search(rf"{_ARTICLE} (?:\w+ )??({re.escape(noun)}){_END_OF_NOUN}", action)
        if noun
        else None
    ):
        words = f"the\0 {kept} {noun}" if name.endswith(" name") else f"{noun} {kept}"
    elif name in ("id", "number") and (
        found := re.search(rf"{_ARTICLE} (?:\w+ )??(\w+)('s)?(?:{_END_OF_NOUN}|(?<='s))", action)
    ):
        words = f"{found[1]} {kept}{found[2] or ''}"
    elif isinstance(given.value, str) and (found := re.search(r"\bsome(?:one|thing)\b", action)):
        words = kept
    else:
        return action
    return action[: found.start()] + words + action[found.end() :]


def _speaks_for_itself(given: Value) -> bool:
    is_text = isinstance(given.value, str) and not _is_code(given)
    return is_text and label(given.name) not in _PREPOSITIONS


def _detail(given: Value) -> str:
    name = label(given.name)
    if isinstance(given.value, bool):
        return f"{'with' if given.value else 'without'} {name}"
    if _is_code(given):
        return f"with the {name} on screen"
    if name in _PREPOSITIONS:
        return f"{name} {_said(given)}"
    return _said(given) if name == "when" else f"with {name} {_said(given)}"


def _is_code(given: Value) -> bool:
    return isinstance(given.value, str) and bool(_CODE.fullmatch(given.value[:LONGEST_VALUE]))


def _said(given: Value) -> str:
    text = " ".join(str(given.value).replace("_", " ").split()).rstrip(".?!")
    if re.fullmatch(r"https?://[\w.:@-]+(?:[/?#]\S*)?", str(given.value), re.ASCII):
        return f"a link to {urlsplit(str(given.value)).hostname}"
    if len(text) > LONGEST_VALUE:
        return f"{text[:LONGEST_VALUE].rsplit(' ', 1)[0]}, and more on screen"
    return text
