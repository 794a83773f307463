"""The user can take a change back, and a correction replaces what it corrects."""

import pytest

from meanwhile import ToolCallStarted, ToolCallUpdated
from meanwhile.core.conductor import commands, facts, stock_replies
from meanwhile.core.conductor.orders import recognise
from meanwhile.core.model_history import CallAnswer, void_calls
from meanwhile.core.tool_spec import Change, WayBack
from tests.agent.core.conductor.shop import Shop
from tests.support.promises import check_ends_once
from tests.support.trace import of_type

FIFTEEN = {"duration": "15 minutes"}


def back(to):
    return "list_restore", {"to": to}


@pytest.fixture
def world():
    world = Shop()
    yield world
    world.feed(facts.ShuttingDown())
    check_ends_once(world.events)


@pytest.fixture
def milk(world):
    return world.does("Add milk", "list_add", {"item": "milk"}, back="no milk")


@pytest.fixture
def timer(world):
    five = {"duration": "5 minutes"}
    return world.does("Set a timer for five minutes", "timer_start", five, back="no timer")


@pytest.mark.parametrize(
    "words",
    ["Undo.", "Oops, undo that.", "No, wait, undo it please", "Can you undo the last change?",
     "Undo what you just did", "Take that back.", "Scratch that.", "Put it back."],
)  # fmt: skip
def test_undo_runs_the_way_back_with_no_model_and_no_question(world, milk, words):
    world.user_says(words)
    assert world.finish(message="Milk is off again.") == back("no milk")
    assert world.saying == "Milk is off again."
    assert of_type(world.events, ToolCallStarted)[-1].undoes == milk
    assert void_calls(world.history.entries) == {milk}


@pytest.mark.parametrize("words", ["Don't undo that", "How do I undo a commit?", "Undo the merge"])
def test_other_talk_of_undoing_is_the_models(words):
    assert recognise(words) is None


def test_revert_is_the_models_unless_a_change_was_just_made(world, milk):
    world.does("Find the commit", "ticket_search", {"query": "commit"})
    world.user_says("Can you revert it?")
    assert (world.running, type(world.speech.request)) == ({}, commands.Answer)


def test_undoing_again_goes_further_back_and_never_redoes(world, milk, timer):
    world.does("Read the list", "list_read", {})
    world.user_says("Undo that")
    world.user_says("Undo that")
    assert world.finish(way_back=WayBack("timer_start", FIFTEEN)) == back("no timer")
    assert world.finish(message="") == back("no milk")
    world.user_says("Undo that")
    assert (world.running, world.saying) == ({}, stock_replies.NOTHING_TO_UNDO)


def test_a_change_with_no_way_back_shields_older_ones(world, milk):
    world.does("Check out main", "git_checkout", {"branch": "main"})
    for _ in range(2):
        world.user_says("Undo that")
        assert (world.running, world.saying) == ({}, stock_replies.CANNOT_UNDO)
    world.feed(facts.UndoPressed(milk))
    assert world.finish() == back("no milk")


def test_a_second_click_does_nothing(world, milk):
    assert of_type(world.events, ToolCallUpdated)[-1].undoable
    world.feed(facts.UndoPressed(milk))
    world.feed(facts.UndoPressed(milk))
    world.finish()
    world.feed(facts.UndoPressed(milk))
    assert world.trace.count("started list_restore") == 1


def test_a_way_back_that_failed_is_told_and_can_be_tried_again(world, milk, timer):
    world.user_says("Undo that")
    world.finish(status="error", message="The disk is full.")
    assert world.saying == "Sorry. The disk is full."
    world.user_says("Undo that")
    assert world.finish() == back("no timer")


@pytest.mark.parametrize("status", ["cancelled", "done"])
def test_a_running_change_is_cancelled_and_undone_if_it_got_through(world, milk, status):
    call_id = world.start("list_add", {"item": "tea"}, "Add tea")
    world.user_says("Undo that")
    assert commands.CancelCall(call_id) in world.outputs
    world.end(call_id, status, way_back=WayBack(*back("no tea")))
    assert list(world.running.values()) == [back("no tea")] * (status == "done")


def test_undo_before_the_answer_takes_back_only_the_request(world, milk):
    world.user_says("Add tea")
    world.user_says("Undo that")
    assert (world.running, world.saying) == ({}, stock_replies.NOT_STARTED)


def test_a_typed_undo_waits_for_the_line_before_it(world, milk):
    world.feed(facts.UserTyped("Add tea"))
    world.feed(facts.UserTyped("Undo that"))
    world.model_calls("list_add", {"item": "tea"})
    world.model_finishes()
    world.finish(way_back=WayBack(*back("no tea")))
    world.speak_through()
    assert world.finish() == back("no tea")


def test_a_change_of_an_earlier_run_can_be_undone(world):
    world.feed(facts.PastRecalled((Change("old", "list_add", WayBack(*back("then"))),), ()))
    world.user_says("Undo that")
    assert world.finish() == back("then")


def test_the_model_can_undo_too(world, milk):
    call_id = world.start("undo_last", {}, "I did not want that after all")
    assert world.finish(message="Milk is off again.") == back("no milk")
    assert CallAnswer(call_id, "undo_last", "Milk is off again.") in world.history.entries
    world.model_calls("undo_last")
    world.speak_through()
    assert (world.running, void_calls(world.history.entries) >= {milk}) == ({}, True)


def test_an_unsure_model_asks_before_it_undoes(world, milk):
    world.start("undo_last", {}, "Hmm, that", certainty="unsure")
    assert (world.running, world.saying) == ({}, "Undo the last change?")


def test_the_model_cannot_undo_what_has_no_way_back(world):
    world.does("Check out main", "git_checkout", {"branch": "main"})
    world.start("undo_last", {}, "I did not want that")
    assert (world.running, world.saying) == ({}, stock_replies.CANNOT_UNDO)


@pytest.mark.parametrize(
    ("words", "how"),
    [
        ("No, I said fifteen minutes.", {}),
        ("No, fifteen.", {}),
        ("I meant fifteen.", {}),
        ("Actually, make that fifteen minutes.", {}),
        ("Sorry, fifteen.", {}),
        ("Wait, not five, fifteen.", {}),
        ("Set it for fifteen minutes instead.", {}),
        ("Fifteen would be better.", {"corrects": True}),
    ],
)
def test_a_correction_quietly_undoes_the_earlier_call_first(world, timer, words, how):
    call_id = world.start("timer_start", FIFTEEN, words, **how)
    assert world.finish() == back("no timer")
    assert world.finish() == ("timer_start", FIFTEEN)
    assert [result.call_id for result in world.speech.request.results] == [call_id]
    assert void_calls(world.history.entries) == {timer}


@pytest.mark.parametrize(
    ("words", "how"),
    [
        ("Set a timer for fifteen minutes.", {}),
        ("And one for fifteen.", {}),
        ("Actually, set a timer for fifteen minutes.", {}),
        ("No, I want one for fifteen as well.", {}),
        ("No problem, now fifteen minutes.", {}),
        ("Sorry, start fifteen.", {}),
        ("Another one for fifteen.", {"corrects": True}),
    ],
)
def test_a_call_that_adds_replaces_nothing(world, timer, words, how):
    world.start("timer_start", FIFTEEN, words, **how)
    assert world.finish() == ("timer_start", FIFTEEN)


def test_a_correction_is_only_of_the_previous_turn_and_the_same_tool(world, timer, milk):
    world.start("timer_start", FIFTEEN, "No, I said fifteen minutes")
    assert world.finish() == ("timer_start", FIFTEEN)


def test_a_correction_that_is_unsure_undoes_nothing_before_the_yes(world, timer):
    world.start("timer_start", FIFTEEN, "No, fifteen", certainty="unsure")
    world.speak_through()
    assert not world.running
    world.user_says("Yes")
    assert (world.finish(), world.finish()) == (back("no timer"), ("timer_start", FIFTEEN))


def test_of_two_calls_the_one_that_sounds_alike_is_corrected(world):
    world.user_says("Add legs and milk")
    for item in ("legs", "milk"):
        world.model_calls("list_add", {"item": item})
        world.finish(way_back=WayBack(*back(f"no {item}")))
    world.model_finishes()
    world.start("list_add", {"item": "eggs"}, "No, I said eggs")
    assert (world.finish(), world.finish()) == (back("no legs"), ("list_add", {"item": "eggs"}))
    [told] = [reply for reply in of_type(world.outputs, commands.Report) if reply.results][-1:]
    assert len(told.results) == 2


def test_a_correction_cancels_the_earlier_call_if_that_still_runs(world):
    earlier = world.start("timer_start", {"duration": "5 minutes"}, "A timer for five minutes")
    call_id = world.start("timer_start", FIFTEEN, "No, fifteen")
    assert (list(world.running), commands.CancelCall(earlier) in world.outputs) == ([earlier], True)
    world.end(earlier, "cancelled")
    world.end(call_id)
    assert [result.call_id for result in world.speech.request.results] == [call_id]


@pytest.mark.parametrize(
    ("name", "field", "is_told"), [("ticket_close", "id", True), ("volume_set", "percent", False)]
)
def test_the_user_hears_if_the_corrected_call_still_stands(world, name, field, is_told):
    world.does("Twelve", name, {field: 12})
    assert world.start(name, {field: 13}, "No, thirteen") in world.running
    assert (world.speech and world.saying) == (stock_replies.EARLIER_STANDS if is_told else None)


def test_a_correction_that_waits_starts_nothing_at_shutdown(world, timer):
    world.start("timer_start", FIFTEEN, "No, fifteen")
    world.feed(facts.ShuttingDown())
    assert list(world.running.values()) == [back("no timer")]


@pytest.mark.parametrize(
    ("words", "replaces"),
    [
        ("No, keep it to tea", True),
        ("No, keep that and add tea", False),
    ],
)
def test_what_the_user_says_to_keep_is_not_replaced(words, replaces):
    world = Shop()
    world.does("Add coffee", "list_add", {"item": "coffee"}, back="no coffee")
    world.start("list_add", {"item": "tea"}, words)
    assert world.finish()[0] == ("list_restore" if replaces else "list_add")
