"""How long a pause must last to end the user's turn, going by the words before it."""

import re
from collections.abc import Callable

from meanwhile.core.conductor.orders import recognise
from meanwhile.spoken import with_digits, words

COMPLETE = 0.4
USUAL = 0.6
UNFINISHED = 1.6

# Words that hardly ever end a request. "On", "off", "it" and "that" often do.
_DANGLING = re.compile(
    r"(?:.* )?(?:a|an|the|my|your|our|their|and|or|but|because|if|whether|than|plus|minus"
    r"|divided|multiplied|between|into|every|u+h+|u+m+|e+r+m?|says|saying|named"
    r"|(?:remind|wake|tell|give|show) me(?: up)?|(?:can|could|would|will) you(?: please)?"
    r"|(?:note|remember|down|me) that|(?:turn|switch) (?:on|off)|whats|wheres"
    r"|(?:what|who|where) is|how (?:do|can) i(?: get to)?"
    r"|(?:^|(?<=please )|(?<=you ))(?:set|add)"
    r"|how (?:many|much)|i (?:want|need)|id like)"
)
# These end a question in good grammar ("what is it made of"), but no other sentence.
_LOOSE = re.compile(r"(?:.* )?(?:to|for|at|in|of|from|with|about|by|until|called|is|are)")
_ASKS_WHAT = re.compile(r"(?:.* )?(?:what|whats|where|wheres|who|whos|which|how)\b")
_NAMES_WHAT_IT_ASKS = re.compile(
    r"(?:what|how|whats|what is|what are) (?:about|the \w+(?: like)? \w+|time is it \w+)"
    r"|.*\b(?:weather|forecast|temperature|time)(?: like)? (?:in|for|at)|.*\d.* (?:by|to|in|of)"
)
_WHOLE_AS_IT_IS = re.compile(
    r"(?:.* )?(?:(?:log|sign|zoom|check|come|plug it|plugged|logged) in|(?:want|have|need) not to"
    r"|(?:it|that|they|you|we) (?:is|are)|(?:vitamin|plan|letter|option|list) a)"
)
# What Whisper writes where the speaker trails off. It is all there is to go by in other languages.
_TRAILS_OFF = re.compile(r"(?:\.\.\.|[\u2026,\u2014\uff0c\u3001-])$")
_AMOUNT = re.compile(r"(?:\d|\b(?:second|minute|hour|day|week|half|oclock|am|pm|percent)s?)$")
# "Set a timer for ten": Whisper ends it with a full stop, but the unit is still to come.
_LACKS_UNIT = re.compile(r".*\b(?:timer (?:for|of)|remind me in|down from|set an?) \d+")
_LACKS_FACTOR = re.compile(r"(?:what|how much).*\d (?:times|over)")
# Whisper may take the last word of "remind me to" or "a timer for" for one that sounds the same.
_MISSPELT = re.compile(r"(?:.* )?(?:remind me (?:too|2)|a timer 4)")
# As one word, these are also how a longer request begins: "cancel ... the timer".
_MAY_GO_ON = ("cancel", "pause", "resume", "no", "yes", "filler", "abilities")
# Said from habit while it is still listening, these reach the recogniser.
_WAKE_WORDS = {words.plain(wake_word) for wake_word in words.WAKE_WORDS}


def patience(text: str, is_phrase: Callable[[str], bool], language: str = "en") -> float:
    """In seconds. `is_phrase` tells whether the words are a tool's complete phrase."""
    if _TRAILS_OFF.search(text) or words.plain(text) in _WAKE_WORDS:
        return UNFINISHED
    if language != "en":
        return USUAL
    plain = words.plain(with_digits(text))
    if _is_unfinished(plain):
        return UNFINISHED
    order = recognise(text)
    if order and not order.target:
        return USUAL if order.intent in _MAY_GO_ON and " " not in plain else COMPLETE
    # "Ten minutes ... and thirty seconds".
    return COMPLETE if is_phrase(text) and not _AMOUNT.search(plain) else USUAL


def _is_unfinished(plain: str) -> bool:
    if _WHOLE_AS_IT_IS.fullmatch(plain):
        return False
    if _DANGLING.fullmatch(plain):
        return not re.fullmatch(r"(?:u+h+|u+m+|e+r+m?)", plain)  # alone, it is a listener's noise
    if _LOOSE.fullmatch(plain):
        return not _ASKS_WHAT.match(plain) or bool(_NAMES_WHAT_IT_ASKS.fullmatch(plain))
    return any(rule.fullmatch(plain) for rule in (_LACKS_UNIT, _LACKS_FACTOR, _MISSPELT))
