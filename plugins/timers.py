"""Named timers. Each is a scheduled call. Storage has only those that were paused in 0.1.0."""

import re
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import TypeAdapter

from meanwhile import MeanwhileError, Notifier, RunContext, Scheduler, Storage, Tools
from meanwhile.spoken import Duration, in_words, with_digits

tools = Tools()

SECOND = timedelta(seconds=1)
LATE = timedelta(minutes=1)
MORE_TIME = (
    r"\d ?(?:hours?|minutes?|seconds?|[ap] ?m)\b|^and |^0\.\d+$|\bevery \w|\d times\b"
    r"|^(?:tomorrow|tonight)$"
)
POSITIONS = {"first": 0, "second": 1, "third": 2, "last": -1}

START = "(set|set up|start|create|make) [me]"
NEW = "[a|an|the|another] [new]"
THE = "([the|my|that] [{name}] timer|[the|my] timer (for|called) {name})"
ALL = "((all|both) [of] [the|my] timers|[the|my] timers)"
CANCEL = "(cancel|stop|delete|remove|clear|turn off)"


@dataclass(frozen=True)
class Timer:
    """A running or paused timer."""

    key: str
    name: str
    seconds: float
    """The length that it was started with."""
    left: timedelta
    paused: bool = False

    def __str__(self) -> str:
        return title(self.name, self.seconds)


@tools.action(
    "Start a timer, which rings after a length of time",
    undoable=True,
    phrases=[
        f"[{START}] {NEW} (timer|countdown) [for] {{duration}}",
        f"{START} {NEW} [{{name}}] timer for {{duration}}",
        f"{START} (a|an|another) [new] [{{name}}] timer",
        f"{START} {NEW} {{duration}} [{{name}}] timer",
        f"{START} {NEW} {{duration}} timer (for|called) {{name}}",
        f"{START} {NEW} timer for {{duration}} (for|called) {{name}}",
        f"{START} {NEW} timer (for|called) {{name}} for {{duration}}",
        "{duration} timer",
    ],
)
async def timer_start(
    duration: Duration,
    scheduler: Scheduler,
    storage: Storage,
    ctx: RunContext,
    name: Annotated[str, "Only if the user gave one"] = "",
) -> str:
    if duration < SECOND:
        raise MeanwhileError("A timer needs at least one second.")
    name = "" if length_in(name) == duration else bare(name)
    if tells_time(name):
        raise MeanwhileError(f"How long should it run? I heard {in_words(duration)}, and {name}.")
    # Keys sort in the order of starting, for "the first timer". None is used twice, as an undo
    # must not meet a later timer.
    keys = [int(each.key) + 1 for each in every_timer(scheduler, storage)]
    timer = Timer(str(max([time.time_ns(), *keys])), name, duration.total_seconds(), duration)
    ctx.undo_with(timer_withdraw, {"key": timer.key})
    save(timer, scheduler, storage)
    return f"{f'{name} timer'.strip().capitalize()} set for {in_words(duration)}."


@tools.action(
    "Say how much time is left on the timers",
    read_only=True,
    idempotent=True,
    phrases=[
        f"how (long|much time|much longer) [is|do I have] [left] on ({THE}|[the|my] timers)",
        "how (long|much time) (is|do I have|have I got) left",
        f"(check|show|list) ({THE}|{ALL})",
        "(what|which|how many) timers (are running|are set|do I have)",
    ],
)
async def timer_status(scheduler: Scheduler, storage: Storage, name: str = "") -> str:
    timers = every_timer(scheduler, storage)
    if not timers:
        return "You have no timers."
    return " ".join(map(status, named(name, timers) or timers))


@tools.action(
    "Cancel a timer",
    destructive=True,
    undoable=True,
    phrases=[f"{CANCEL} {THE}", (f"{CANCEL} {ALL}", {"name": "all"})],
)
async def timer_cancel(
    scheduler: Scheduler,
    storage: Storage,
    ctx: RunContext,
    name: Annotated[str, "Its name or length, or all"] = "",
) -> str:
    timers = await pick(name, scheduler, storage, ctx)
    keep_way_back(timers, scheduler, ctx, revive=True)
    for timer in timers:
        scheduler.cancel(timer.key)
        storage.pop(timer.key, None)
    return f"I cancelled {f'{len(timers)} timers' if timers[1:] else f'the {timers[0]}'}."


@tools.action(
    "Pause a timer",
    undoable=True,
    phrases=[f"pause {THE}", (f"pause {ALL}", {"name": "all"})],
)
async def timer_pause(
    scheduler: Scheduler, storage: Storage, ctx: RunContext, name: str = ""
) -> str:
    return await set_paused(True, name, scheduler, storage, ctx)


@tools.action(
    "Resume a paused timer",
    undoable=True,
    phrases=[f"(resume|unpause) {THE}", (f"(resume|unpause) {ALL}", {"name": "all"})],
)
async def timer_resume(
    scheduler: Scheduler, storage: Storage, ctx: RunContext, name: str = ""
) -> str:
    return await set_paused(False, name, scheduler, storage, ctx)


@tools.action(
    "Add time to a timer",
    undoable=True,
    phrases=[f"add {{duration}} (to|on) {THE}", f"extend {THE} [by {{duration}}]"],
)
async def timer_add_time(
    duration: Duration, scheduler: Scheduler, storage: Storage, ctx: RunContext, name: str = ""
) -> str:
    return await change(duration, name, scheduler, storage, ctx)


@tools.action(
    "Take time off a timer",
    undoable=True,
    phrases=[
        f"(take|remove|subtract) {{duration}} (off|off of|from) {THE}",
        f"shorten {THE} [by {{duration}}]",
    ],
)
async def timer_take_off_time(
    duration: Duration, scheduler: Scheduler, storage: Storage, ctx: RunContext, name: str = ""
) -> str:
    return await change(-duration, name, scheduler, storage, ctx)


@tools.action("Take back a timer that was just started", hidden=True)
async def timer_withdraw(key: str, scheduler: Scheduler, storage: Storage) -> str:
    was_running, was_paused = scheduler.cancel(key), storage.pop(key, None)
    return "I took the timer back." if was_running or was_paused else "That timer is gone already."


@tools.action("Put timers back as they were", hidden=True)
async def timer_restore(
    timers: list[Timer], at: datetime, revive: bool, scheduler: Scheduler, storage: Storage
) -> str:
    """One that ran at `at` ends when it would have. `revive` brings back one that is gone."""
    there, passed = {each.key for each in every_timer(scheduler, storage)}, scheduler.now() - at
    restored = [
        each if each.paused else replace(each, left=each.left - passed)
        for each in timers
        if revive or each.key in there
    ]
    for timer in restored:
        save(timer, scheduler, storage)
    lines = [
        status(each) if each.left > timedelta() else f"The {each} is over." for each in restored
    ]
    return " ".join(lines) or "That timer is gone already."


@tools.action("Ring a timer", hidden=True, idempotent=True)
async def timer_ring(
    name: str, seconds: float, due: datetime, scheduler: Scheduler, notifier: Notifier
) -> str:
    late = scheduler.now() - due
    ending = "is done" if late < LATE else f"ended {in_words(late // LATE * LATE)} ago"
    text = f"Your {title(name, seconds)} {ending}."
    notifier.notify(text, "Timer", ring=True)
    return text


def every_timer(scheduler: Scheduler, storage: Storage) -> list[Timer]:
    now = scheduler.now()
    timers = {
        key: Timer(key, name, seconds, left * SECOND, paused=True)
        for key, (name, seconds, left) in storage.items()
    }
    for call in scheduler.pending():
        left = max(call.when - now, timedelta()) if call.paused_with is None else call.paused_with
        name, seconds = call.arguments["name"], call.arguments["seconds"]
        timers[call.key] = Timer(call.key, name, seconds, left, call.paused_with is not None)
    return sorted(timers.values(), key=lambda timer: int(timer.key))


def save(timer: Timer, scheduler: Scheduler, storage: Storage) -> None:
    arguments, label = {"name": timer.name, "seconds": timer.seconds}, str(timer).capitalize()
    if timer.paused:
        scheduler.call_at(
            timer.left, timer_ring, arguments, key=timer.key, label=label, paused=True
        )
    else:
        due = scheduler.now() + timer.left
        arguments["due"] = due.isoformat()
        scheduler.call_at(due, timer_ring, arguments, key=timer.key, label=label)
    storage.pop(timer.key, None)


def keep_way_back(
    timers: list[Timer], scheduler: Scheduler, ctx: RunContext, *, revive: bool = False
) -> None:
    ctx.undo_with(timer_restore, {"timers": timers, "at": scheduler.now(), "revive": revive})


async def set_paused(
    paused: bool, name: str, scheduler: Scheduler, storage: Storage, ctx: RunContext
) -> str:
    timers = await pick(name, scheduler, storage, ctx, paused=not paused)
    keep_way_back(timers, scheduler, ctx)
    changed = [replace(timer, paused=paused) for timer in timers]
    for timer in changed:
        save(timer, scheduler, storage)
    return " ".join(map(status, changed))


async def change(
    by: timedelta, name: str, scheduler: Scheduler, storage: Storage, ctx: RunContext
) -> str:
    timers = await pick(name, scheduler, storage, ctx)
    for timer in timers:
        if timer.left + by < SECOND:
            raise MeanwhileError(f"The {timer} has only {in_words(timer.left)} left.")
    keep_way_back(timers, scheduler, ctx)
    changed = [replace(timer, left=timer.left + by) for timer in timers]
    for timer in changed:
        save(timer, scheduler, storage)
    return " ".join(map(status, changed))


async def pick(
    name: str, scheduler: Scheduler, storage: Storage, ctx: RunContext, paused: bool | None = None
) -> list[Timer]:
    """One timer, or all if all were asked for. It asks, and never guesses."""
    timers = every_timer(scheduler, storage)
    if not bare(name):  # with one paused and one running, it may be clear which is meant
        timers = [timer for timer in timers if timer.paused == paused] or timers
    if not timers:
        raise MeanwhileError("You have no timers.")
    if re.fullmatch(r"(all|both|every|everything)( of)?( them)?", bare(name)):
        return timers
    found = named(name, timers)
    if len(found) == 1:
        return found
    if not found:
        there = " and ".join(f"the {timer}" for timer in timers)
        raise MeanwhileError(f"There is no {bare(name)} timer. You have {there}.")
    options = {f"the {timer}": [timer.key] for timer in found}
    if len(options) < len(found):
        options = {
            f"timer {n}, with {in_words(t.left)} left": [t.key] for n, t in enumerate(found, 1)
        }
    everything = "all" if found[2:] else "both"
    question = f"Which one: {', '.join(options)}, or {everything}?"
    options[everything] = [timer.key for timer in found]
    keys = options[await ctx.ask(question, options)]
    if still_there := [timer for timer in every_timer(scheduler, storage) if timer.key in keys]:
        return still_there
    raise MeanwhileError("That timer is gone already.")


def named(name: str, timers: list[Timer]) -> list[Timer]:
    wanted = bare(name)
    if not wanted:
        return timers
    if exact := [timer for timer in timers if timer.name == wanted]:
        return exact
    if wanted in POSITIONS:
        return timers[POSITIONS[wanted] :][:1]
    if length := length_in(name):
        return [timer for timer in timers if timer.seconds == length.total_seconds()]
    return [timer for timer in timers if stems(wanted) <= stems(str(timer))]


def bare(name: str) -> str:
    return " ".join(re.sub(r"\b(the|my|a|an|timers?|one$)\b|[.,?!]", " ", name.lower()).split())


def stems(words: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", words)}


def length_in(name: str) -> timedelta | None:
    words = re.sub(r"\b(the|my|timers?|one$)\b", " ", name.lower())
    try:
        length: timedelta = TypeAdapter(Duration).validate_python(words)
    except ValueError:
        return None
    return length


def tells_time(name: str) -> bool:
    """Whether a part of the length, or a repeat, has been taken for the name."""
    return bool(length_in(name) or re.search(MORE_TIME, with_digits(name)))


def title(name: str, seconds: float) -> str:
    length = re.sub(r"s\b|,| and", "", in_words(seconds * SECOND))
    return f"{name or length} timer"


def status(timer: Timer) -> str:
    return f"The {timer} {'is paused with' if timer.paused else 'has'} {in_words(timer.left)} left."
