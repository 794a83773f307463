"""Orders such as "stop" and "cancel that". Code recognises them, so they work with any model."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from meanwhile.core.conductor.call import Call
from meanwhile.core.conductor.wording import FUNCTION_WORDS, label
from meanwhile.spoken.words import ASSISTANT_NAMES, POLITE_CLOSINGS, POLITE_OPENINGS, stem

Intent = Literal[
    "filler",
    "yes",
    "no",
    "stop",
    "thanks",
    "status",
    "progress",
    "repeat",
    "abilities",
    "routines",
    "cancel",
    "cancel_all",
    "pause",
    "step",
    "resume",
    "undo",
    "revert",
]
LONGEST_ORDER = 200

_POLITE_START = rf"(?:(?:{POLITE_OPENINGS}|no|wait|sorry|w?h?oops|(?:hang|hold) on) )*"
_WAKE_WORD = rf"^(?:(?:hey|ok|okay) )?(?:{ASSISTANT_NAMES}) | (?:{ASSISTANT_NAMES})$"
_MURMUR = r"m+(?: ?hm*)?|hm+|uh h?uh|u+h+|u+m+|er+m?|a+h+|oh|ahem"
_NOD = rf"{_MURMUR}|ok|okay|(?:all ?)?right|yeah|yep|yes|sure|i see|wow|nice|cool|interesting"
_POLITE_END = rf"(?: (?:{POLITE_CLOSINGS}|then))*"
_CANCEL = r"(?:cancel(?:led|ed)?|abort)"
_LAST = (
    r"(?:it|that|this)(?: one| change)?|what (?:you|i) (?:just )?did"
    r"|(?:the|that|my|your) (?:last|previous) (?:one|thing|change|action|step)(?: you did)?"
)
_JOB = r"(?: it| that| this| (?P<target>.+?))?"
_PATTERNS: dict[Intent, str] = {
    "no": r"no|nope|(?:dont|do not)(?: do (?:it|that))?|deny|refuse",
    "stop": r"stop(?: stop)*(?: it| that| talking| speaking)?|(?:be )?quiet|shut up"
    r"|(?:thats )?enough|never ?mind|forget it",
    "thanks": r"(?:great |good |perfect )?(?:thanks|thank you)(?: a lot| (?:very|so) much)?"
    r"|(?:i )?got it|i know|i heard(?: you| that)?",
    "filler": rf"(?:{_MURMUR})(?: (?:{_MURMUR})){{0,3}}",
    "status": r"(?:whats|what is|is anything) (?:still )?running(?: right)?|status"
    r"|what are you (?:working on|doing)|(?:are you|is it) (?:done|finished)(?: yet)?",
    "progress": r"(?:hows|how is|how are) (?:it|that|things|they|(?P<target>.+?))"
    r" (?:going|doing|coming along|getting on)",
    "repeat": r"(?:repeat(?: it| that| this| yourself| what you said)?(?: again)?"
    r"|say (?:it |that |this )?again|come again|pardon(?: me)?|what did you (?:just )?say"
    r"|what was that|(?:what was|whats|repeat) (?:the|your) (?P<target>question)"
    r"|i didnt (?:hear|catch|get) (?:that|it|you))",
    "abilities": r"what (?:else )?(?:can|do) you do(?: for me)?|what can you help(?: me)? with"
    r"|what (?:can|should) i (?:say|ask)(?: you)?|what are you (?:able to do|capable of)"
    r"|(?:tell|show) me what you can do|help"
    r"|what (?:can|should) i (?:say to|ask|do with) (?P<target>.+?)",
    "routines": r"(?:list|show|show me|tell me|what are)(?: all)?(?: my| the)? (?:saved )?"
    r"(?:routines|scripts)|(?:what|which) (?:saved )?(?:routines|scripts) "
    r"(?:do i have|have i (?:got|saved)|are there|are saved)",
    "cancel_all": rf"(?:{_CANCEL}|stop) (?:everything|all|it all|them all|all of them|both)",
    "cancel": rf"{_CANCEL}(?: it| that| this)?(?: one)?|(?:{_CANCEL}|stop) (?P<target>.+?)",
    "undo": rf"(?:i (?:want|need|would like) (?:you )?to |id like to |lets )?"
    rf"(?:undo(?: (?:{_LAST}))?|take (?:it|that) back)(?: again| too| as well)?",
    # These may be about something else, such as a commit, unless a change was just made.
    "revert": rf"(?:revert|reverse|scratch|roll back|take back) (?:{_LAST})"
    r"|(?:put|change|switch|set|roll) (?:it|that) back",
    "pause": rf"pause{_JOB}",
    "step": rf"step{_JOB}|(?:(?:take|do|run) )?(?:one|a|the next|next|another|one more) step",
    "resume": rf"(?:resume|unpause|continue|carry on|go on)(?: with)?{_JOB}",
}
# No word of the approval question counts as a yes, so that its echo cannot approve.
# "No, yes" and "wait, yes" are too unclear to count.
_YES = r"yes|yeah|yep|sure|of course|go ahead|do it|i approve|approved?|confirm(?:ed)?"
_CLEAR_YES = (
    rf"(?:ok |okay )?(?:{_YES})"
    rf"(?: (?:{_YES}|please|thanks|thank you|i do|(?:i )?(?:allow|run|send) (?:it|that)))*"
)
_ASSENT = (
    rf"(?:{_YES}|ok|okay|(?:all ?|thats )?right|(?:thats )?correct|exactly|please|ja|oui|si|sim)"
)
_REPAIR = re.compile(
    rf"(?:(?:{POLITE_OPENINGS}|wait|sorry|no|nope|w?h?oops) )*"
    r"(?:i (?:said|meant?|asked for)|(?:make|change) (?:that|it)|not|correction|scratch that"
    r"|(?:that|it) should (?:be|have been)|thats (?:wrong|not))\b"
)
_NO = re.compile(
    r"(?:(?:oh|um|uh|wait|sorry|actually|w?h?oops) )*(?:no|nope|nein|non) "
    r"(?!problem|worries|thank|rush|need|more)"
)
_SLIP = re.compile(r"(?:(?:oh|um|uh) )?(?:sorry|w?h?oops) (\w+(?: \w+){0,2})")
_ADDS = re.compile(
    r"\b(?:also|as well|another|in addition|more|a second \w+|both)\b|\btoo(?: please)?$"
    r"|\b(?:keep|leave) (?:that|it|the \w+)(?: one)? (?:and|but)\b"
)
_SMALL_WORDS = {"the", "my", "that", "this", "a", "of", "for", "to", "call", "job", "task", "tool"}


@dataclass(frozen=True)
class Order:
    """Words of the user's that code acts on by itself."""

    intent: Intent
    target: str = ""
    """The call that it is about, if the user named it."""


def is_always_an_order(text: str) -> bool:
    """Whether code takes these words for itself even when nothing is under way."""
    order = recognise(text)
    orders = ("filler", "stop", "status", "repeat", "abilities", "cancel", "cancel_all", "undo")
    return order is not None and order.intent in orders and not order.target


def calls_off(text: str) -> bool:
    """Whether it withdraws the latest request. "Stop the backup" is only about what it names."""
    order = recognise(text)
    orders = ("stop", "cancel", "cancel_all", "undo", "revert")
    return order is not None and order.intent in orders and not order.target


def recognise(text: str) -> Order | None:
    """The order that the whole of `text` is, if any."""
    if len(text) > LONGEST_ORDER:
        return None
    words = re.sub(_WAKE_WORD, "", " ".join(_words(text)))
    if re.fullmatch(_CLEAR_YES, words) and "?" not in text:
        return Order("yes")
    for intent, pattern in _PATTERNS.items():
        if match := re.fullmatch(f"{_POLITE_START}(?:{pattern}){_POLITE_END}", words):
            return Order(intent, match.groupdict().get("target") or "")
    return None


def is_nod(text: str) -> bool:
    """Whether it is what a listener says to keep a speaker going."""
    return bool(re.fullmatch(rf"(?:{_NOD})(?: (?:{_NOD})){{0,3}}", " ".join(_words(text))))


def agrees(text: str, question: str) -> bool:
    """Whether `text` is a yes that adds nothing to the question: "Okay", "Yes, close it"."""
    found = re.match(rf"{_ASSENT}\b(?: {_ASSENT}\b)*", words := " ".join(_words(text)))
    if found is None or "?" in text:
        return False
    harmless = {*_words(question.partition("?")[0]), "it", "that", "one", "do", "thanks"}
    return harmless.issuperset(words[found.end() :].split())


def opens_with_no(text: str) -> bool:
    return bool(_NO.match(" ".join(_words(text[:LONGEST_ORDER]))))


def is_repair(text: str, tool: str, *, after_question: bool) -> bool:
    """Whether it opens as a correction does. After a question, a bare "no" is its answer."""
    words = " ".join(_words(text[:LONGEST_ORDER]))
    if slip := _SLIP.fullmatch(words):  # "Sorry, seventeen", but not "Sorry, add eggs"
        return not set(slip[1].split()) & set(_words(label(tool)))
    objects = opens_with_no(text) and not after_question
    return objects or bool(_REPAIR.match(words)) or words.endswith(" instead")


def adds(text: str) -> bool:
    """Whether it asks for something beside what is there: "No, eggs as well"."""
    return bool(_ADDS.search(" ".join(_words(text))))


def asks_again(text: str, earlier: str) -> bool:
    words = " ".join(_words(text))
    return same_words(text, earlier) or bool(re.search(r"\b(?:again|another|more)\b", words))


def names(target: str, call: Call) -> bool:
    """Whether each word of `target` is in the call's name, description or arguments."""
    # Its progress can tell two of a kind apart, "the agent in shop", but names nothing alone.
    news = call.news if names_kind(target, call) else ""
    return describes(target, f"{_kind(call)} {call.arguments} {news}")


def names_kind(target: str, call: Call) -> bool:
    """Whether a word of `target` is about the call's tool, and not just in its values."""
    telling = set(_words(target)) - _SMALL_WORDS - FUNCTION_WORDS
    return any(describes(word, _kind(call)) for word in telling)


def _kind(call: Call) -> str:
    return f"{label(call.spec.name)} {call.spec.description}" + " script routine" * bool(
        call.job_id
    )


def describes(target: str, about: str) -> bool:
    """Whether each word of `target` that matters is in `about`."""
    words = _words(about)
    # "backup" names back_up, and "back up" names backup.
    known = {stem(word) for word in words + _joined_pairs(words)}
    wanted = [word for word in _words(target) if word not in _SMALL_WORDS]
    return all(stem(word) in known for word in wanted) or stem("".join(wanted)) in known


def same_words(first: str | None, second: str | None) -> bool:
    return bool(first and second and _words(first) == _words(second))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text.lower()))


def _joined_pairs(words: list[str]) -> list[str]:
    return [first + second for first, second in pairwise(words)]
