"""Tells an answer to a tool's question from the user talking about something else.

No model is asked, so it is the same on every engine. The first row that fits decides:

| The words                                        | With choices      | With none         |
|--------------------------------------------------|-------------------|-------------------|
| are a choice                                     | the answer        |                   |
| "cancel that", "never mind"                      | cancel its call   | cancel its call   |
| "hold on", "not now"                             | set it aside      | set it aside      |
| another order, such as "stop"                    | are obeyed        | are obeyed        |
| describe one choice, or give its place           | the answer        |                   |
| "no", "neither"                                  | cancel its call   | the answer        |
| went to the model once, and are said again       | go to the model   | the answer        |
| ask something, or are a tool's phrase or name    | go to the model   | go to the model   |
| are few, for the first time                      | ask again         | the answer        |
| any others                                       | go to the model   | the answer        |
"""

import re
from collections.abc import Callable
from enum import Enum, auto

from meanwhile.core.conductor import orders
from meanwhile.core.conductor.asking import OpenQuestion
from meanwhile.core.conductor.call_flow import CallFlow
from meanwhile.core.conductor.replies import Ending
from meanwhile.core.conductor.wording import label
from meanwhile.core.question import Question
from meanwhile.spoken.words import ASSISTANT_NAMES, bare, plain, stems

FEW_WORDS = 3

_GIVES_UP = re.compile(r"(?:no )?(?:never ?mind|forget (?:it|that|about it))")
_NEITHER = re.compile(r"(?:no )?(?:neither|none)(?: one| of (?:them|those))?")
_LATER = re.compile(
    r"wait(?: a (?:second|moment|minute))?|(?:hang|hold) on|(?:one|a) (?:second|moment|sec)"
    r"|not (?:now|yet)|(?:ask me )?later|let me (?:think|see|check)|i dont know(?: yet)?"
)
_QUESTION = re.compile(
    r"(?!(?:what|how) about)(?:wh(?:at|en|ere|o|y|ich)s?|hows?|is|are|was|were|did|does|has"
    r"|(?:do|have|am|will|should) (?:i|we|you|it))\b"
)
_NEW_SUBJECT = re.compile(
    r"(?:(?:wait|sorry|oh|um|uh|but|actually|(?:hang|hold) on) )*"
    rf"(?:(?:can|could|would|will) you|(?:hey |ok |okay )?(?:{ASSISTANT_NAMES})|tell me"
    r"|by the way|before (?:that|i answer)) "
)


class Reading(Enum):
    """What words mean that are no answer."""

    CANCEL = auto()
    LATER = auto()
    UNCLEAR = auto()
    OTHER = auto()


class Answers:
    """Applies the user's words to the open questions."""

    def __init__(self, flow: CallFlow, is_phrase: Callable[[str], bool]) -> None:
        self._flow, self._asking, self._is_phrase = flow, flow.asking, is_phrase

    @property
    def put(self) -> OpenQuestion | None:
        """The question that the user has just heard, or is hearing."""
        asked, speech = self._asking.current, self._flow.replies.current
        is_sounding = speech is not None and speech.kind == "question" and speech.started
        return asked if asked and (asked.phase == "asked" or is_sounding) else None

    def take(self, text: str, *, typed: bool, over_speech: bool) -> bool:
        """True if the words were about a question, and need nothing more."""
        if (asked := self.put) is None:
            return self._take_by_name(text, typed=typed)
        reading = self._read(text, asked)
        if reading is Reading.OTHER:
            asked.passed_on = text
            return self._take_by_name(text, typed=typed)
        if over_speech and self._may_be_echo(text, asked):
            return True  # and the question goes on
        if reading is Reading.CANCEL:
            self._flow.cancel(asked.call.id)
        elif reading is Reading.LATER:
            self._flow.end_speech(Ending.DISMISSED)
            self._asking.set_aside(again=False)
        elif isinstance(reading, str) and not self._may_be_for_another(text, asked, over_speech):
            self._flow.answer(asked.call, reading)
        else:
            asked.was_misheard |= reading is Reading.UNCLEAR
            self.ask_again(asked)
        return True

    def ask_again(self, asked: OpenQuestion) -> None:
        self._flow.end_speech(Ending.USER_SPOKE)
        self._asking.ask_again(asked)

    def _take_by_name(self, text: str, *, typed: bool) -> bool:
        """An order, a yes or a no may well be about what was said since."""
        known = [each for each in self._asking.open.values() if typed or each.put_at]
        named = [(each, choice) for each in known if (choice := each.question.named(text))]
        if len(named) != 1 or orders.recognise(text):
            return False
        self._flow.answer(named[0][0].call, named[0][1])
        return True

    def _read(self, text: str, asked: OpenQuestion) -> str | Reading:
        question, order, words = asked.question, orders.recognise(text), plain(bare(text))
        intent = order.intent if order else None
        if choice := question.named(text):
            return choice
        if (order and intent == "cancel" and not order.target) or _GIVES_UP.fullmatch(words):
            return Reading.CANCEL
        if _LATER.fullmatch(words) or _LATER.fullmatch(plain(text)):
            return Reading.LATER
        if order and self._is_meant_as_order(order):
            return Reading.OTHER
        if not question.choices:
            insists = orders.same_words(text, asked.passed_on)
            return Reading.OTHER if self._is_request(text) and not insists else text
        if choice := _assented_to(question, text, intent):
            return choice
        if "?" not in text or not _QUESTION.match(words):
            if choice := question.picked(text):
                return choice
            if question.described(text):
                return Reading.UNCLEAR
        if intent == "no" or _NEITHER.fullmatch(words):
            return Reading.CANCEL
        is_short = len(words.split()) <= FEW_WORDS and not orders.opens_with_no(text)
        is_unclear = is_short and not asked.was_misheard and not self._is_request(text)
        return Reading.UNCLEAR if is_unclear else Reading.OTHER

    def _is_meant_as_order(self, order: orders.Order) -> bool:
        """ "Stop the leak" may be a ticket's title, unless something of that name is running."""
        running = self._flow.calls.steps_of(None)
        if order.intent in ("pause", "step", "resume"):
            return any(call.job_id and orders.names(order.target, call) for call in running)
        if order.intent == "cancel":
            return any(orders.names(order.target, call) for call in running)
        return order.intent not in ("yes", "no", "filler", "revert")

    def _is_request(self, text: str) -> bool:
        if _NEW_SUBJECT.match(plain(text)) or (
            _QUESTION.match(plain(bare(text))) and text[-1] != "."
        ):
            return True
        said, opening = stems(text), stems(plain(bare(text)).partition(" ")[0])
        for tool in self._flow.calls.tools.values():
            name = stems(label(tool.name))
            verbs = name | stems(f"run {tool.description.partition(' ')[0]}")
            if not tool.hidden and opening & verbs and name <= said and said != opening:
                return True
        return self._is_phrase(text)

    def _may_be_echo(self, text: str, asked: OpenQuestion) -> bool:
        """A choice is in its question too. Only where it would destroy something is it doubted."""
        speech = self._flow.replies.current
        if speech is None or f" {plain(text)} " not in f" {plain(speech.text)} ":
            return False
        return asked.call.spec.destructive or not asked.question.picked(text)

    def _may_be_for_another(self, text: str, asked: OpenQuestion, over_speech: bool) -> bool:
        """Words that come before a question's end may be the late answer to the one before."""
        speech = self._flow.replies.current
        others = [q.question for q in self._asking.open.values() if q is not asked and q.put_at]
        is_early = (over_speech or speech is not None) and not (speech and speech.was_heard)
        is_its_own = asked.question.named(text) and not any(q.picked(text) for q in others)
        return bool(others) and is_early and not is_its_own


def _assented_to(question: Question, text: str, intent: orders.Intent | None) -> str | None:
    """The choice that a yes or a no stands for. A yes also picks a choice that is alone."""
    agrees = intent == "yes" or orders.agrees(text, question.text)
    if question.is_yes_or_no and (agrees or intent == "no"):
        return question.named("yes" if agrees else "no")
    return question.choices[0] if agrees and len(question.choices) == 1 else None
