"""What a late client is told."""

from meanwhile.core import events
from meanwhile.session.remote.frames import encode
from meanwhile.session.remote.snapshot import (
    ENDED_CALLS_KEPT,
    ENDED_STEPS_KEPT,
    REPLIES_KEPT,
    TURNS_KEPT,
    Snapshot,
)
from tests.agent.session.remote.support import replied, started, updated

KEPT, MOOT = True, False


def check(*story):
    snapshot = Snapshot()
    for _, event in story:
        snapshot.add(event, encode(event))
    assert snapshot.frames() == [encode(event) for kept, event in story if kept]


def test_it_has_the_latest_word_on_each_subject():
    check(
        (MOOT, events.StateChanged(state="starting")),
        (MOOT, events.ModelUpdated(role="voice", name="v", stage="loading")),
        (KEPT, events.ModelUpdated(role="language", name="l", stage="loading")),
        (KEPT, events.ModelUpdated(role="voice", name="v", stage="ready")),
        (MOOT, events.PluginUpdated(plugin="gone", status="loaded")),
        (MOOT, events.PluginUpdated(plugin="notes", status="loaded")),
        (KEPT, events.PluginUpdated(plugin="notes", status="failed", error="Line 3")),
        (MOOT, events.PluginUpdated(plugin="gone", status="removed")),
        (MOOT, events.Problem(source="audio", message="No microphone")),
        (MOOT, events.Problem(source="engine", message="First")),
        (KEPT, events.Problem(source="engine", message="Second")),
        (MOOT, events.ProblemSolved(source="audio")),
        (MOOT, events.ConnectionUpdated(host="old", connected=False)),
        (KEPT, events.ConnectionUpdated(host="new", connected=True)),
        (MOOT, events.TokensUsed(input_tokens=1, output_tokens=2)),
        (KEPT, events.StateChanged(state="listening")),
    )


def test_a_caption_lasts_until_its_speech_ends():
    ended = [
        (KEPT, events.UserSaid(text="Hello")),
        (MOOT, events.AssistantSpeaking(speech_id="s1", text="Hi")),
        (KEPT, events.AssistantSaid(speech_id="s1", text="Hi.")),
    ]
    check(*ended)
    check(
        *ended,
        (MOOT, events.AssistantSpeaking(speech_id="s2", text="One")),
        (KEPT, events.AssistantSpeaking(speech_id="s2", text="One more")),
    )


def test_a_running_call_keeps_its_latest_words_fraction_and_status():
    check(
        (KEPT, started("c1")),
        (MOOT, updated("c1", "running", "First", progress=0.1)),
        (KEPT, updated("c1", "running", progress=0.5)),
        (KEPT, updated("c1", "running", "Second")),
        (MOOT, updated("c1", "running")),
        (KEPT, updated("c1", "waiting", reason="paused")),
    )


def test_a_reply_about_two_calls_or_none_comes_once():
    check(
        (KEPT, started("c1")),
        (KEPT, started("c2")),
        (KEPT, updated("c2", "done", "Two")),
        (KEPT, updated("c1", "error", "One")),
        (KEPT, replied("s1", "result", "scheduled", "c1", "c2")),
        (KEPT, replied("s1", "result", "completed", "c1", "c2")),
        (KEPT, replied("s2", "alert", "scheduled")),
    )


def test_a_long_session_keeps_only_what_is_recent_or_still_running():
    story = [(KEPT, started("long")), (KEPT, replied("h", "holding", "scheduled", "long"))]
    for left in range(600, 0, -1):
        story += [
            (left <= TURNS_KEPT, events.UserSaid(text=str(left))),
            (left <= ENDED_CALLS_KEPT, started(f"c{left}")),
            (left <= ENDED_CALLS_KEPT, updated(f"c{left}", "done")),
            (left <= ENDED_CALLS_KEPT, replied(f"r{left}", "result", "scheduled", f"c{left}")),
            (left == 1, updated("long", "running", str(left))),
            (left <= REPLIES_KEPT, replied(f"p{left}", "progress", "scheduled", "long")),
            (left <= REPLIES_KEPT, replied(f"p{left}", "progress", "completed", "long")),
        ]
    check(*story)


def test_a_job_keeps_its_script_and_recent_steps_and_crowds_out_no_call():
    story = [
        (KEPT, started("before")),
        (KEPT, updated("before", "done")),
        (KEPT, started("job")),
        (MOOT, events.ScriptWritten(call_id="job", job_id="j", code="first try")),
        (KEPT, events.ScriptWritten(call_id="job", job_id="j", code="second try")),
        (KEPT, started("asks", parent_id="job")),
        (KEPT, updated("asks", "waiting", "This needs your approval.", reason="approval")),
    ]
    for left in range(300, 0, -1):
        recent = left <= ENDED_STEPS_KEPT
        story += [
            (recent, started(f"s{left}", parent_id="job")),
            (recent, replied(f"a{left}", "approval", "scheduled", f"s{left}")),
            (recent, updated(f"s{left}", "done")),
            (recent, replied(f"a{left}", "approval", "interrupted", f"s{left}")),
        ]
    check(*story)
    check(*story, (KEPT, updated("job", "cancelled")))
