"""Checks by code on a weak model's judgement. They know English; other words pass unchecked."""

import json
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.history import CallAnswer, Entry, LateResult, ModelCall, UserWords
from meanwhile.routing.schemas import fields
from meanwhile.tools.spec import ToolSpec


class _Bar(NamedTuple):
    """What a call must reach. Set on SmolLM2 1.7B; a stronger model is far to one side."""

    odds: float
    """Of a call over words, as a logarithm. Below zero, since a small model would sooner talk."""
    odds_after_calls: float
    """Higher, since a model that has made a call is inclined to make another."""
    name_probability: float
    """Low when the model wanted a tool that it does not have, and the grammar chose for it."""


# The odds do not count here: after a few refusals in a row the model would refuse anything.
_ONLY_THE_TOOL = _Bar(odds=-math.inf, odds_after_calls=-math.inf, name_probability=0.02)
_NEVER = _Bar(odds=math.inf, odds_after_calls=math.inf, name_probability=1.0)
_MENTIONED = _Bar(odds=-7.0, odds_after_calls=-4.0, name_probability=0.02)
_ARGUMENTS_SAID = _Bar(odds=-5.0, odds_after_calls=-1.5, name_probability=0.5)
_NOTHING_SHARED = _Bar(odds=-5.0, odds_after_calls=2.0, name_probability=0.5)

RECENT_ENTRIES = 8

_FILLERS = frozenset(
    re.findall(
        r"\w+",
        """about all and any are but can could current does for from get give has have how into
        its let not now off one out please say set should some tell than that the their them then
        there this use user was what when where which who why will with would you your""",
    )
)
_NUMBER = re.compile(
    r"\d|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|half|quarter)\b"
)
_SEVERAL_STEPS = re.compile(
    r"\b(?:script|then|each|every|all|times|twice|after|until|if)\b|\w\W+wait\b", re.IGNORECASE
)
_FOLLOWS_ON = re.compile(r"(?:and|also|another|plus)\b|.*\b(?:too|as well)\W*$")
_PATH_START = re.compile(r'="([A-Z]:[\\/]|/\w+/)')
_FORBIDS = re.compile(
    r"(?:(?:no|please|actually|wait|oh|okay|ok)\W+)*"
    r"(?:don't|do not|never|no need to|i don't (?:want|need))"
    r"(?! (?:forget|mind|let|know|remember|you)\b)"
    r"(?:(?!\b(?:but|just|instead)\b)[^,;.!?])*(?:, please)?\W*"
)
_DONE = r"(?:\w{2,}ed|set|sent|done|made|put|run|written|shut)"
_CLAIM = re.compile(
    rf"(?:(?:ok|okay|sure|alright|of course|got it)\W+)?"
    rf"(?:i(?:'ve| have)(?: just| now)? {_DONE}\b(?! to\b)"
    rf"|i(?:'ll| will) (?!be\b|try|need|have|tell|explain|do my|see|talk|help|miss)\w+"
    r"|(?:the |your )?(?:\w+ ){1,3}(?:has been|have been|(?:is|are) (?:now|turned|switched))"
    rf" (?:{_DONE}|on|off)\b"
    rf"|(?:\w+ )?(?:set|sent|done|saved|added|ordered|booked|started|deleted)(?:[.!]|$| for\b))"
)
_ASKS_FOR_WORDS = re.compile(
    r"(?:wh\w+|how|is|are|was|were|did|do|does|has|have|tell me|explain|thanks?|hello|hi|good)\b"
)


class Doubt:
    """Whether a call is sure enough. The more of it the user said, the lower the bar."""

    def __init__(self, prompt: Prompt, odds: float) -> None:
        self._odds = odds
        self._correcting = prompt.report is not None
        self._words = latest_words(prompt.history)
        self._after_calls = any(isinstance(e, ModelCall) for e in prompt.history[-RECENT_ENTRIES:])
        self._called = {entry.name for entry in prompt.history if isinstance(entry, ModelCall)}

    def allows(
        self, tool: ToolSpec, name_log_probability: float = 0.0, arguments: str | None = None
    ) -> bool:
        """What is not known yet counts in the call's favour."""
        bar = self._bar(tool, arguments)
        odds = bar.odds_after_calls if self._after_calls else bar.odds
        return self._odds >= odds and math.exp(name_log_probability) > bar.name_probability

    def _bar(self, tool: ToolSpec, arguments: str | None) -> _Bar:
        if self._correcting:
            return _MENTIONED
        if mentions(self._words, tool):
            return _MENTIONED if _stems(self._words) - _tool_stems(tool) else _ONLY_THE_TOOL
        if (
            tool.sends_out
            and tool.name in self._called
            and not _FOLLOWS_ON.match(_plain(self._words))
        ):
            return _NEVER  # having saved one note, it would save every request that it cannot meet
        if fields(tool.parameters) and (arguments is None or _said(arguments, self._words)):
            return _ARGUMENTS_SAID
        return _NOTHING_SHARED


def latest_words(history: Sequence[Entry]) -> str:
    """What the user has said since anything else happened."""
    words: list[str] = []
    for entry in reversed(history):
        if isinstance(entry, UserWords) and not entry.handled:
            words.insert(0, entry.text)
        elif words:
            break
    return " ".join(words)


def forbids_action(words: str) -> bool:
    """Whether all that `words` say is not to do something."""
    return bool(_FORBIDS.fullmatch(_plain(words)))


def mentions(words: str, tool: ToolSpec) -> bool:
    """Whether `words` share a telling word with the tool's name or description."""
    return bool(_stems(words) & _tool_stems(tool))


def most_calls(words: str) -> int:
    """One for each thing that `words` can have asked for. A lost model lists every tool."""
    return 1 + len(
        re.findall(r"(?:[,;.?!]\s+|\b(?:and|then|also|both)\b\s+)+(?=\w)", _plain(words))
    )


def may_ask_for_action(words: str) -> bool:
    return not (_ASKS_FOR_WORDS.match(_plain(words)) or forbids_action(words))


def claims_action(sentence: str) -> bool:
    """Whether `sentence` says that something was done or will be, as in "Reminder set."."""
    return bool(_CLAIM.match(_plain(sentence)))


def invents_path(written: str, prompt: Prompt) -> bool:
    """Whether the calls hold an absolute path that begins like nothing the model was shown."""
    start = _PATH_START.search(written)
    return start is not None and start[1] not in repr(prompt)


def echoes_running_call(call: RequestedCall, tool: ToolSpec, history: Sequence[Entry]) -> bool:
    """Whether `call` repeats one that is still running, though the user spoke of something else."""
    running = {e.call_id for e in history if isinstance(e, CallAnswer) and not e.final}
    running -= {e.call_id for e in history if isinstance(e, LateResult)}
    return not mentions(latest_words(history), tool) and any(
        isinstance(entry, ModelCall)
        and entry.call_id in running
        and entry.name == call.name
        and json.dumps(json.loads(entry.arguments), ensure_ascii=False) == call.arguments
        for entry in history
    )


def _said(arguments: str, words: str) -> bool:
    """Whether any value in `arguments` can have come from `words`."""
    values = re.sub(r'"\w+":', "", arguments)
    numbers = re.search(r"\d", values) and _NUMBER.search(_plain(words))
    return bool(numbers or _stems(values) & _stems(words))


def _tool_stems(tool: ToolSpec) -> set[str]:
    return _stems(f"{tool.name} {tool.description}")


def _plain(text: str) -> str:
    return text.strip().lower().replace("\u2019", "'")


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {word.removesuffix("s")[:4] for word in words if word not in _FILLERS}


def takes_a_task(tool: ToolSpec) -> bool:
    """Whether it has a script written for a task in words."""
    return tool.is_job and "task" in tool.parameters.get("properties", {})


def may_need_a_script(words: str) -> bool:
    """A tool that can do anything would otherwise draw requests that no tool is for."""
    return bool(_SEVERAL_STEPS.search(words))
