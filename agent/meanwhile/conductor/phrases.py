"""The phrases that code acts on with no model, so that they work however weak the model is."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from meanwhile.conductor import lines
from meanwhile.conductor.calls import Call

Intent = Literal["filler", "stop", "thanks", "status", "cancel", "cancel_all"]

_POLITE_START = r"(?:(?:ok|okay|oh|no|hey|wait|actually|please|just|(?:can|could) you) )*"
_POLITE_END = r"(?: (?:please|now|then|thanks|thank you))*"
_CANCEL = r"(?:cancel(?:led|ed)?|abort)"
_PATTERNS: dict[Intent, str] = {
    "filler": r"(?:m+ ?h?m+|hm+|uh huh|u+h+|u+m+|er+m?|a+h+)",
    "stop": r"stop(?: stop)*(?: it| that| talking| speaking)?|(?:be )?quiet|shut up"
    r"|(?:thats )?enough|never ?mind|forget it",
    "thanks": r"(?:great |good |perfect )?(?:thanks|thank you)(?: a lot| (?:very|so) much)?"
    r"|(?:i )?got it|i know|i heard(?: you| that)?",
    "status": r"(?:whats|what is|is anything) (?:still )?running(?: right)?|status"
    r"|what are you (?:working on|doing)|(?:are you|is it) (?:done|finished)(?: yet)?",
    "cancel_all": rf"(?:{_CANCEL}|stop) (?:everything|all|it all|them all|all of them|both)",
    "cancel": rf"{_CANCEL}(?: it| that| this)?(?: one)?|(?:{_CANCEL}|stop) (?P<target>.+?)",
}
_SMALL_WORDS = {"the", "my", "that", "this", "a", "of", "for", "to", "call", "job", "task", "tool"}


@dataclass(frozen=True)
class Phrase:
    intent: Intent
    target: str = ""
    """What to cancel, if the user named it."""


def recognise(text: str) -> Phrase | None:
    """The phrase that the whole of `text` is, if any."""
    words = " ".join(_words(text))
    for intent, pattern in _PATTERNS.items():
        if match := re.fullmatch(f"{_POLITE_START}(?:{pattern}){_POLITE_END}", words):
            return Phrase(intent, match.groupdict().get("target") or "")
    return None


def names(target: str, call: Call) -> bool:
    """Whether each word of `target` is in the call's name, description or arguments."""
    about = f"{lines.label(call.spec.name)} {call.spec.description} {call.arguments}"
    words = _words(about)
    # "backup" names back_up, and "back up" names backup.
    known = {_stem(word) for word in words + _joined_pairs(words)}
    wanted = [word for word in _words(target) if word not in _SMALL_WORDS]
    return all(_stem(word) in known for word in wanted) or _stem("".join(wanted)) in known


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text.lower()))


def _joined_pairs(words: list[str]) -> list[str]:
    return [first + second for first, second in pairwise(words)]


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(ing|es|e|s)$", "", word)
