"""Calls that no model asked for, quiet mode, and the questions that code answers."""

import pytest

from meanwhile.core.conductor import facts, stock_replies
from meanwhile.core.conductor.commands import Say
from meanwhile.core.events import ToolReplyUpdated
from meanwhile.core.model_history import LateResult
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.transcript import latest_request, transcript
from tests.agent.core.conductor.world import SENTENCE, TOOLS, World
from tests.support.promises import check_ends_once
from tests.support.trace import of_type


@pytest.fixture
def world():
    world = World()
    world.feed(facts.ToolsChanged((*TOOLS, ToolSpec("ring", "Ring", {}, hidden=True))))
    yield world
    world.feed(facts.ShuttingDown())
    check_ends_once(world.events)


def order(world, name, by="schedule"):
    world.feed(facts.CallOrdered(f"{by}_{name}", name, {}, by))
    return f"{by}_{name}"


def test_an_alert_waits_for_the_floor_and_is_offered_again_if_cut_off(world):
    world.user_starts()
    world.end(order(world, "ring"), message="Time is up.")
    assert world.speech is None
    world.user_ends("")
    assert world.speech.request == Say(world.speech.id, "Time is up.")
    world.speak_through(0.2)
    world.user_says("Who is there?")
    world.speak_through()
    world.speak_through()
    assert world.trace[2:] == [
        "alert ring scheduled",
        "alert ring interrupted",
        "alert ring scheduled",
        "alert ring completed",
    ]
    assert any(isinstance(e, LateResult) and "Time is up" in e.text for e in world.history.entries)


def test_an_alert_goes_before_a_result_and_apart_from_it(world):
    adding = world.start("add")
    world.user_starts()
    world.end(adding)
    world.end(order(world, "ring"))
    world.user_ends("")
    world.speak_through()
    assert world.trace[-2:] == ["alert ring completed", "result add scheduled"]


def test_a_scheduled_call_with_no_news_is_silent_throughout(world):
    call_id = order(world, "back_up")
    world.feed(facts.CallProgressed(call_id, "Halfway"))
    world.wait(30)
    world.end(call_id, message="")
    assert not of_type(world.outputs, Say)
    assert not world.history.entries
    assert world.trace[-1] == "alert back_up skipped"


def test_a_tool_that_the_user_tries_is_held_for_approved_and_told(world):
    order(world, "scan", by="user")
    assert world.trace[-1] == "holding scan scheduled"
    assert order(world, "pay", by="user") not in world.running


def test_the_model_cannot_call_a_hidden_tool(world):
    world.start("ring")
    assert world.trace[:2] == ["started ring", "error ring"]
    assert not world.running


def test_quiet_mode_shows_a_result_and_says_it_only_on_replay(world):
    world.feed(facts.QuietChanged(True))
    call_id = world.start("scan")
    world.feed(facts.CallProgressed(call_id, "Halfway"))
    world.wait(30)
    world.end(call_id, message="All clear.")
    reply = of_type(world.events, ToolReplyUpdated)[-1]
    assert (reply.status, reply.reason, reply.text) == ("skipped", "quiet mode", "All clear.")
    assert world.speech is None
    world.feed(facts.ReplayPressed(call_id))
    world.speak_through()
    assert world.trace[-1] == "result scan completed"


@pytest.mark.parametrize("share", [0.3, 1])
def test_repeat_that_says_the_whole_of_the_last_speech(world, share):
    world.user_says("Tell me something")
    world.speak_through(share)
    world.user_says("Sorry, could you repeat that?")
    assert world.speech.request == Say(world.speech.id, SENTENCE.strip())


def test_repeat_that_over_a_result_says_it_once_more_and_not_twice(world):
    world.end(world.start("add"))
    world.speak_through(0.3)
    world.user_says("Say that again")
    world.speak_through()
    assert world.trace[-1] == "result add completed"
    assert world.speech is None


def test_repeat_that_puts_an_open_question_again(world):
    call_id = world.start("pay")
    world.speak_through()
    world.user_says("Pardon?")
    world.speak_through()
    assert world.trace.count("approval pay completed") == 2
    world.user_says("Yes")
    assert call_id in world.running


def test_repeat_that_with_nothing_said(world):
    world.user_says("Repeat that")
    assert world.speech.request.text == stock_replies.NOTHING_SAID


def test_what_can_you_do_names_each_family_once_and_no_hidden_tool(world):
    tools = [ToolSpec(name, "", {}, family="timers") for name in ("timer_start", "timer_cancel")]
    tools += [ToolSpec("back_up", "", {}), ToolSpec("ring", "", {}, hidden=True)]
    world.feed(facts.ToolsChanged(tuple(tools)))
    world.user_says("What can you do?")
    assert "tools for: timers, back up." in world.speech.request.text


def test_many_abilities_are_counted_and_not_read_out():
    spoken = stock_replies.abilities(ToolSpec(f"tool{number}", "", {}) for number in range(200))
    assert "and 184 more" in spoken


def test_a_request_that_was_stopped_is_not_joined_to_the_next(world):
    world.user_says("Run the tests")
    world.feed(facts.StopPressed())
    world.user_says("What time is it?")
    assert latest_request(world.history.entries)[0] == "What time is it?"


def test_pardon_keeps_the_question_that_is_open(world):
    for text in ("Set a timer", "Pardon?"):
        world.user_says(text)
        world.speak_through()
    world.user_says("Ten minutes")
    first, *_, question, answer = transcript(world.history.entries).splitlines()
    assert (first, answer) == ("User: Set a timer", "User: Ten minutes")
    assert question == f"Assistant: {SENTENCE.strip()}"
    assert "Pardon" not in transcript(world.history.entries)


@pytest.mark.parametrize("share", [0.3, 1])
def test_cancel_that_does_not_pass_for_an_undo(world, share):
    world.end(world.start("add"))
    world.speak_through(share)
    world.user_says("Cancel that")
    assert world.speech.request.text == stock_replies.TOO_LATE
