"""A reminder or an alarm, and how it is kept: as the arguments of one scheduled call."""

import secrets
from datetime import date, datetime, time, timedelta
from typing import Literal

from pydantic import BaseModel

from meanwhile import MeanwhileError, Scheduler
from meanwhile.spoken import When, in_words

Kind = Literal["reminder", "alarm", "any"]
MINUTE = timedelta(minutes=1)


class Reminder(BaseModel):
    """A reminder or an alarm, as it is stored."""

    key: str
    text: str
    """Empty for an alarm."""
    words: str
    said_at: datetime
    due: datetime
    rang_at: datetime | None = None
    skipped: list[tuple[datetime, datetime]] = []
    """Stretches of the local clock in which a repeat stays silent, both ends included."""

    @property
    def series(self) -> When | None:
        """None if it rings only once."""
        when = time_in(self.words) or self._readable_repeat()
        return when if when and when.repeats else None

    def _readable_repeat(self) -> When | None:
        """Version 1 of the data may hold words that contradict each other. Their repeat goes on."""
        words, clock = self.words.split(), in_words(wall(self.due).time())
        for size in range(len(words), 0, -1):
            for start in range(len(words) - size + 1):
                when = time_in(f"{' '.join(words[start : start + size])} at {clock}")
                if when and when.repeats.startswith("every"):
                    return when
        return None

    @property
    def kind(self) -> Kind:
        return "reminder" if self.text else "alarm"

    def next_after(self, moment: datetime) -> datetime | None:
        series = self.series
        while series and (due := series.following(self.said_at, moment, early=not self.text)):
            ends = [last for first, last in self.skipped if first <= wall(due) <= last]
            if not ends:
                return due
            moment = due if ends[0] == wall(due) else ends[0]
        return None

    def rings_on(self, day: date) -> list[datetime]:
        """The times of that day that are still to come, on the local clock."""
        midnight, found = datetime.combine(day, time()), []
        due: datetime | None = self.due
        if wall(self.due) < midnight:
            due = self.next_after(midnight - timedelta.resolution)
        while due and wall(due).date() == day:
            found.append(wall(due))
            due = self.next_after(due)
        return found

    def timing(self, today: date) -> str:
        if not (series := self.series):
            return in_words(wall(self.due), today)
        rule = series.described(self.said_at, today, early=not self.text)
        if coming := [first for first, _ in self.skipped if first.date() >= today]:
            rule += f", skipping {' and '.join(in_words(each, today) for each in coming)}"
        # "Every 2 hours" keeps to no time of day.
        return f"{rule}, next {in_words(wall(self.due), today)}" if self.due.tzinfo else rule

    def described(self, today: date) -> str:
        return f"{self.kind} {self.timing(today)}{f': {self.text}' if self.text else ''}"


def planned(text: str, when: When, now: datetime) -> Reminder:
    if question := when.question(now, early=not text):
        raise MeanwhileError(question)
    due = when.resolve(now, early=not text)
    if max(due.timestamp(), due.replace(fold=1).timestamp()) <= now.timestamp():
        if not when.has_time and due.date() == now.date():
            raise MeanwhileError("At what time should I remind you?")
        raise MeanwhileError(f"That was {in_words(wall(due), now.date())}. Say a later time.")
    reminder = Reminder(key=secrets.token_hex(8), text=text, words=when.words, said_at=now, due=due)
    if (second := reminder.next_after(due)) and second - due < MINUTE:
        raise MeanwhileError("It can repeat once a minute at most.")
    return reminder


def schedule(reminder: Reminder, scheduler: Scheduler) -> None:
    due, now = reminder.due, scheduler.now().timestamp()
    if due.timestamp() <= now < due.replace(fold=1).timestamp():
        # The clocks have just gone back, and this is the second time that they show that hour.
        reminder.due = due.replace(fold=1).astimezone()
    arguments = {"reminder": reminder.model_dump(mode="json")}
    label = f"Reminder: {reminder.text}" if reminder.text else "Alarm"
    scheduler.call_at(reminder.due, "reminder_ring", arguments, key=reminder.key, label=label)


def move_on(reminder: Reminder, after: datetime, scheduler: Scheduler) -> Reminder | None:
    """Schedules its first time after `after`, if it has one."""
    if not (due := reminder.next_after(after)):
        return None
    moved = reminder.model_copy(update={"due": due})
    schedule(moved, scheduler)
    return moved


def pending(kind: Kind, scheduler: Scheduler) -> list[Reminder]:
    now = scheduler.now()
    reminders = [Reminder(**call.arguments["reminder"]) for call in scheduler.pending()]
    for each in reminders:
        if each.rang_at and each.rang_at - now > timedelta(hours=12):
            # It last rang by a clock that was days ahead, and would stay silent until then.
            each.due, each.rang_at = each.next_after(now) or each.due, None
            schedule(each, scheduler)
    reminders.sort(key=lambda each: each.due.timestamp())
    return [each for each in reminders if kind in ("any", each.kind)]


def time_in(words: str) -> When | None:
    try:
        return When.read(words)
    except ValueError:
        return None


def wall(moment: datetime) -> datetime:
    """What the local clock shows."""
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
