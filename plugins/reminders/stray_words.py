"""Words about time that landed in a reminder's text when a phrase or a model split the sentence.

They are joined to the time where that has one meaning. Otherwise the user is asked.
"""

import re
from datetime import datetime, timedelta

from meanwhile.spoken import When, in_words, with_digits

from .reminder import time_in, wall

LONGEST_TAIL = 20
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun|week|work)day|weekend"
MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|march|apr(?:il)?|may|june|july|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
UNIT = r"(?:day|week|fortnight|month|year)s?"
PART = "morning|afternoon|evening|night|noon|midnight"
ORDINAL = r"\d\d?(?:st|nd|rd|th)|first|second|third|\w+th"
DAY = (
    rf"\b(?:today|tonight|tomorrow|{WEEKDAY}|christmas|easter|(?:next|this|in \S+) {UNIT}"
    rf"|(?:{MONTH}) (?:at |the )?(?:\d+|{ORDINAL})|(?:\d+|{ORDINAL}) (?:of )?(?:{MONTH})"
    rf"|in (?:{MONTH})|on the (?:{ORDINAL})$|the \d\d?(?:st|nd|rd|th)|\d\d?/\d\d?"
    rf"|\d\d?[-.]\d\d?[-.]\d+|{UNIT} (?:before|after|from)|end of the {UNIT}"
    r"|on \d\d?\.\d\d?)\b(?!['\u2019]s)"
)
CLOCK = (
    r"\b(?:(?:at|by|around|before|after) \d[\w:.]*|\d[\d:. ]*(?:[ap]\.?m|o'?clock)|\d\d?:\d\d"
    rf"|noon|midnight|(?:in the|at) (?:{PART})|in \S+ (?:minute|hour)s?"
    r"|(?:before|after|during) (?:breakfast|lunch|dinner|work|school|bed))\b"
)
REPEAT = (
    rf"\b(?:(?:every|each) (?:\S+ ){{0,2}}(?:{UNIT}|{WEEKDAY}|{PART}|hours?|minutes?)"
    rf"|(?:once|twice|times) (?:a|an|per) (?:{UNIT}|hour)|on (?:{WEEKDAY})s|everyday"
    r"|(?:bi-?|semi-?)?(?:dai|night|hour|week|month|year)ly$)\b"
)
LIMIT = r"\b(?:except|excluding|unless|apart from|other than|not on|not at|until|till|starting)\b.*"
EXTENT = rf"\b(?:for (?:the next )?\S+ {UNIT}|\d+ times)\b"
STARTS_A_LIMIT = (
    rf"(?:and|except|but|not|apart|excluding|until|till|through|starting|from|twice|\d+ times"
    rf"|for (?:the next )?\S+ (?:{UNIT}|hours?|minutes?)|on (?:{WEEKDAY})s)\b"
)
LEADS_ON = (
    rf"(?:\d|[ap]\.?m\.?|day|tomorrow|{PART}|{MONTH})\W+"
    r"(?:no|not|to|then|but|sorry|wait|actually|maybe|i mean|make (?:it|that))$"
    r"|\b(?:except|but not|or|and|starting|after next)$"
)
# These lead on only to a time that has no preposition of its own.
MAY_LEAD_ON = (
    r"\b(?:before|after|until|till|from|between|past|of|than|not|every|each|other|next|last"
    r"|(?:at|in|every|after|next) [\d.:]+|the (?:second|third))$"
)
AFTERTHOUGHT = r"(?:\band again|, (?:no|sorry|actually|i mean|make (?:it|that))),? (.+)"
MORNING = r"\b(?:get up|wake|breakfast|morning)\b"
EVENING = r"\b(?:bed|bedtime|sleep|dinner|supper|evening|night)\b"


def with_tail(text: str, when: When, now: datetime) -> tuple[str, When]:
    """In "remind me tomorrow to call Ann at 5", the time comes in two pieces."""
    for gap in list(re.finditer(",? ", text))[-LONGEST_TAIL:]:
        head, tail = text[: gap.start()], text[gap.end() :]
        both = time_in(f"{when.words} {tail}") or time_in(f"{tail} {when.words}")
        if both and adds_to(with_digits(tail), when, both, now):
            return (text if re.search(r"\b(is|are|starts|begins)$", head) else head), both
    return text, when


def adds_to(tail: str, when: When, both: When, now: datetime) -> bool:
    if tail.startswith("at ") and not when.has_time:
        return True
    if when.repeats:
        return bool(re.match(STARTS_A_LIMIT, tail))
    if both.repeats:
        return bool(re.match(REPEAT, tail) or re.match(r"(?:daily|twice|\d+ times) ", tail))
    # At 3 PM, "at 8 AM to call Ann tomorrow" is one moment, wherever "tomorrow" belongs.
    return tail == "tomorrow" and not both.question(now) and both.resolve(now) == when.resolve(now)


def doubt(text: str, when: When, now: datetime) -> str:
    words = when.words.lower()
    has_preposition = re.match(r"(?:at|on|in) ", words)
    # With no "in" before it or number after it, May could be a person.
    month = rf"\b({MONTH})$" if re.match(r"\d|the ", words) else rf"\bin ({MONTH})$"
    ends_in_month = when.has_day and re.match(r"\d|the |on ", words) and re.search(month, text)
    if (
        re.search(LEADS_ON, text)
        or ends_in_month
        or (re.search(MAY_LEAD_ON, text) and not has_preposition)
    ):
        return "I did not follow all of the time. When exactly should I remind you?"
    if (afterthought := re.search(AFTERTHOUGHT, text)) and time_in(afterthought[1]):
        return "I heard two times. When exactly should I remind you?"
    if not when.repeats and "once" not in words and re.search(REPEAT, text):
        return "I did not follow how it repeats. On which days should I remind you, or just once?"
    if when.repeats and (left_out := unread_limit(text, when)):
        return (
            f"I did not follow '{left_out}'. On which days and at what times should I remind you?"
        )
    if question := when.question(now):
        return question
    due = when.resolve(now)
    if due.tzinfo:  # "in 20 minutes" leaves nothing open, unless it was "run for 20 minutes"
        is_length = words.startswith("for ") and not when.repeats and "now" not in words
        return "When should I remind you?" if is_length else ""
    if not when.has_day and re.search(DAY, text):
        return "On which day should I remind you?"
    if not when.has_time and re.search(CLOCK, text):
        return "At what time should I remind you?"
    if when.lacks_am_or_pm and re.search(EVENING if due.hour < 12 else MORNING, text):
        morning = wall(due).replace(hour=due.hour % 12)
        times = (in_words(each.time()) for each in (morning, morning + timedelta(hours=12)))
        return f"Do you mean {' or '.join(times)}?"
    return ""


def unread_limit(text: str, when: When) -> str:
    """Words that would start, end, thin out or add to a repeat."""
    if found := re.search(LIMIT, text) or re.search(REPEAT, text):
        return found[0]
    for found in re.finditer(EXTENT, text):
        if time_in(f"{when.words} {found[0]}"):
            return found[0]
    # The time goes on from the text's last words, as in "at 8 AM, 8 PM every day".
    found = re.search(rf"{CLOCK}\W*$", text) if when.words[0].isdigit() else None
    return (
        found[0]
        if found and not when.words.lower().startswith(found[0].removeprefix("at "))
        else ""
    )
