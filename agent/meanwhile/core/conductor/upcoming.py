"""Scheduled calls and watchers, as "What's running?" and "Cancel the …" speak of them."""

import re
from collections.abc import Mapping
from itertools import dropwhile

from meanwhile.core.conductor import orders
from meanwhile.core.conductor.facts import UpcomingListed
from meanwhile.core.conductor.wording import label
from meanwhile.core.events import Upcoming
from meanwhile.core.tool_spec import ToolSpec

MOST_SAID = 5


def in_sentences(listed: UpcomingListed) -> str:
    """Watchers go first: nothing else would remind the user of them."""
    items = sorted(listed.items, key=lambda item: item.every is None)
    said = [_described(item, listed.at) for item in items[:MOST_SAID]]
    more = len(items) - len(said)
    return " ".join([*said, *([f"And {more} more, on screen."] if more else [])])


def named(target: str, listed: UpcomingListed, tools: Mapping[str, ToolSpec]) -> list[Upcoming]:
    """A plugin with a tool to cancel its calls, as timers have, knows better what is meant."""
    if orders.describes(target, ""):  # "the job" names nothing
        return []
    cancelling = {tool.family for tool in tools.values() if "cancel" in label(tool.name).split()}

    def is_ours(item: Upcoming) -> bool:
        tool = tools.get(item.tool)
        return bool(item.every or not tool or not tool.family or tool.family not in cancelling)

    def about(item: Upcoming) -> str:
        return item.label + (" watcher watch watching checking" if item.every else "")

    return [
        each for each in listed.items if is_ours(each) and orders.describes(target, about(each))
    ]


def _described(item: Upcoming, now: float) -> str:
    name = item.label.rstrip(".")
    if item.every:
        every = re.sub(r"^1 (?=\w+$)", "", _roughly(item.every))
        return f"{name}, every {every}{', but failing' if item.error else ''}."
    if item.paused_with is not None:
        return f"{name}, paused with {_roughly(item.paused_with)} left."
    left = (item.due or 0) - now
    return f"{name}, in {_roughly(left)}." if left >= 1 else f"{name}, due now."


def _roughly(seconds: float) -> str:
    """In its largest unit, and the next: "2 hours and 5 minutes"."""
    whole = max(1, round(seconds))
    counts = {"day": whole // 86_400, "hour": whole // 3600 % 24, "minute": whole // 60 % 60}
    parts = list(dropwhile(lambda part: not part[1], {**counts, "second": whole % 60}.items()))
    return " and ".join(f"{n} {unit}{'s' * (n > 1)}" for unit, n in parts[:2] if n)
