"""The benchmark's requests, each with what counts as right.

The mapping from the sources' intents to Meanwhile's tools is model-labelled.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from meanwhile.core.tool_spec import ToolSpec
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


def leaderboard_tool(function):
    """The Berkeley Function Calling Leaderboard names types as Python does."""
    text = json.dumps(function["parameters"]).replace('"type": "any"', '"type": "string"')
    for theirs, ours in (("dict", "object"), ("float", "number"), ("tuple", "array")):
        text = text.replace(f'"type": "{theirs}"', f'"type": "{ours}"')
    return ToolSpec(function["name"].replace(".", "_"), function["description"], json.loads(text))


def leaderboard_answers(line):
    return [
        (name.replace(".", "_"), values)
        for answer in line["accepted_answers"]
        for name, values in answer.items()
    ]


def are_accepted(calls, answers):
    """One call for each answer, in any order."""
    return len(calls) == len(answers) and all(
        any(call["name"] == name and _is_accepted(call["arguments"], values) for call in calls)
        for name, values in answers
    )


def _is_accepted(given, wanted):
    if isinstance(wanted, dict):
        return (
            isinstance(given, dict)
            and given.keys() <= wanted.keys()
            and all(
                any(_is_accepted(given.get(key, ""), value) for value in values)
                for key, values in wanted.items()
            )
        )
    if isinstance(wanted, list):
        is_alike = isinstance(given, list) and len(given) == len(wanted)
        return is_alike and all(map(_is_accepted, given, wanted))
    if isinstance(wanted, str) and isinstance(given, str):
        given, wanted = (re.sub(r"[ ,./_*^-]", "", text.lower()) for text in (given, wanted))
    return given == wanted


def _row(group, request, line):
    intent = line["expected_intent"]
    if intent in CALENDAR:
        return Row(group, request, bool(REMINDS.search(request)), CALENDAR[intent])
    if "conversation_command" in line["slots"]:  # "turn off the lights in five minutes"
        return Row(group, request, False, COVERED[intent])
    return Row(group, request, intent in COVERED, COVERED.get(intent, ""))
