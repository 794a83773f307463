"""Reminders and alarms. Each is one scheduled call, and a repeat schedules its next as it rings."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from meanwhile import MeanwhileError, Notifier, RunContext, Scheduler, ToolResult, Tools
from meanwhile.markup import table
from meanwhile.spoken import When, in_words, with_digits

from .asking import settled
from .finding import MAX_LISTED, Choice, choose, is_at, key_words, times_meant
from .reminder import MINUTE, Kind, Reminder, move_on, pending, planned, schedule, wall
from .stray_words import doubt, with_tail

tools = Tools()

MAX_LENGTH = 300
Which = Annotated[str, Field(description="Its words, its time or day, or all", max_length=200)]

SET = "(set|set up|create|make|add) [me]"
REMIND = f"(remind me|{SET} (a|another) [new] reminder)"
ALARM = f"{SET} [an|the|my|another] [new] alarm"
CANCEL = "(cancel|delete|remove|clear|turn off|switch off)"


def for_each_kind(*phrases: str, **fixed: str) -> list[tuple[str, dict[str, str]]]:
    return [
        (phrase.replace("THING", kind), {"kind": kind, **fixed})
        for kind in ("reminder", "alarm")
        for phrase in phrases
    ]


@tools.action(
    "Set a reminder, once or repeating",
    sends_out=True,
    undoable=True,
    phrases=[
        f"{REMIND} to {{text}} [{{when}}]",
        f"{REMIND} (about|that) {{text}} {{when}}",
        f"{REMIND} [for] {{when}} [(to|about|that|of) {{text}}]",
        f"{SET} a reminder [(for|about) {{text}} [{{when}}]]",
        "{when} remind me (to|about|that) {text}",
        "don't let me forget to {text} [{when}]",
    ],
)
async def reminder_set(text: str, when: When, scheduler: Scheduler, ctx: RunContext) -> str:
    text = " ".join(text.split()).rstrip(".!?,")
    if not 0 < len(text) <= MAX_LENGTH:
        raise MeanwhileError(f"Say what to remind you of, in up to {MAX_LENGTH} characters.")
    now = scheduler.now()
    text, when = with_tail(text, when, now)
    when = await settled(when, lambda when: doubt(with_digits(text), when, now), now, ctx)
    timing = add(text, when, scheduler, ctx)
    return f"I'll remind you {timing}{'' if when.has_time else ', as you gave no time'}: {text}."


@tools.action(
    "Set an alarm for a time of day, once or repeating",
    undoable=True,
    phrases=[
        f"{ALARM} [[for] {{when}}]",
        f"{SET} (a|an) {{when}} alarm",
        "wake me [up] {when}",
        "{when} wake me [up]",
        "snooze [it|the alarm] [for] {when}",
        ("snooze [it|the alarm]", {"when": "in 9 minutes"}),
    ],
)
async def reminder_alarm(when: When, scheduler: Scheduler, ctx: RunContext) -> str:
    now = scheduler.now()

    def unclear(when: When) -> str:
        return (
            when.question(now, early=True)
            if when.has_time
            else "At what time should the alarm ring?"
        )

    when = await settled(when, unclear, now, ctx)
    return f"The alarm will ring {add('', when, scheduler, ctx)}."


@tools.action(
    "List the reminders and alarms",
    read_only=True,
    idempotent=True,
    phrases=for_each_kind(
        "(list|show|show me|read|read me|what are) [all] [my|the] THINGs [[for] {day}]",
        "(what|which) THINGs (do I have|have I got|are there|are set) [set] [[for] {day}]",
        "(do I have|have I got|are there) any THINGs [set] [[for] {day}]",
        "(when|what time) is my [next] THING [set for]",
    ),
)
async def reminder_list(
    scheduler: Scheduler, kind: Kind = "any", day: When | None = None
) -> ToolResult[str]:
    today = scheduler.now().date()
    found = [each for each in pending(kind, scheduler) if not day or is_at(each, day, today)]
    if not found:
        return ToolResult(f"You have no {plural(kind)}{' then' if day else ''}.")
    more = f" And {len(found) - MAX_LISTED} more." if found[MAX_LISTED:] else ""
    lines = [each.described(today) for each in found[:MAX_LISTED]]
    say = " ".join(f"{line[0].upper()}{line[1:]}." for line in lines) + more
    rows = ((each.text or "Alarm", each.timing(today)) for each in found)
    return ToolResult(say, table(["What", "When"], rows))


@tools.action(
    "Cancel a reminder or an alarm",
    destructive=True,
    undoable=True,
    phrases=[
        *for_each_kind(
            f"{CANCEL} [the|that] THING",
            f"{CANCEL} my [{{which}}] THING",
            f"{CANCEL} [the|my] THING (to|about|for|at|on) {{which}}",
        ),
        *for_each_kind(f"{CANCEL} (all|both) [of] [the|my] THINGs", which="all"),
        (f"{CANCEL} the {{which}} reminder", {"kind": "reminder"}),
        ("(cancel|delete) [the] {which} alarm", {"kind": "alarm"}),
        "stop reminding me to {which}",
    ],
)
async def reminder_cancel(
    scheduler: Scheduler, ctx: RunContext, which: Which = "", kind: Kind = "any"
) -> str:
    choice = await chosen(which, kind, scheduler, ctx)
    now = scheduler.now()
    if choice.is_one_day or choice.is_next:
        return skip(choice, scheduler, ctx)
    first, *others = choice.reminders
    described = f"the {first.described(now.date())}"
    if not key_words(which) and first.rang_at and now - first.rang_at < 5 * MINUTE:
        # "Turn off the alarm" as it rings must not end tomorrow's too.
        raise MeanwhileError(f"It has stopped. To cancel {described} for good, name its time.")
    if (
        (when := choice.when)
        and when.has_time
        and any(has_other_times(each, when, now) for each in choice.reminders)
    ):
        question = f"That is one time of {described}. Should I cancel all of it?"
        if await ctx.ask(question, ["Yes", "No"]) == "No":
            return "I left it as it is."
    ctx.undo_with(reminder_restore, {"reminders": choice.reminders})
    for each in choice.reminders:
        scheduler.cancel(each.key)
    if others:
        kinds = sorted({f"{each.kind}s" for each in choice.reminders}, reverse=True)
        return f"I cancelled {len(choice.reminders)} {' and '.join(kinds)}."
    return f"I cancelled {described}."


@tools.action(
    "Skip one time of a repeating reminder or alarm",
    undoable=True,
    phrases=for_each_kind(
        "skip [the|my] [{which}] THING", "skip (the|my) THING [to|about|for] {which}"
    ),
)
async def reminder_skip(
    scheduler: Scheduler, ctx: RunContext, which: Which = "", kind: Kind = "any"
) -> str:
    return skip(await chosen(which, kind, scheduler, ctx), scheduler, ctx)


@tools.action("Put reminders or alarms back as they were", hidden=True)
async def reminder_restore(reminders: list[Reminder], scheduler: Scheduler) -> str:
    now = scheduler.now()
    for each in reminders:
        if each.series and each.due.timestamp() <= now.timestamp():
            move_on(each, now, scheduler)
        else:
            schedule(each, scheduler)  # one whose time has passed rings now, as late
    if reminders[1:]:
        return f"All {len(reminders)} are back."
    return f"It is back: the {reminders[0].described(now.date())}."


@tools.action("Take back a reminder or an alarm that was just set", hidden=True)
async def reminder_withdraw(key: str, kind: Kind, scheduler: Scheduler) -> str:
    return f"I took the {kind} back." if scheduler.cancel(key) else f"The {kind} is gone already."


@tools.action("Ring a reminder or an alarm", hidden=True, idempotent=True)
async def reminder_ring(reminder: Reminder, scheduler: Scheduler, notifier: Notifier) -> str:
    now, due = scheduler.now(), reminder.due
    if now.timestamp() - due.timestamp() < MINUTE.total_seconds():
        opening = "Reminder" if reminder.text else f"Alarm: it is {in_words(now.time())}"
    else:
        opening = f"Late {reminder.kind}, due {in_words(wall(due), now.date())}"
    text = f"{opening}: {reminder.text}." if reminder.text else f"{opening}."
    try:  # before anything is written, as the disk may be full
        notifier.notify(text, reminder.kind.capitalize(), ring=True)
    finally:
        # From now, so days that were missed ring once. Never from before `due`, so an hour that
        # the clocks repeat does not ring twice.
        after = now if due.tzinfo else max(wall(now), due)
        move_on(reminder.model_copy(update={"rang_at": now}), after, scheduler)
    return text


def add(text: str, when: When, scheduler: Scheduler, ctx: RunContext) -> str:
    """Returns when it will ring, in words."""
    now = scheduler.now()
    reminder = planned(text, when, now)
    timing = reminder.timing(now.date())
    ctx.undo_with(reminder_withdraw, {"key": reminder.key, "kind": reminder.kind})
    for other in pending(reminder.kind, scheduler):
        if (other.text, other.due) == (text, reminder.due) and other.timing(now.date()) == timing:
            reminder.key = other.key  # asked for twice, it rings once
            ctx.undo_with(reminder_restore, {"reminders": [other]})
    schedule(reminder, scheduler)
    if when.repeats.startswith("every") and not reminder.due.tzinfo:
        return f"{timing}, starting {in_words(reminder.due.date(), now.date())}"
    return timing


async def chosen(which: str, kind: Kind, scheduler: Scheduler, ctx: RunContext) -> Choice:
    if kind == "any" and (said := re.search(r"\b(alarm|reminder)s?\b", which.lower())):
        kind = "alarm" if said[1] == "alarm" else "reminder"
    if not (found := pending(kind, scheduler)):
        raise MeanwhileError(f"You have no {plural(kind)}.")
    choice, today = choose(which, found, scheduler.now()), scheduler.now().date()
    if not choice.is_open:
        return choice
    keys = {f"the {each.described(today)}": each.key for each in choice.reminders[:MAX_LISTED]}
    key = keys[await ctx.ask(f"Which one? You have {'; '.join(keys)}.", keys)]
    if not (still_there := [each for each in pending(kind, scheduler) if each.key == key]):
        raise MeanwhileError("That one is gone already.")
    return replace(choice, reminders=still_there, is_open=False)


def skip(choice: Choice, scheduler: Scheduler, ctx: RunContext) -> str:
    """Silences the times that were named, or the next. One with no others left is cancelled."""
    now, lines = scheduler.now(), []
    ctx.undo_with(reminder_restore, {"reminders": choice.reminders})
    for each in choice.reminders:
        times = times_meant(each, choice.when, now.date()) if choice.when else [wall(each.due)]
        times = times if choice.is_one_day else times[:1]
        thinned = each.model_copy(update={"skipped": [*each.skipped, (times[0], times[-1])]})
        if move_on(thinned, each.due - MINUTE / 2, scheduler):
            about = f": {each.text}" if each.text else ""
            span = " to ".join(in_words(at, now.date()) for at in sorted({times[0], times[-1]}))
            lines.append(f"I'll skip just the {each.kind} {span}{about}.")
        else:
            scheduler.cancel(each.key)
            lines.append(f"I cancelled the {each.described(now.date())}.")
    return " ".join(lines)


def has_other_times(reminder: Reminder, when: When, now: datetime) -> bool:
    """Whether it also rings at times of day that `when` does not name."""
    second = reminder.next_after(reminder.due)
    named = {each.time() for each in times_meant(reminder, when, now.date())}
    return bool(second and {wall(reminder.due).time(), wall(second).time()} - named)


def plural(kind: Kind) -> str:
    return "reminders or alarms" if kind == "any" else f"{kind}s"
