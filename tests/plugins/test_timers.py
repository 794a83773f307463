from datetime import UTC, datetime, timedelta

import pytest

from meanwhile.testing import Bench
from meanwhile.tools.phrases.book import PhraseBook
from plugins import timers
from tests.support.time_zones import LONDON, local_zone

MINUTE = timedelta(minutes=1)


@pytest.fixture
def bench():
    return Bench(timers.tools)


@pytest.fixture
async def kitchen(bench):
    await bench.call("timer_start", duration="ten minutes", name="the Pasta")
    await bench.call("timer_start", duration="90s")
    await bench.call("timer_start", duration="an hour", name="roast potatoes")
    return bench


async def said(bench, tool, **arguments):
    return (await bench.call(f"timer_{tool}", **arguments)).text


async def rings(bench, minutes, **how):
    return [result.text for result in await bench.advance(minutes * MINUTE, **how)]


async def test_a_timer_rings_once_at_its_time(bench):
    assert await said(bench, "start", duration="10-minute") == "Timer set for 10 minutes."
    assert await rings(bench, 9) == []
    assert await said(bench, "status") == "The 10 minute timer has 1 minute left."
    assert await rings(bench, 60) == ["Your 10 minute timer is done."]
    assert [(each.text, each.ring) for each in bench.notifications] == [
        ("Your 10 minute timer is done.", True)
    ]
    assert await said(bench, "status") == "You have no timers."


async def test_a_timer_that_was_slept_through_says_so(bench):
    await bench.call("timer_start", duration="5 minutes", name="tea")
    assert await rings(bench, 70.5, asleep=True) == [
        "Your tea timer ended 1 hour and 5 minutes ago."
    ]


async def test_a_timer_counts_real_time_when_the_clocks_change():
    with local_zone(LONDON):
        bench = Bench(timers.tools, now=datetime(2030, 10, 27, 0, 45, tzinfo=UTC))
        await bench.call("timer_start", duration="half an hour")
        assert await rings(bench, 29) == []
        assert await rings(bench, 1) == ["Your 30 minute timer is done."]


async def test_a_paused_timer_keeps_its_time(bench):
    await bench.call("timer_start", duration="10 minutes", name="rice")
    await rings(bench, 4)
    assert await said(bench, "pause") == "The rice timer is paused with 6 minutes left."
    await bench.call("timer_add_time", duration="a minute")
    assert await rings(bench, 600) == []
    await bench.call("timer_start", duration="an hour")
    assert await said(bench, "resume") == "The rice timer has 7 minutes left."
    assert await rings(bench, 7) == ["Your rice timer is done."]
    assert not bench.storage


async def test_a_timer_that_was_paused_in_storage_resumes(bench):
    bench.storage["1"] = ["rice", 600, 360]
    assert await said(bench, "resume") == "The rice timer has 6 minutes left."
    assert await rings(bench, 6) == ["Your rice timer is done."]
    assert not bench.storage


async def test_time_is_added_and_taken_off(bench):
    await bench.call("timer_start", duration="10 minutes")
    assert "has 15 minutes left" in await said(bench, "add_time", duration="5 more minutes")
    assert "has only 15 minutes" in await said(bench, "take_off_time", duration="an hour")
    assert "has 3 minutes left" in await said(bench, "take_off_time", duration="12 minutes")
    assert await rings(bench, 3) == ["Your 10 minute timer is done."]


@pytest.mark.parametrize(
    ("name", "cancelled"),
    [
        ("my pasta timer", "the pasta timer"),
        ("ten minute", "the pasta timer"),
        ("potatoes", "the roast potatoes timer"),
        ("one hour", "the roast potatoes timer"),
        ("a minute and a half", "the 1 minute 30 second timer"),
        ("the second one", "the 1 minute 30 second timer"),
        ("all of them", "3 timers"),
    ],
)
async def test_a_timer_is_picked_by_name_length_or_place(kitchen, name, cancelled):
    assert await said(kitchen, "cancel", name=name) == f"I cancelled {cancelled}."
    assert len(await rings(kitchen, 60)) == (0 if "all" in name else 2)


@pytest.mark.parametrize("name", ["", "eggs", "5 minutes"])
async def test_an_unclear_choice_names_the_timers_and_changes_nothing(kitchen, name):
    result = await kitchen.call("timer_cancel", name=name)
    assert result.status == ("error" if name else "cancelled")
    assert "the pasta timer" in result.text
    assert len(await rings(kitchen, 60)) == 3


async def test_twins_can_be_told_apart(bench):
    for _ in range(2):
        await bench.call("timer_start", duration="5 minutes")
        await rings(bench, 1)
    assert "Which one: timer 1, with" in await said(bench, "cancel")
    await bench.call("timer_cancel", name="first")
    assert await said(bench, "status") == "The 5 minute timer has 4 minutes left."


@pytest.mark.parametrize(("duration", "complaint"), [("0s", "one second"), (600, "its unit")])
async def test_a_bad_length_starts_nothing(bench, duration, complaint):
    assert complaint in await said(bench, "start", duration=duration)
    assert bench.scheduler.pending() == []


@pytest.mark.parametrize("name", ["30 minutes", "and a half", "every hour", "tomorrow", "3 pm"])
async def test_a_name_that_tells_time_gets_a_question(bench, name):
    assert "How long should it run?" in await said(bench, "start", duration="1 hour", name=name)
    assert bench.scheduler.pending() == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("start", {"duration": "5 minutes"}),
        ("cancel", {"name": "all"}),
        ("pause", {"name": "pasta"}),
        ("resume", {"name": "all"}),
        ("add_time", {"duration": "5 minutes", "name": "all"}),
        ("take_off_time", {"duration": "5 minutes", "name": "pasta"}),
    ],
)
async def test_undoing_leaves_exactly_what_was_there(kitchen, tool, arguments):
    def state():
        return kitchen.scheduler.pending(), dict(kitchen.storage)

    await kitchen.call("timer_pause", name="roast")
    before = state()
    result = await kitchen.call(f"timer_{tool}", **arguments)
    assert state() != before
    await kitchen.advance(MINUTE / 2)
    await kitchen.undo(result)
    assert state() == before


@pytest.mark.parametrize("tool", ["timer_start", "timer_add_time"])
async def test_undoing_after_a_timer_has_rung_touches_no_later_one(bench, tool):
    await bench.call("timer_start", duration="1 minute")
    result = await bench.call(tool, duration="1 minute")
    await rings(bench, 5)
    for _ in range(2):
        await bench.call("timer_start", duration="1 hour")
    assert (await bench.undo(result)).text == "That timer is gone already."
    assert len(await rings(bench, 60)) == 2


async def test_a_length_that_could_be_hours_or_minutes_gets_a_question(bench):
    book = PhraseBook(tool.spec for tool in timers.tools)
    match = book.match("Set a timer for 1:30")
    assert (match.name, match.arguments) == ("timer_start", {"duration": "1:30"})
    result = await bench.call(match.name, **match.arguments)
    assert result.text == "Do you mean 1 hour and 30 minutes, or 1 minute and 30 seconds?"
    assert bench.scheduler.pending() == []
