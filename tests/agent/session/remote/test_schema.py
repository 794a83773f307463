import json
from pathlib import PurePosixPath

import pytest

from meanwhile.core import events
from meanwhile.session.remote.frames import encode
from meanwhile.session.remote.schema import events_schema
from tests.agent.session.remote.support import SCHEMA, VALIDATOR, replied, started, updated

ONE_OF_EACH = [
    started("c1", folder="photos"),
    updated("c1", "waiting", progress=0.5, reason="paused"),
    replied("s1", "result", "skipped", "c1", reason="dismissed"),
    events.UserSpeaking(text="Hel"),
    events.UserSaid(text="Hello"),
    events.DictationUpdated(stage="listening", text="Dear Ann,"),
    events.AssistantSpeaking(text="Hi", speech_id="s1"),
    events.AssistantSaid(text="Hi", speech_id="s1"),
    events.StateChanged(state="muted"),
    events.Problem(source="audio", message="No microphone"),
    events.ProblemSolved(source="audio"),
    events.ModelUpdated(role="voice", name="v", stage="downloading", done_bytes=1),
    events.PluginUpdated(plugin="notes", status="loaded", tools=("add_note",)),
    events.ConnectionUpdated(host="example.com", connected=True),
    events.TokensUsed(input_tokens=1, output_tokens=2),
    events.ScriptWritten(call_id="c1", job_id="j1", code="1 + 1"),
    events.Notification(text="Tea", ring=True),
    events.UpcomingChanged(items=(events.Upcoming(id="u", label="CI", tool="poll", every=60),)),
    events.CustomEvent(name="Rang", data={"times": 2}),
]


def sent(event):
    """As a strict client reads it."""
    frame = json.loads(encode(event).encode(), parse_constant=pytest.fail)
    VALIDATOR.validate(frame)
    return frame


def test_the_shipped_schema_is_current():
    regenerate = "python -m meanwhile.session.remote.schema > resources/remote/events.schema.json"
    assert events_schema() == SCHEMA, f"The events have changed. Run: {regenerate}"
    VALIDATOR.check_schema(VALIDATOR.schema)


def test_every_type_of_event_fits_the_schema():
    types = {sent(event)["type"] for event in ONE_OF_EACH}
    assert types == set(VALIDATOR.schema["discriminator"]["mapping"])


@pytest.mark.parametrize(
    "frame",
    [
        {"type": "unknown", "at": 1.0},
        {"type": "state_changed", "at": 1.0, "state": "asleep"},
        {"type": "user_said", "text": "No time"},
        {"type": "tool_execution_updated", "at": 1.0, "update": {"type": "tool_call_started"}},
    ],
)
def test_the_schema_rejects_what_is_no_event(frame):
    assert not VALIDATOR.is_valid(frame)


def test_an_event_of_a_tools_own_class_goes_as_a_custom_one():
    class Rang(events.Event):
        type: str = "rang"
        times: int

    frame = sent(Rang(times=2))
    assert (frame["type"], frame["name"], frame["data"]["times"]) == ("custom", "Rang", 2)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (float("nan"), None),
        (PurePosixPath("a/b"), "a/b"),
        (range(2), "range(0, 2)"),
        (["caf\udce9", float("inf")], ["caf?", None]),
        (b"\xff", "b'\\xff'"),
    ],
)
def test_a_value_that_json_cannot_carry_does_not_lose_the_event(value, expected):
    assert sent(started("c1", value=value))["update"]["arguments"] == {"value": expected}
