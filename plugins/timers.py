"""Named timers. A running timer is a scheduled call, and a paused one waits in storage."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field, TypeAdapter

from meanwhile import MeanwhileError, Notifier, Scheduler, Storage, Tools
from meanwhile.spoken import Duration, in_words

tools = Tools()

Name = Annotated[
    str, Field(description="Its name or length, only if the user said one", examples=["pasta"])
]
SECOND = timedelta(seconds=1)
LATE = timedelta(minutes=1)
POSITIONS = {"first": 0, "second": 1, "third": 2, "last": -1}

TIMER = "(timer|countdown)"
START = "(set|set up|start|create|make|begin|run|put on|add|give me|I need|I want|I'd like) [me]"
NEW = "[a|an|the|my|another] [new]"
THE = f"([the|my|that|this] [{{name}}] {TIMER}|[the|my] {TIMER} (for|called|named) {{name}})"
ALL = "((all|both) [of] [the|my] timers|[the|my] timers|every timer)"
CANCEL = (
    "(cancel|stop|delete|remove|clear|end|kill|scrap|turn off|switch off|get rid of|never mind)"
)
PAUSE = "(pause|hold|freeze|suspend)"
RESUME = "(resume|unpause|continue|carry on with)"


@dataclass(frozen=True)
class Timer:
    key: str
    name: str
    seconds: float
    """The length that it was started with."""
    left: timedelta
    paused: bool = False

    def __str__(self) -> str:
        return title(self.name, self.seconds)


@tools.action(
    "Start a timer that rings after a length of time",
    phrases=[
        f"[{START}] {NEW} [{{name}}] {TIMER} (for|of|to|at|lasting) {{duration}}",
        f"{START} {NEW} {TIMER} [{{duration}}]",
        f"{START} (a|an|another) [new] {{name}} {TIMER}",
        f"{START} {NEW} {TIMER} (for the|for my|called|named) {{name}}",
        f"[{START}] {NEW} {{duration}} [{{name}}] {TIMER}",
        f"[{START}] {NEW} {{duration}} {TIMER} (for|called|named) {{name}}",
        f"[{START}] {NEW} {TIMER} for {{duration}} (for|called|named|and call it) {{name}}",
        f"[{START}] {NEW} {TIMER} (for|called|named) {{name}} for {{duration}}",
        f"{START} {NEW} {TIMER} (to|that will) (go off|ring) (in|after) {{duration}}",
        "(timer|time|time me for) {duration}",
        "time (the|my) {name} for {duration}",
        "(put|give me) {duration} on (the|a) (clock|timer)",
        "(tell me|let me know) when {duration} (is|are|has|have) (up|over|passed|gone by)",
        "(tell me|let me know|ping me|buzz me|alert me) (in|after) {duration}",
    ],
)
async def timer_start(
    duration: Duration,
    scheduler: Scheduler,
    storage: Storage,
    name: Annotated[
        str, Field(description="What it is for, only if the user said", examples=["pasta", "tea"])
    ] = "",
) -> str:
    if duration < SECOND:
        raise MeanwhileError("A timer needs at least one second.")
    name = "" if length_in(name) else bare(name)
    # Keys sort in the order of starting, for "the first timer".
    number = max((int(each.key) for each in every_timer(scheduler, storage)), default=0) + 1
    save(Timer(str(number), name, duration.total_seconds(), duration), scheduler, storage)
    return f"{f'{name} timer'.strip().capitalize()} set for {in_words(duration)}."


@tools.action(
    "Say which timers there are and how much time is left",
    idempotent=True,
    phrases=[
        f"how (long|much time|much longer|much|many minutes) [is|is there|are|do I have|have I got]"
        f" [left|remaining|to go] (on|for|in) ({THE}|[the|my] timers)",
        "how (long|much time) [is|is there|do I have|have I got] (left|remaining|to go)",
        "how much longer [is left|to go]",
        f"how (long|much longer) (until|till|before) {THE} (goes off|rings|ends|is up|is done)",
        f"when (does|will|is) {THE} (go off|ring|end|finish|be up|be done|done|up)",
        f"[what is] [the] (time left|time remaining|remaining time|status) (on|of|for) {THE}",
        f"what is left on {THE}",
        f"(check|check on|show|show me|list) ({THE}|{ALL})",
        f"(how is|where is) {THE} (doing|going|at)",
        f"is {THE} [still] (running|going|on|done|up)",
        "(what|which|how many) timers (are there|are running|are set|do I have|have I got)",
        "(do I have|have I got|are there|is there) (any timers|a timer) [running|set|going|on]",
        "timer status",
    ],
)
async def timer_status(scheduler: Scheduler, storage: Storage, name: Name = "") -> str:
    timers = every_timer(scheduler, storage)
    if not timers:
        return "You have no timers."
    return " ".join(map(status, named(name, timers) or timers))


@tools.action(
    "Cancel a timer, or all of them",
    phrases=[
        f"{CANCEL} {THE}",
        f"(turn|switch|shut) {THE} off",
        f"I (don't|no longer) need {THE} [any more|anymore]",
        (f"{CANCEL} {ALL}", {"name": "all"}),
    ],
)
async def timer_cancel(
    scheduler: Scheduler,
    storage: Storage,
    name: Annotated[Name, "Its name or length if the user said one, or all"] = "",
) -> str:
    timers = pick(name, every_timer(scheduler, storage))
    for timer in timers:
        scheduler.cancel(timer.key)
        storage.pop(timer.key, None)
    return f"I cancelled {f'{len(timers)} timers' if timers[1:] else f'the {timers[0]}'}."


@tools.action(
    "Pause a timer",
    phrases=[f"{PAUSE} {THE}", f"put {THE} on (hold|pause)", (f"{PAUSE} {ALL}", {"name": "all"})],
)
async def timer_pause(scheduler: Scheduler, storage: Storage, name: Name = "") -> str:
    return set_paused(True, name, scheduler, storage)


@tools.action(
    "Resume a paused timer",
    phrases=[f"{RESUME} {THE}", f"start {THE} again", (f"{RESUME} {ALL}", {"name": "all"})],
)
async def timer_resume(scheduler: Scheduler, storage: Storage, name: Name = "") -> str:
    return set_paused(False, name, scheduler, storage)


@tools.action(
    "Add time to a timer that is already set",
    phrases=[
        f"(add|put) {{duration}} (to|on|onto|on to) {THE}",
        f"(extend|increase|lengthen) {THE} [(by|for) {{duration}}]",
        f"add [some] [more] time to {THE}",
        f"give {THE} {{duration}}",
        f"make {THE} {{duration}} longer",
        f"{THE} needs {{duration}}",
        "add {duration}",
    ],
)
async def timer_add_time(
    duration: Duration, scheduler: Scheduler, storage: Storage, name: Name = ""
) -> str:
    return change(duration, name, scheduler, storage)


@tools.action(
    "Take time off a timer that is already set",
    phrases=[
        f"(take|knock|cut|remove|subtract) {{duration}} (off|off of|from) {THE}",
        f"(shorten|reduce|decrease|cut) {THE} [by {{duration}}]",
        f"make {THE} {{duration}} shorter",
    ],
)
async def timer_take_off_time(
    duration: Duration, scheduler: Scheduler, storage: Storage, name: Name = ""
) -> str:
    return change(-duration, name, scheduler, storage)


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
        left = max(call.when - now, timedelta())
        timers[call.key] = Timer(call.key, call.arguments["name"], call.arguments["seconds"], left)
    return sorted(timers.values(), key=lambda timer: int(timer.key))


def save(timer: Timer, scheduler: Scheduler, storage: Storage) -> None:
    """The new state is written before the old one goes, so a crash loses no timer."""
    if timer.paused:
        storage[timer.key] = [timer.name, timer.seconds, timer.left.total_seconds()]
        scheduler.cancel(timer.key)
    else:
        due = scheduler.now() + timer.left
        arguments = {"name": timer.name, "seconds": timer.seconds, "due": due.isoformat()}
        scheduler.call_at(due, timer_ring, arguments, key=timer.key)
        storage.pop(timer.key, None)


def set_paused(paused: bool, name: str, scheduler: Scheduler, storage: Storage) -> str:
    timers = every_timer(scheduler, storage)
    if not bare(name):  # with one paused and one running, it is clear which is meant
        timers = [timer for timer in timers if timer.paused != paused] or timers
    changed = [replace(timer, paused=paused) for timer in pick(name, timers)]
    for timer in changed:
        save(timer, scheduler, storage)
    return " ".join(map(status, changed))


def change(by: timedelta, name: str, scheduler: Scheduler, storage: Storage) -> str:
    timers = pick(name, every_timer(scheduler, storage))
    for timer in timers:
        if timer.left + by < SECOND:
            raise MeanwhileError(f"The {timer} has only {in_words(timer.left)} left.")
    changed = [replace(timer, left=timer.left + by) for timer in timers]
    for timer in changed:
        save(timer, scheduler, storage)
    return " ".join(map(status, changed))


def pick(name: str, timers: list[Timer]) -> list[Timer]:
    """One timer, or all if all were asked for. It never guesses."""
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
    if len({str(timer) for timer in found}) < len(found):
        raise MeanwhileError(f"You have {len(timers)} timers. Say the first, the last or all.")
    raise MeanwhileError(f"Which one: {' or '.join(f'the {timer}' for timer in found)}?")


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
    try:
        length: timedelta = TypeAdapter(Duration).validate_python(bare(name))
    except ValueError:
        return None
    return length


def title(name: str, seconds: float) -> str:
    length = re.sub(r"s\b|,| and", "", in_words(seconds * SECOND))
    return f"{name or length} timer"


def status(timer: Timer) -> str:
    return f"The {timer} {'is paused with' if timer.paused else 'has'} {in_words(timer.left)} left."
