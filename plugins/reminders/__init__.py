"""Reminders and alarms. Each is one scheduled call, and a repeat schedules its next as it rings."""

import re
from typing import Annotated

from pydantic import Field

from meanwhile import MeanwhileError, Notifier, Scheduler, Tools
from meanwhile.spoken import When, in_words

from .finding import MAX_LISTED, is_at, key_words, pick, with_stray_day
from .reminder import MINUTE, Kind, Reminder, add, pending, schedule, wall

tools = Tools()

MAX_LENGTH = 300

SET = "(set|set up|create|make|add|schedule|put in|give me|I need|I want|I'd like) [me]"
REMIND = f"(remind me|{SET} [a|an|another] [new] reminder|send me a reminder|new reminder)"
ALARM = f"{SET} [a|an|the|my|another] [new] alarm [clock]"
TO = "(to|about|that|of)"
CANCEL = (
    "(cancel|delete|remove|clear|scrap|drop|forget|get rid of|turn off|switch off|disable"
    "|erase|kill|deactivate|take off|unset)"
)
SHOW = "(list|show|show me|read|read me|read out|tell me|check|give me|go through|what are)"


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


def plural(kind: Kind) -> str:
    return "reminders or alarms" if kind == "any" else f"{kind}s"
