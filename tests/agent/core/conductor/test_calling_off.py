"""Which chains of calls the user's words end, and which they leave standing."""

import pytest

from meanwhile.core.conductor import commands, facts
from tests.agent.core.conductor.world import World


@pytest.fixture
def world():
    return World()


def hear_remarks(world):
    while world.speech and isinstance(world.speech.request, commands.Say):
        world.speak_through()


def goes_on(world):
    """Whether a call starts that the model makes in the open report."""
    assert isinstance(world.speech.request, commands.Report)
    allowed = world.speech.request.allow_calls
    assert (world.model_calls("note").call_id in world.running) == allowed
    return allowed


@pytest.mark.parametrize("words", ["Never mind", "Cancel that", "Undo that"])
def test_a_result_that_came_as_the_user_spoke_leads_to_no_call(world, words):
    first = world.start("add")
    world.user_starts()
    world.end(first)
    world.user_ends(words)
    hear_remarks(world)
    assert not goes_on(world)


def test_thanks_for_the_holding_phrase_leaves_the_chain(world):
    first = world.start("scan")
    world.speak_through(0.5)
    world.user_says("Thanks")
    world.end(first)
    assert goes_on(world)


def test_stopping_the_answer_to_a_later_request_leaves_the_chain(world):
    first = world.start("add")
    world.user_says("Tell me a story")
    world.speak_through(0.5)
    world.user_says("Stop")
    world.end(first)
    assert goes_on(world)


def test_cancelling_another_call_by_name_leaves_the_chain(world):
    world.start("scan")
    hear_remarks(world)
    first = world.start("add")
    world.user_says("Stop the scan")
    world.end(first)
    assert goes_on(world)


def test_a_call_that_is_done_in_spite_of_a_cancel_leads_to_no_call(world):
    first = world.start("add")
    world.feed(facts.CancelPressed(first))
    world.end(first)
    assert not goes_on(world)


def test_cancel_everything_ends_an_earlier_requests_chain_too(world):
    first = world.start("add")
    world.user_says("Tell me a story")
    world.end(first)
    world.user_says("Cancel everything")
    hear_remarks(world)
    assert not goes_on(world)


def test_the_next_request_goes_on_though_both_results_come_together(world):
    first = world.start("add")
    world.user_says("Never mind")
    second = world.start("add", {"a": 1})
    world.end(first)
    world.end(second)
    assert [result.call_id for result in world.speech.request.results] == [first, second]
    assert goes_on(world)


def test_a_report_that_is_under_way_makes_no_call_either(world):
    world.user_says("Add it up and pay")
    first = world.model_calls("add").call_id
    world.model_calls("pay")
    world.model_finishes()
    world.end(first)
    world.user_starts()
    held = world.model_calls("note")
    world.user_ends("Undo that")  # takes back the payment, and ends no speech
    assert held.call_id not in world.running
