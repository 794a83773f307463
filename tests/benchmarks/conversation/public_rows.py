"""Other people's requests, tool calls and dialogues, each with what counts as right.

The mapping from the sources' intents to Meanwhile's tools is model-labelled.
"""

import hashlib
import json
import re
from dataclasses import dataclass

from meanwhile.core.model_history import AssistantWords, UserWords
from meanwhile.core.tool_spec import ToolSpec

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
    """A single request."""

    request: str
    covered: bool
    tools: str = ""
    """The right tools if it is covered, and otherwise those that would not be wrong."""

    def is_right(self, names):
        fitting = all(re.fullmatch(self.tools, name) for name in names)
        return fitting and (bool(names) or not self.covered)


@dataclass(frozen=True)
class Dialogue:
    """A dialogue as far as its first call."""

    service: str
    tools: tuple[ToolSpec, ...]
    history: tuple[UserWords | AssistantWords, ...]
    request: str
    answer: tuple[str, dict]
    """The right tool, and the accepted values of each argument."""


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def half_of(key):
    return "held-out" if hashlib.sha256(key.encode()).digest()[0] % 2 else "tuning"


def request_rows(data, half):
    lines = [line for path in sorted(data.glob("requests/*.jsonl")) for line in read_lines(path)]
    return [_row(line["text"], line) for line in lines if half_of(line["text"]) == half]


def dialogue_rows(data, half):
    lines = read_lines(data / "dialogues" / "schema-guided.jsonl")
    return [_dialogue(line) for line in lines if half_of(line["source"]) == half]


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
        any(call.name == name and _is_accepted(call.arguments, values) for call in calls)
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


def _dialogue(line):
    turns = line["turns"]
    first = next(index for index, turn in enumerate(turns) if turn.get("call"))
    history = tuple(
        UserWords(turn["text"], typed=True)
        if turn["role"] == "user"
        else AssistantWords(f"earlier_{index}", "answer", turn["text"])
        for index, turn in enumerate(turns[: first - 1])
    )
    tools = tuple(
        ToolSpec(t["name"], t["description"], t["parameters"], read_only=not t["changes_things"])
        for t in line["tools"]
    )
    answer = turns[first]["call"]["name"], turns[first]["call"]["accepted"]
    return Dialogue(line["category"], tools, history, turns[first - 1]["text"], answer)


def _row(request, line):
    intent = line["expected_intent"]
    if intent in CALENDAR:
        return Row(request, bool(REMINDS.search(request)), CALENDAR[intent])
    if "conversation_command" in line["slots"]:  # "turn off the lights in five minutes"
        return Row(request, False, COVERED[intent])
    return Row(request, intent in COVERED, COVERED.get(intent, ""))
