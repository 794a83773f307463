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

    @property
    def when(self) -> When:
        return When.read(self.words)

    @property
    def kind(self) -> Kind:
        return "reminder" if self.text else "alarm"

    def next_after(self, moment: datetime) -> datetime:
        return self.when.resolve(self.said_at, after=moment, early=not self.text)

    def falls_on(self, day: date) -> bool:
        if not self.when.repeats:
            return wall(self.due).date() == day
        return wall(self.next_after(datetime.combine(day, time()) - MINUTE)).date() == day

    def timing(self, today: date) -> str:
        if not (repeats := self.when.repeats):
            return in_words(wall(self.due), today)
        if self.due.tzinfo:  # "every 2 hours" keeps to no time of day
            return f"{repeats}, next {in_words(wall(self.due), today)}"
        return f"{repeats} at {in_words(self.due.time())}"

    def described(self, today: date) -> str:
        return f"{self.kind} {self.timing(today)}{f': {self.text}' if self.text else ''}"


def add(text: str, when: When, scheduler: Scheduler) -> str:
    """Returns when it will ring, in words."""
    now = scheduler.now()
    due = when.resolve(now, early=not text)
    if max(due.timestamp(), due.replace(fold=1).timestamp()) <= now.timestamp():
        if not when.has_time and due.date() == now.date():
            raise MeanwhileError("At what time should I remind you?")
        raise MeanwhileError(f"That was {in_words(wall(due), now.date())}. Say a later time.")
    if when.repeats and due.tzinfo and due - now < MINUTE:
        raise MeanwhileError("It can repeat once a minute at most.")
    reminder = Reminder(key=secrets.token_hex(8), text=text, words=when.words, said_at=now, due=due)
    for other in pending(reminder.kind, scheduler):
        if (other.text, other.due, other.when.repeats) == (text, due, when.repeats):
            reminder.key = other.key  # asked for twice, it rings once
    schedule(reminder, scheduler)
    if when.repeats and not due.tzinfo:
        return f"{reminder.timing(now.date())}, starting {in_words(due.date(), now.date())}"
    return reminder.timing(now.date())


def schedule(reminder: Reminder, scheduler: Scheduler) -> None:
    if reminder.due.timestamp() <= scheduler.now().timestamp():
        # The clocks have just gone back, and this is the second time that they show that hour.
        reminder.due = reminder.due.replace(fold=1).astimezone()
    arguments = {"reminder": reminder.model_dump(mode="json")}
    scheduler.call_at(reminder.due, "reminder_ring", arguments, key=reminder.key)


def pending(kind: Kind, scheduler: Scheduler) -> list[Reminder]:
    now = scheduler.now()
    reminders = [Reminder(**call.arguments["reminder"]) for call in scheduler.pending()]
    for each in reminders:
        if each.rang_at and each.rang_at - now > timedelta(hours=12):
            # It last rang by a clock that was days ahead, and would stay silent until then.
            each.due, each.rang_at = each.next_after(now), None
            schedule(each, scheduler)
    reminders.sort(key=lambda each: each.due.timestamp())
    return [each for each in reminders if kind in ("any", each.kind)]


def wall(moment: datetime) -> datetime:
    """What the local clock shows."""
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
