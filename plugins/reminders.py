"""Reminders and alarms. Each is one scheduled call, and a repeat schedules its next as it rings."""

import re
import secrets
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from meanwhile import MeanwhileError, Notifier, Scheduler, Tools
from meanwhile.spoken import When, in_words, with_digits

tools = Tools()

Kind = Literal["reminder", "alarm", "any"]
MINUTE = timedelta(minutes=1)
MAX_LENGTH = 300
MAX_LISTED = 8
SMALL_WORDS = r"\b(the|my|a|an|to|about|for|at|of|that|one$|reminders?|alarms?)\b|['\u2019]s\b"

SET = "(set|set up|create|make|add|schedule|put in|give me|I need|I want|I'd like) [me]"
REMIND = f"(remind me|{SET} [a|an|another] [new] reminder|send me a reminder|new reminder)"
ALARM = f"{SET} [a|an|the|my|another] [new] alarm [clock]"
TO = "(to|about|that|of)"
CANCEL = (
    "(cancel|delete|remove|clear|scrap|drop|forget|get rid of|turn off|switch off|disable"
    "|erase|kill|deactivate|take off|unset)"
)
SHOW = "(list|show|show me|read|read me|read out|tell me|check|give me|go through|what are)"


class Reminder(BaseModel):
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


@tools.action(
    "Remind the user of something at a time, once or repeatedly. "
    "Schedule a meeting, an appointment or a birthday. Add an event to the calendar",
    sends_out=True,
    phrases=[
        f"{REMIND} {TO} {{text}} [{{when}}]",
        f"{REMIND} [for] {{when}} [{TO} {{text}}]",
        f"{REMIND} {TO} {{text}} for {{when}}",
        f"{SET} [a|an] reminder [for {{text}} [{{when}}]]",
        f"{SET} [a|an] {{when}} reminder {TO} {{text}}",
        f"{{when}} remind me {TO} {{text}}",
        "don't let me forget (to|about) {text} [{when}]",
        "(make sure I|help me) remember to {text} {when}",
        "(tell|nudge|ping|alert|notify) me {when} to {text}",
        "(tell|nudge|ping|alert|notify) me to {text} {when}",
        "(alert|notify|warn) me (about|of|before) {text} [{when}]",
        "(alert|notify) me {when} (about|of) {text}",
        f"({SET}|send me) [a|an] (notification|alert) [(for|about|to) {{text}}] [[for] {{when}}]",
        f"({SET}|send me) [a|an] (notification|alert) [for] {{when}} (for|about|to|of) {{text}}",
        f"{SET} [a|an] (recurring|repeating) reminder [(to|about|for) {{text}}] [{{when}}]",
        f"{REMIND} [for] {{when}} for {{text}}",
        f"[I (need|want) to] (be reminded|get a reminder) {TO} {{text}} [{{when}}]",
        "(remember|don't forget) to {text} {when}",
        "I (need to|have to|must|have) {text} {when} [so] (remind me|set a reminder)",
        f"{ALARM} [for] {{when}} (to remind me to|called|named|labelled|labeled) {{text}}",
    ],
)
async def reminder_set(
    text: Annotated[
        str,
        Field(description="What is it about?", examples=["call the dentist", "take the bins out"]),
    ],
    when: When,
    scheduler: Scheduler,
) -> str:
    text, when = with_stray_day(" ".join(text.split()).rstrip(".!?,"), when)
    if not 0 < len(text) <= MAX_LENGTH:
        raise MeanwhileError(f"Say what to remind you of, in up to {MAX_LENGTH} characters.")
    timing = add(text, when, scheduler)
    return f"I'll remind you {timing}{'' if when.has_time else ', as you gave no time'}: {text}."


@tools.action(
    "Set an alarm for a time of day, once or repeatedly",
    phrases=[
        f"{ALARM} [[for|to] {{when}}]",
        f"{ALARM} to (go off|ring|wake me [up]) {{when}}",
        f"{SET} [a|an] {{when}} alarm",
        "[new] alarm [for] {when}",
        "(wake me [up]|get me up) [{when}]",
        "{when} wake me [up]",
        "[I] (need|have|want) to (wake up|get up|be up|be woken [up]) {when}",
        f"{SET} a wake up (call|alarm) [for] {{when}}",
        "(make sure|see that) I (wake up|get up|am awake|am up) {when}",
        "(ring|sound|start|turn on|put on|program|put) [a|an|the|my] alarm [on] [for] {when}",
        "(I need|I want|have|get) (an|my|the) alarm (set|to go off|to ring) [for] {when}",
        f"{SET} [a|an|the|my] (morning|wake up|daily) alarm [[for] {{when}}]",
        "snooze [it|that|the alarm] [for] {when}",
        ("snooze [it|that|the alarm]", {"when": "in 9 minutes"}),
    ],
)
async def reminder_alarm(when: When, scheduler: Scheduler) -> str:
    if not when.has_time:
        raise MeanwhileError("At what time should the alarm ring?")
    return f"The alarm will ring {add('', when, scheduler)}."


@tools.action(
    "List the reminders and alarms that are set. "
    "What is planned or scheduled for a day. Show upcoming events in the calendar",
    idempotent=True,
    phrases=[
        (template.replace("THING", kind), {"kind": kind})
        for kind in ("reminder", "alarm")
        for template in (
            f"{SHOW} [all] [of] [my|the] [upcoming|current|active] THINGs [[for] {{day}}]",
            "(what|which|how many) THINGs (do I have|have I got|have I set|did I set|are there|are)"
            " [set|on|coming up] [[for] {day}]",
            "[do I have|have I got|are there|did I set] any THINGs [set|coming up] [[for] {day}]",
            "(do I have|have I got|is there|did I set|have I set) (a|an|my) THING"
            " [set] [[for] {day}]",
            "(when|what time|what) is (my|the) [next] THING [set] [for] [{day}]",
            "is (my|the) THING (set|on) [[for] {day}]",
            "[tell me|show me] (what|which) THINGs (I have|I set|I have set|have been set)",
            "(see|view|review|let me see|tell me about|run through) [all] [my|the] THINGs",
            "(check|see|confirm|tell me) (if|whether|that) (my|the|a|an) THING is (set|on)",
            "(check|confirm|show) (my|the) [next] THING [time|settings] [[for] {day}]",
            "(when|what time) (does|do|will) (my|the) THING[s] (go off|ring) [{day}]",
            "(when|what time) (did I set|have I set|are) (my|the) THING[s] [set] [for]",
            "(are any|do I have [any]) [pending|active] THINGs [set|pending|on] [[for] {day}]",
        )
    ]
    + [
        "what (did I ask you to remind me|am I being reminded) (of|about) [{day}]",
    ],
)
async def reminder_list(scheduler: Scheduler, kind: Kind = "any", day: When | None = None) -> str:
    today = scheduler.now().date()
    found = [each for each in pending(kind, scheduler) if not day or is_at(each, day, today)]
    if not found:
        return f"You have no {plural(kind)}{' then' if day else ''}."
    more = f" And {len(found) - MAX_LISTED} more." if found[MAX_LISTED:] else ""
    lines = [each.described(today) for each in found[:MAX_LISTED]]
    return " ".join(f"{line[0].upper()}{line[1:]}." for line in lines) + more


@tools.action(
    "Cancel a reminder or an alarm, or all of them. Remove an event from the calendar",
    phrases=[
        (template.replace("THING", kind), {"kind": kind, **fixed})
        for kind in ("reminder", "alarm")
        for template, fixed in (
            (f"{CANCEL} [the|my|that] [{{which}}] THING", {}),
            (f"{CANCEL} [the|my] THING [I set|set] (to|about|for|at|on|called) {{which}}", {}),
            ("I (don't|no longer) need (the|my|that) [{which}] THING [any more|anymore]", {}),
            (f"{CANCEL} ([all|both] [of] [the|my] THINGs|every THING)", {"which": "all"}),
        )
    ]
    + [
        "stop reminding me (to|about) {which}",
        "(turn|switch|shut) (the|my) [{which}] (alarm|reminder) off",
        "(remove|delete|cancel|take|erase) {which} (from|off) my reminders",
        f"{CANCEL} (the|my) wake up call [for] [{{which}}]",
    ],
)
async def reminder_cancel(
    scheduler: Scheduler,
    which: Annotated[
        str, Field(description="Some of its words, its time, or all", examples=["dentist", "7 am"])
    ] = "",
    kind: Kind = "any",
) -> str:
    now = scheduler.now()
    if kind == "any" and (said := re.search(r"\b(alarm|reminder)s?\b", which.lower())):
        kind = "alarm" if said[1] == "alarm" else "reminder"
    if not (found := pending(kind, scheduler)):
        raise MeanwhileError(f"You have no {plural(kind)}.")
    if key_words(which) not in map(key_words, ("all", "all of them", "both", "everything")):
        found = [pick(which, found, now)]
    for each in found:
        scheduler.cancel(each.key)
    if found[1:]:
        return f"I cancelled {len(found)} {plural(kind).replace(' or ', ' and ')}."
    return f"I cancelled the {found[0].described(now.date())}."


@tools.action("Ring a reminder or an alarm", hidden=True, idempotent=True)
async def reminder_ring(reminder: Reminder, scheduler: Scheduler, notifier: Notifier) -> str:
    now, due = scheduler.now(), reminder.due
    if reminder.when.repeats:
        # From now, so days that were missed ring once. Never from before `due`, so an hour that
        # the clocks repeat does not ring twice.
        after = now if due.tzinfo else max(wall(now), due)
        following = {"due": reminder.next_after(after), "rang_at": now}
        schedule(reminder.model_copy(update=following), scheduler)
    if now.timestamp() - due.timestamp() < MINUTE.total_seconds():
        opening = "Reminder" if reminder.text else f"Alarm: it is {in_words(now.time())}"
    else:
        opening = f"Late {reminder.kind}, due {in_words(wall(due), now.date())}"
    text = f"{opening}: {reminder.text}." if reminder.text else f"{opening}."
    notifier.notify(text, reminder.kind.capitalize(), ring=True)
    return text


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
    scheduler.call_at(reminder.due, reminder_ring, arguments, key=reminder.key)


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


def wall(moment: datetime) -> datetime:
    """What the local clock shows."""
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def plural(kind: Kind) -> str:
    return "reminders or alarms" if kind == "any" else f"{kind}s"
