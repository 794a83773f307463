"""The days on which something repeats."""

from dataclasses import dataclass, replace
from datetime import date

from meanwhile.spoken.days import WORKDAYS, Day, last_of_month
from meanwhile.spoken.numbers import ORDINAL_WORDS
from meanwhile.spoken.saying import MONTHS, WEEKDAYS, in_words, listed, ordinal

_PLACES = {number: word for word, number in ORDINAL_WORDS.items()} | {-1: "last"}


@dataclass(frozen=True)
class Repeat:
    """A rule for days, such as "every other Friday" or "every day except Sunday"."""

    unit: str
    step: int = 1
    on: tuple[Day, ...] = ()
    """Which days of each week, month or year. With none, it is the one that it starts on."""
    exceptions: tuple[Day, ...] = ()

    def falls_on(self, day: date, start: date) -> bool:
        """Its exceptions aside."""
        passed = {
            "day": (day - start).days,
            "week": (day - start).days // 7,
            "month": (day.year - start.year) * 12 + day.month - start.month,
            "year": day.year - start.year,
        }[self.unit]
        if passed % self.step:
            return False
        if self.unit == "day" or (self.unit == "week" and not self.on):
            return self.unit == "day" or day.weekday() == start.weekday()
        on = self.on or (Day(day=start.day, month=start.month * (self.unit == "year")),)
        last = last_of_month(day).day  # which stands in for a day that the month lacks
        return any((replace(each, day=last) if each.day > last else each).fits(day) for each in on)

    def in_words(self, today: date | None = None) -> str:
        """Without `today`, it leaves out the exceptions that come only once."""
        exceptions = [
            _stretch(*each.bounds(today)) if today and not each.comes_again else _named(each)
            for each in self.exceptions
            if each.comes_again or today
        ]
        return self._rule() + (f" except {listed(exceptions)}" if exceptions else "")

    def _rule(self) -> str:
        unit, step = self.unit, self.step
        every = {1: f"every {unit}", 2: f"every other {unit}"}.get(step, f"every {step} {unit}s")
        if not self.on:
            return every
        names = listed([_named(each) for each in self.on])
        return (
            every.replace("week", names) if unit == "week" and step < 3 else f"{every} on {names}"
        )


def _named(day: Day) -> str:
    month = MONTHS[day.month - 1] if day.month else ""
    names = {WORKDAYS: "weekday", tuple(range(7)): "day"}.get(day.weekdays) or listed(
        [WEEKDAYS[each] for each in day.weekdays]
    )
    if day.places:
        names = f"the {listed([_PLACES[place] for place in day.places])} {names}"
    if day.day:
        return f"{names} {f'{month} {day.day}' if month else f'the {ordinal(day.day)}'}".strip()
    return f"{names} in {month}".strip() if month else names


def _stretch(first: date, last: date) -> str:
    return " to ".join(in_words(day).rpartition(",")[0] for day in sorted({first, last}))
