"""What the assistant says in code's own words, with no model."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from meanwhile.core import examples, prompts
from meanwhile.core.conductor.facts import CallEnded
from meanwhile.core.conductor.wording import label
from meanwhile.core.question import NO_ANSWER, Question
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken.words import plain

HOLDING = ("One moment, I'm working on it.", "I'm on it.", "Just a moment.", "Working on that now.")
NOTHING_RUNNING = "Nothing is running."
NOTHING_SAID = "I have not said anything yet."
TOO_LATE = "That is already done."
TOO_LATE_BUT_UNDOABLE = "That is already done. You can ask me to undo it."
NOT_UNDERSTOOD = "Sorry, I didn't catch that."
NOT_STARTED = "Okay, I won't."
COULD_NOT_ANSWER = "Sorry, something went wrong, and I could not answer."
NO_REPLY = "Sorry, I have no answer to that. Please ask again."
STILL_RUNNING = "That is still running. I'll tell you when it's done."
STEERED = {"pause": "Pausing.", "step": "One step.", "resume": "Carrying on."}
JOB_ENDED = "Not run: its job had ended."

UNDONE = "Undone."
NOTHING_TO_UNDO = "There is nothing to undo."
CANNOT_UNDO = "Sorry, I can't undo that."
ALREADY_UNDONE = "That can no longer be undone."
EARLIER_STANDS = "I can't take back the earlier one."

FOR_GOOD = "That can't be undone."
NOT_BY_VOICE = "That was not asked for by voice, so type your answer or click. Do you allow that?"
NEEDS_APPROVAL = "This needs your approval."
AFTER_OUTSIDE_TEXT = "This needs your approval, because I have read text from outside."
MAY_HAVE_RUN = "This did not finish, and may already have run."
ASKS_LATER = "I got no answer, so I will ask again later. You can cancel it under Upcoming."
STILL_TALKING = "Sorry, I was still talking. Do you allow that?"
NOT_MADE_OUT = "Sorry, I could not make that out. You can also click or type. Do you allow that?"
APPROVE_HERE = "Approval has to be given at this computer."

MOST_TOPICS = 16
MOST_EXAMPLES = 4
MOST_CHOICES = 5
LONGEST = 400
"""Characters of a result that are read aloud: about 25 seconds."""
_PLAIN_SENTENCE = re.compile(r"[A-Z][\w']* .*[.?!]")


def describe(name: str, arguments: Mapping[str, object]) -> str:
    short_values = [v for v in arguments.values() if isinstance(v, str) and 0 < len(v) <= 30]
    return " ".join([label(name), *short_values[:1]])


def sentence(text: str) -> str:
    text = text.strip()
    return text + "." if text[-1:].isalnum() else text


def outcome(name: str, end: CallEnded, *, known: bool, is_prompt: bool = False) -> str:
    """How a call ended. If `is_prompt`, it was just asked for, so the tool need not be named."""
    tool = label(name)
    if end.message == prompts.NOT_APPROVED:
        return f"I did not run {tool}."
    if end.message.startswith(NO_ANSWER):
        return f"I got no answer, so I stopped {tool}."
    if end.message == ASKS_LATER:
        return f"I did not run {tool}. {ASKS_LATER}"
    if end.message == prompts.CUT_OFF:
        return f"{tool.capitalize()} was cut off when I last closed."
    if end.status == "cancelled":
        return f"I cancelled {tool}."
    if end.say:
        return _shortened(end.say)
    if end.misuse:
        return f"Sorry, I could not run {tool}." if known else f"Sorry, I have no tool for {tool}."
    if end.status == "error":
        cause = re.sub(r"^\w*(Error|Exception): ", "", end.message.strip())
        cause = _in_words(cause).partition("\n")[0]
        if is_prompt and _PLAIN_SENTENCE.fullmatch(end.message):
            return f"Sorry. {_shortened(cause)}"
        return f"Sorry, {tool} failed. {_shortened(cause)}".strip()
    text = _in_words(end.message)
    if not any(character.isalnum() for character in text):
        return f"{tool.capitalize()} is done."
    if not any(character.isalpha() for character in text):
        text = f"The result is {text}"
    return _shortened(text)


def without_words(failed: bool, shows: bool) -> str:
    """For a `ToolResult` that has nothing to say."""
    return " ".join(["That failed."] * failed + ["It is on screen."] * shows)


def lines_on_screen(count: int) -> str:
    return f"That gave {count:,} lines. They are on screen."


def question(asked: Question, about: str, *, is_retry: bool) -> str:
    """With the choices that it does not name itself. `about` says whose question it is."""
    text, choices = _shortened(asked.text), asked.choices
    is_named = all(f" {plain(choice)} " in f" {plain(text)} " for choice in choices)
    if len(choices) > MOST_CHOICES or sum(map(len, choices)) > LONGEST:
        text += "" if is_named else " The choices are on screen."
    elif not (is_named or asked.is_yes_or_no):
        text += f" {' or '.join(filter(None, (', '.join(choices[:-1]), choices[-1])))}?"
    opening = "Sorry, I need one of the choices. " if is_retry and not about else ""
    return f"About {about}: {text}" if about else opening + text


def approval(request: str) -> str:
    """Its last words are fixed, so that no echo of a tool's words passes for a yes."""
    return f"{_shortened(request)} Do you allow that?"


def from_earlier(name: str, spoken: str) -> str:
    return f"From earlier, {label(name)}: {spoken}"


def too_long(length: int, limit: int) -> str:
    return f"That text has {length:,} characters, and I take up to {limit:,}. Send a shorter one."


def too_many_calls(limit: int) -> str:
    return f"That was more than {limit} actions at once, so I left out the rest."


def progress(name: str, message: str, share: float | None) -> str:
    if message.strip():
        return _shortened(
            _in_words(message) if message.startswith("{") else message, limit=160, then=""
        )
    if share is not None:
        return f"{label(name).capitalize()} is {share * 100:.0f} percent done."
    return ""


def running(descriptions: Sequence[str], upcoming: str = "") -> str:
    calls = f"Still running: {'; '.join(descriptions)}." if descriptions else ""
    return f"{calls} {upcoming}".strip() or NOTHING_RUNNING


def things_to_say(tools: Sequence[ToolSpec]) -> str:
    sentences = examples.of_tools(tools, MOST_EXAMPLES)
    said = " Or: ".join(sentence(each.replace(examples.BLANK, "something")) for each in sentences)
    return f"You can say: {said}" + " The Plugins page has more." * (len(tools) > len(sentences))


def abilities(tools: Iterable[ToolSpec]) -> str:
    topics = list(dict.fromkeys(label(t.family or t.name) for t in tools if not t.hidden))
    if not topics:
        return "I can talk with you. Add a plugin to give me tools."
    named, more = topics[:MOST_TOPICS], len(topics) - MOST_TOPICS
    rest = f", and {more} more" if more > 0 else ""
    return f"I have tools for: {', '.join(named)}{rest}. The Plugins page lists them all."


def which_to_cancel(descriptions: Sequence[str]) -> str:
    return f"{running(descriptions)} Say cancel and which one, or cancel everything."


def which_of(labels: Sequence[str]) -> str:
    return f"That could be: {'; or '.join(labels[:MOST_EXAMPLES])}. Say cancel and which one."


def _shortened(text: str, limit: int = LONGEST, then: str = " There is more on screen.") -> str:
    if len(text) <= limit:
        return sentence(text)
    head = text[:limit]
    sentence_end = max(head.rfind(mark) for mark in (". ", "! ", "? ", "\n"))
    head = head[: sentence_end + 1] if sentence_end > limit // 3 else head.rsplit(" ", 1)[0]
    return sentence(head) + then


def _in_words(message: str) -> str:
    try:
        value = json.loads(message)
        return _flattened(value) if isinstance(value, dict | list | bool) else message
    except (ValueError, RecursionError):
        # JSON that was cut short no longer parses, and its brackets should not be read aloud.
        return re.sub(r'[][{}"]', "", message) if message.startswith(("{", "[")) else message


def _flattened(value: object) -> str:
    match value:
        case dict() if value:
            return "; ".join(f"{label(key)}: {_flattened(item)}" for key, item in value.items())
        case list() if value:
            return ", ".join(map(_flattened, value))
        case bool():
            return "yes" if value else "no"
        case dict() | list() | None:
            return "none"
    return str(value)
