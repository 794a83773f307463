"""The benchmark's requests, each with what counts as right.

The mapping from the sources' intents to Meanwhile's tools is model-labelled.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.routing_everyday import REQUESTS

# A pattern for the names of the right tools. SLURP does not tell an item from a whole list.
COVERED = {
    "HassStartTimer": "timer_start",
    "HassCancelTimer": "timer_cancel",
    "HassCancelAllTimers": "timer_cancel",
    "HassPauseTimer": "timer_pause",
    "HassUnpauseTimer": "timer_resume",
    "HassIncreaseTimer": "timer_add_time",
    "HassDecreaseTimer": "timer_take_off_time",
    "HassTimerStatus": "timer_status",
    "HassGetCurrentTime": "clock_time",
    "HassGetCurrentDate": "clock_date",
    "HassMediaNext": "media_control",
    "HassMediaUnpause": "media_control",
    "HassGetWeather": "weather_.*",
    "HassListAddItem": "list_add",
    "HassShoppingListAddItem": "list_add",
    "HassListRemoveItem": "list_remove",
    "HassListCompleteItem": "list_tick",
    "HassShoppingListCompleteItem": "list_tick",
    "alarm_set": "reminder_(set|alarm)",
    "alarm_query": "reminder_list",
    "alarm_remove": "reminder_cancel",
    "datetime_query": "clock_.*",
    "datetime_convert": "clock_.*",
    "lists_createoradd": "list_(add|create)",
    "lists_query": "list_(read|names)",
    "lists_remove": "list_(remove|tick|clear|delete)",
    "qa_maths": "calculator_.*",
}
# There is no calendar. A row that speaks of a reminder is covered; for any other, no call is
# right, and the same action on reminders is not wrong.
CALENDAR = {
    "calendar_set": "reminder_(set|alarm)",
    "calendar_query": "reminder_list",
    "calendar_remove": "reminder_cancel",
}
REMINDS = re.compile(r"remind|alert|notif|alarm|forget")


@dataclass(frozen=True)
class Row:
    group: str
    request: str | Path
    covered: bool
    tools: str = ""
    """The right tools if it is covered, and otherwise those that would not be wrong."""

    @property
    def held_out(self):
        """Half of the rows, which nobody looked at while tuning."""
        key = self.request if isinstance(self.request, str) else self.request.name
        return self.group != "everyday" and hashlib.sha256(key.encode()).digest()[0] % 2 == 1

    def is_right(self, names):
        fitting = all(re.fullmatch(self.tools, name) for name in names)
        return fitting and (bool(names) or not self.covered)


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def request_rows(data):
    files = sorted((data / "requests").glob("*.jsonl"))
    return [_row(path.stem, line["text"], line) for path in files for line in read_lines(path)]


def command_rows(data):
    lines = read_lines(data / "speech" / "cases.jsonl")
    return [
        _row("spoken", data / "speech" / line["file"], line)
        for line in lines
        if line["category"] != "coffee"
    ]


def everyday_rows():
    return [
        Row("everyday", text.strip(), bool(tools), tools)
        for tools, texts in REQUESTS.items()
        for text in re.split(r"[|\n]", texts.strip())
    ]


def _row(group, request, line):
    intent = line["expected_intent"]
    if intent in CALENDAR:
        return Row(group, request, bool(REMINDS.search(request)), CALENDAR[intent])
    if "conversation_command" in line["slots"]:  # "turn off the lights in five minutes"
        return Row(group, request, False, COVERED[intent])
    return Row(group, request, intent in COVERED, COVERED.get(intent, ""))
