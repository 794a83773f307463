"""Guesses, undo and corrections. Every engine must give the same events."""

import asyncio

import pytest

from meanwhile import RunContext, ToolReplyUpdated
from tests.conformance.rig import call, calling
from tests.fakes.scripted_model import Reply
from tests.support.trace import of_type

FIVE = calling(call("timer_start", minutes=5))


@pytest.fixture
async def timers(rig):
    running = []

    @rig.tools.action("Stop a timer", hidden=True)
    async def timer_stop(minutes: int):
        running.remove(minutes)
        return "The timer is off."

    @rig.tools.action("Start a timer", undoable=True)
    async def timer_start(ctx: RunContext, minutes: int):
        running.append(minutes)
        ctx.undo_with(timer_stop, {"minutes": minutes})
        return f"The timer is set for {minutes} minutes."

    @rig.tools.action("Clear the timers", destructive=True)
    async def timer_clear():
        running.clear()
        return "They are gone."

    await rig.model_knows()  # a new tool reaches some engines only with the next turn
    return running


async def turn(rig, words, answer=None):
    await rig.says(words, answer)
    await rig.settles()


async def test_an_invented_value_is_asked_about_and_runs_on_a_yes(rig, timers):
    await turn(rig, "Start a timer", FIVE)
    assert (timers, rig.said[-1]) == ([], "Start a timer, with minutes 5?")
    await turn(rig, "Okay")
    assert timers == [5]


async def test_a_no_with_the_right_value_goes_on_to_the_model(rig, timers):
    await turn(rig, "Start a timer", FIVE)
    await turn(rig, "No, for ten minutes", calling(call("timer_start", minutes=10)))
    assert timers == [10]
    assert "set for 10 minutes" in rig.said[-1]


async def test_a_destructive_call_needs_a_yes(rig, timers):
    await turn(rig, "Set a timer for five minutes", FIVE)
    await turn(rig, "Clear the timers", calling(call("timer_clear")))
    assert rig.said[-1] == "Clear the timers? That can't be undone."
    await turn(rig, "No")
    assert timers == [5]


async def test_a_correction_leaves_one_timer(rig, timers):
    await turn(rig, "Set a timer for five minutes", FIVE)
    before = len(rig.said)
    await turn(rig, "No, I said fifteen minutes", calling(call("timer_start", minutes=15)))
    assert timers == [15]
    [reply] = rig.said[before:]
    assert "set for 15 minutes" in reply


async def test_undo_that_needs_no_model_and_the_model_learns_of_it(rig, timers):
    await turn(rig, "Set a timer for five minutes", FIVE)
    await turn(rig, "Oops, undo that")
    assert (timers, rig.said[-1]) == ([], "The timer is off.")
    assert any("timer_start has been undone" in text for _, text in await rig.model_knows())


async def test_the_model_is_offered_undo_and_can_use_it(rig, timers):
    await turn(rig, "Set a timer for five minutes", FIVE)
    await turn(rig, "I didn't want that after all", calling(call("undo_last")))
    assert "undo_last" in rig.model.tool_names
    assert timers == []
    assert "The timer is off." in rig.said[-1]


async def test_undo_says_so_when_the_last_change_has_no_way_back(rig, timers):
    await turn(rig, "Set a timer for five minutes", FIVE)
    rig.release("book")
    await turn(rig, "Book a table", calling(call("book")))
    await turn(rig, "Undo that")
    assert (timers, rig.said[-1]) == ([5], "Sorry, I can't undo that.")


async def test_a_result_that_comes_with_the_next_call_is_heard_once(rig, timers):
    rig.model.reports.append(Reply("Ada lives in Oslo.", FIVE.calls))
    await turn(rig, "Look Ada up, then time five minutes", calling(call("look_up")))
    assert timers == [5]
    # An engine that can tell filler from an answer drops it, and tells both results together.
    heard = [reply for reply in of_type(rig.events, ToolReplyUpdated) if reply.heard]
    assert sum(rig.call_id("look_up") in reply.call_ids for reply in heard) == 1
    assert " ".join(rig.said).count("Oslo") == 1


@pytest.mark.parametrize(
    ("words", "still_runs", "goes_on"),
    [
        ("Never mind.", True, False),
        ("Stop", True, False),
        ("Undo that", True, False),
        ("Cancel that", False, False),  # a call that still ran would have no result
        ("Pardon?", True, True),
    ],
)
async def test_no_call_follows_for_a_request_that_was_called_off(
    rig, timers, words, still_runs, goes_on
):
    found = asyncio.Event()

    @rig.tools.action("Find a recipe", read_only=True)
    async def recipe_find():
        await found.wait()
        return "The eggs take 5 minutes."

    await rig.model_knows()
    rig.model.reports.append(FIVE)
    await rig.says("Find the recipe, then time it", calling(call("recipe_find")))
    await rig.sees("started recipe_find")
    rig.audio.begin_speaking()
    await rig.reaches("hearing")
    if not still_runs:
        found.set()
        await rig.sees("done recipe_find")
    await rig.finishes_saying(words)
    found.set()
    await rig.sees("done recipe_find")
    await rig.settles()
    assert timers == [5] * goes_on
    assert goes_on or "The eggs take 5 minutes." in rig.said
