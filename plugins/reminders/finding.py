"""Which reminders, and which of their times, the user's words mean."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from meanwhile import MeanwhileError
from meanwhile.spoken import When, with_digits

from .reminder import MINUTE, Reminder, time_in, wall

MAX_LISTED = 8
SMALL_WORDS = r"\b(the|my|a|an|to|about|for|at|on|of|that|one$|reminders?|alarms?)\b|['\u2019]s\b"
EVERY_ONE = ("all", "all of them", "both", "everything")


@dataclass(frozen=True)
class Choice:
    """The reminders that were meant, and the time that was named, if any."""

    reminders: list[Reminder]
    when: When | None = None
    is_next: bool = False
    is_open: bool = False
    """The words fit each of several, and the user has yet to say which."""

    @property
    def is_one_day(self) -> bool:
        return bool(self.when and self.when.has_day and not self.when.repeats)


def choose(which: str, reminders: list[Reminder], now: datetime) -> Choice:
    """It never guesses."""
    named = [each for each in reminders if key_words(which) <= key_words(each.text)]
    words, when = split_time(which)
    wanted = key_words(words)
    if named and (wanted or not when):
        wanted, when = key_words(which), None
    is_next = "next" in wanted and not named
    wanted -= {"next"} if is_next else set()
    found = [each for each in reminders if not when or is_at(each, when, now.date())]
    if found and wanted in map(key_words, EVERY_ONE):
        return Choice(found, when)
    if wanted == {"last"} and not named:
        found = sorted(found, key=lambda each: each.said_at)[-1:]
    else:
        found = [each for each in found if wanted <= key_words(each.text)]
    found = found[:1] if is_next and not wanted else found
    choices = "; ".join(
        f"the {each.described(now.date())}" for each in (found or reminders)[:MAX_LISTED]
    )
    if not found:
        raise MeanwhileError(f"Nothing matches {which}. You have {choices}.")
    return Choice(found, when, is_next, is_open=len(found) > 1)


def split_time(which: str) -> tuple[str, When | None]:
    """Such as "tomorrow's pills": the longest time at either end, and the other words."""
    plain = re.sub(r"\b(?:alarm|reminder)s?\b|['\u2019]s\b|^(?:my|the) ", "", which.lower())
    words = re.sub(r"(?<!this )(?<!next )(?<!the )\bweek(day|end)\b", r"week\1s", plain).split()
    for size in range(len(words), 0, -1):
        for part, rest in ((words[:size], words[size:]), (words[-size:], words[:-size])):
            if when := time_in(" ".join(part)):
                return " ".join(rest), when
    return which, None


def is_at(reminder: Reminder, when: When, today: date) -> bool:
    if when.repeats and not (reminder.series and reminder.series.repeats == when.repeats):
        return False
    return bool(times_meant(reminder, when, today))


def times_meant(reminder: Reminder, when: When, today: date) -> list[datetime]:
    """Those of the reminder's times that `when` may stand for."""
    if when.has_day and not when.repeats:
        times = [each for day in days_meant(when, today) for each in reminder.rings_on(day)]
    else:
        day = wall(reminder.due).date()
        later = reminder.next_after(datetime.combine(day, time.max))
        times = reminder.rings_on(day) + (reminder.rings_on(wall(later).date()) if later else [])
    return [each for each in times if is_time_of_day(each, when)]


def days_meant(when: When, today: date) -> list[date]:
    day = when.day(today)
    if re.search(r"\bweekend\b", when.words, re.IGNORECASE):
        first, count = day, 7 - day.weekday()
    elif re.fullmatch(r"(?:for )?(?:this|next) week", when.words, re.IGNORECASE):
        first, count = day - timedelta(days=day.weekday()), 7
    else:
        first, count = day, 1
    return [first + timedelta(days=n) for n in range(count)]


def is_time_of_day(moment: datetime, when: When) -> bool:
    if not (when.has_time or re.search("morning|noon|evening|night", when.words.lower())):
        return True
    meant = wall(when.resolve(moment - MINUTE))
    if not when.has_time:
        return (meant.hour < 12) == (moment.hour < 12)
    hours = 12 if when.lacks_am_or_pm else 24
    return (meant.hour % hours, meant.minute) == (moment.hour % hours, moment.minute)


def key_words(text: str) -> set[str]:
    words = re.findall(r"\w+", with_digits(re.sub(SMALL_WORDS, " ", text.lower())))
    return {re.sub(r"(?<=...)(ing|e?s|e)$", "", word) for word in words}
