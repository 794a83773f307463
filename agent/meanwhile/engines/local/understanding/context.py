"""What the conversation so far adds to the user's latest words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from meanwhile.core.conductor.orders import recognise
from meanwhile.core.model_history import AssistantWords, Entry, ModelCall, UserWords
from meanwhile.spoken import words

MAX_FOLLOW_UP_WORDS = 8
MAX_TEXT = 500
_GOES_ON = re.compile(
    r"(?:(?:ok|okay|no|actually|oh) )*(?:and|also|plus|(?:what|how) about|same|make (?:it|that)"
    r"|i meant?)\b|.*\b(?:too|as well|instead|again|once more)$"
)
_POINTS_BACK = re.compile(
    r"(?<!\bis )(?<!\bwill )\b(?:it|them|(?:that|this)(?: one)?)\b(?!['\u2019]| is\b)"
    r"(?!(?<=that) (?:the|an?|my|our|i|we|you|he|she|they|there)\b)",  # "note that the car…"
    re.I,
)


@dataclass(frozen=True)
class Turn:
    words: str
    """What the user has said since anything else happened."""
    earlier_words: str = ""
    """Their turn before that, unless code took it as an order."""
    reply: str = ""
    """As much of the answer to that turn as was heard."""
    called: tuple[ModelCall, ...] = ()
    """The calls that it led to."""
    before: str = ""
    """All the text of that turn, and of what it led to."""

    @property
    def goes_on(self) -> bool:
        """Whether it asks for the last thing again with a change, as "and in Paris?" does."""
        answers_tool = bool(self.called) and self.before.endswith("?")  # "Which timer?"
        return self._is_short and (answers_tool or bool(_GOES_ON.match(words.plain(self.words))))

    @property
    def points_back(self) -> bool:
        return self._is_short and bool(_POINTS_BACK.search(self.words))

    def naming(self, thing: str) -> str:
        """The words with `thing` in place of "it"."""
        return _POINTS_BACK.sub(lambda _: thing, self.words, count=1)

    @property
    def _is_short(self) -> bool:
        return len(words.bare(self.words).split()) <= MAX_FOLLOW_UP_WORDS


def latest_turn(history: Sequence[Entry]) -> Turn:
    latest, before = _last_words(history)
    earlier, start = _last_words(history[:before])
    between = history[start:before]
    called = tuple(entry for entry in between if isinstance(entry, ModelCall))
    orders = [recognise(e.text) for e in between if isinstance(e, UserWords) and e.handled]
    if any(order is None or order.intent != "repeat" for order in orders):
        earlier = ""
    answers = [e.text for e in between if isinstance(e, AssistantWords) and e.kind == "answer"]
    texts = " ".join(e.text[:MAX_TEXT] for e in between if not isinstance(e, ModelCall))
    return Turn(latest, earlier, " ".join(answers[-1:] if orders else answers), called, texts)


def _last_words(history: Sequence[Entry]) -> tuple[str, int]:
    """The last run of the user's words, and where it begins."""
    run: list[str] = []
    start = 0
    for index in reversed(range(len(history))):
        entry = history[index]
        if isinstance(entry, UserWords) and not entry.handled:
            run.insert(0, entry.text)
            start = index
        elif run:
            break
    return " ".join(run), start
