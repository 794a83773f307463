"""Which reminder, and which time, the user's words mean."""

import re
from datetime import date, datetime

from meanwhile import MeanwhileError
from meanwhile.spoken import When, with_digits

from .reminder import MINUTE, Reminder, wall

MAX_LISTED = 8
SMALL_WORDS = r"\b(the|my|a|an|to|about|for|at|of|that|one$|reminders?|alarms?)\b|['\u2019]s\b"


def pick(which: str, reminders: list[Reminder], now: datetime) -> Reminder:
    """It never guesses."""
    wanted, today = key_words(which), now.date()
    found = [each for each in reminders if wanted <= key_words(each.text)]
    if not found and wanted == {"next"}:
        found = reminders[:1]
    elif not found and wanted == {"last"}:
        found = [max(reminders, key=lambda each: each.said_at)]
    elif not found and (when := time_in(re.sub(r"\b(alarm|reminder)s?\b|'s\b|^my ", "", which))):
        found = [each for each in reminders if is_at(each, when, today)]
    choices = "; ".join(
        f"the {each.described(today)}" for each in (found or reminders)[:MAX_LISTED]
    )
    if not found:
        raise MeanwhileError(f"Nothing matches {which}. You have {choices}.")
    if found[1:]:
        raise MeanwhileError(f"Which one? You have {choices}.")
    if not wanted and found[0].rang_at and now - found[0].rang_at < 5 * MINUTE:
        # "Turn off the alarm" as it rings must not end tomorrow's too.
        raise MeanwhileError(f"It has stopped. To cancel {choices} for good, name its time.")
    return found[0]


def is_at(reminder: Reminder, when: When, today: date) -> bool:
    due = wall(reminder.due)
    if when.repeats:
        on_day = when.repeats == reminder.when.repeats
    else:
        on_day = not when.has_day or reminder.falls_on(when.day(today))
    if not when.has_time:
        return on_day and (when.has_day or (when.resolve(due).hour < 12) == (due.hour < 12))
    # Said a minute before it rings, "7" means that reminder, be it AM or PM.
    said_at = datetime.combine(today, due.time()) - MINUTE
    meant = (wall(when.resolve(said_at, early=early)) for early in (False, True))
    return on_day and any((each.hour, each.minute) == (due.hour, due.minute) for each in meant)


def with_stray_day(text: str, when: When) -> tuple[str, When]:
    """In "remind me tomorrow to call Ann at 5", the time comes in two pieces."""
    for gap in re.finditer(r" (?=(at|on|tomorrow|tonight|every)\b)", text):
        if both := time_in(f"{when.words}{text[gap.start() :]}"):
            return text[: gap.start()], both
    return text, when


def time_in(words: str) -> When | None:
    try:
        return When.read(words)
    except ValueError:
        return None


def key_words(text: str) -> set[str]:
    words = re.findall(r"\w+", with_digits(re.sub(SMALL_WORDS, " ", text.lower())))
    return {re.sub(r"(?<=...)(ing|e?s|e)$", "", word) for word in words}
