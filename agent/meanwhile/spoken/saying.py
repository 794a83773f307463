"""Times as they are good to hear. The names are English whatever the computer's locale."""

from datetime import date, datetime, time, timedelta

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)


def in_words(value: timedelta | time | date, today: date | None = None) -> str:
    """Such as "1 hour and 30 minutes", "8:30 PM" or "Friday, May 3, 2030".

    Given `today`, a date fits into a sentence: "tomorrow at 8 AM", "on Friday, May 3".
    """
    if isinstance(value, timedelta):
        return _length(value)
    if isinstance(value, time):
        minutes = f":{value.minute:02}" if value.minute else ""
        return f"{value.hour % 12 or 12}{minutes} {'AM' if value.hour < 12 else 'PM'}"
    if isinstance(value, datetime):
        return f"{in_words(value.date(), today)} at {in_words(value.time())}"
    day = f"{WEEKDAYS[value.weekday()]}, {MONTHS[value.month - 1]} {value.day}"
    if today is None:
        return f"{day}, {value.year}"
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    year = "" if value.year == today.year else f", {value.year}"
    return near.get((value - today).days, f"on {day}{year}")


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _length(length: timedelta) -> str:
    left, parts = round(abs(length.total_seconds())), []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count} {unit}{'' if count == 1 else 's'}")
    return listed(parts) or "0 seconds"


def ordinal(day: int) -> str:
    """A day of the month: "21st"."""
    return f"{day}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(0 if 10 < day < 14 else day % 10, 'th') }"
