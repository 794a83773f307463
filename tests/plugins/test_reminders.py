from datetime import UTC, datetime, timedelta

import pytest

from meanwhile import Notifier, Scheduler
from meanwhile.testing import Bench
from plugins import reminders
from tests.support.time_zones import LONDON, NEW_YORK, local_zone

HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def _in_london():
    with local_zone(LONDON):
        yield


@pytest.fixture
def bench():
    return Bench(reminders.tools, now=datetime(2030, 4, 10, 15))  # a Wednesday


@pytest.fixture
async def busy(bench):
    await bench.call("reminder_set", text="call the dentist", when="tomorrow at 10")
    await bench.call("reminder_set", text="call Ann", when="Friday at 7 pm")
    await bench.call("reminder_alarm", when="every weekday at 7")
    return bench


def at_utc(*moment):
    return Bench(reminders.tools, now=datetime(*moment, tzinfo=UTC))


async def said(bench, tool, **arguments):
    return (await bench.call(f"reminder_{tool}", **arguments)).text


async def rings(bench, hours, **how):
    return [result.text for result in await bench.advance(hours * HOUR, **how)]


@pytest.mark.parametrize(
    ("text", "when", "reply"),
    [
        ("run", "tomorrow morning at half past eight", "tomorrow at 8:30 AM: run"),
        ("run", "at 8", "today at 8 PM: run"),
        ("run", "in twenty minutes", "today at 3:20 PM: run"),
        ("run", "the 3rd of May", "on Friday, May 3 at 9 AM, as you gave no time: run"),
        ("run", "every weekday at 7 am", "every weekday at 7 AM, starting tomorrow: run"),
        ("run", "every 2 hours", "every 2 hours, next today at 5 PM: run"),
        ("call Ann at 5", "tomorrow", "tomorrow at 5 PM: call Ann"),
        ("look at Ann's car", "tomorrow at 5", "tomorrow at 5 PM: look at Ann's car"),
    ],
)
async def test_the_reply_says_what_was_understood(bench, text, when, reply):
    assert await said(bench, "set", text=text, when=when) == f"I'll remind you {reply}."


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("set", {"text": "run", "when": "today"}, "At what time"),
        ("set", {"text": "run", "when": "yesterday at 9 am"}, "Say a later time"),
        ("set", {"text": "run", "when": "2020-01-01T10:00Z"}, "Say a later time"),
        ("set", {"text": "run", "when": "every second"}, "once a minute"),
        ("set", {"text": "run", "when": "every 5 seconds"}, "once a minute"),
        ("set", {"text": "run", "when": "whenever"}, "not a time"),
        ("set", {"text": " ", "when": "at 5"}, "Say what"),
        ("alarm", {"when": "tomorrow"}, "At what time"),
    ],
)
async def test_what_cannot_be_set_says_why(bench, tool, arguments, complaint):
    assert complaint in await said(bench, tool, **arguments)
    assert bench.scheduler.pending() == []


async def test_they_ring_in_order_and_a_repeat_rests_at_the_weekend(busy):
    alarm = "Alarm: it is 7 AM."
    assert await rings(busy, 4 * 24) == [
        *(alarm, "Reminder: call the dentist."),
        *(alarm, "Reminder: call Ann."),
    ]
    assert [each.ring for each in busy.notifications] == [True] * 4
    assert await rings(busy, 24) == [alarm]


async def test_asked_for_twice_it_rings_once(bench):
    for when in ("7 am", "tomorrow at 7"):
        await bench.call("reminder_alarm", when=when)
    assert len(await rings(bench, 24)) == 1


async def test_they_are_listed_by_kind_and_day(busy):
    alarm, ann = "Alarm every weekday at 7 AM.", "Reminder on Friday, April 12 at 7 PM: call Ann."
    assert (
        await said(busy, "list") == f"{alarm} Reminder tomorrow at 10 AM: call the dentist. {ann}"
    )
    assert await said(busy, "list", kind="alarm") == alarm
    assert await said(busy, "list", day="Friday") == f"{alarm} {ann}"
    assert await said(busy, "list", day="Sunday") == "You have no reminders or alarms then."


@pytest.mark.parametrize(
    ("arguments", "gone", "left"),
    [
        ({"which": "dentist"}, "call the dentist", 2),
        ({"which": "calling Ann"}, "call Ann", 2),
        ({"which": "ten o'clock"}, "call the dentist", 2),
        ({"which": "7 p.m."}, "call Ann", 2),
        ({"which": "my 7 am alarm"}, "every weekday", 2),
        ({"which": "tomorrow's", "kind": "reminder"}, "call the dentist", 2),
        ({"kind": "alarm"}, "every weekday", 2),
        ({"which": "all reminders"}, "2 reminders", 1),
        ({"which": "all"}, "3 reminders and alarms", 0),
        ({"which": "call"}, "Which one?", 3),
        ({"which": "7"}, "Which one?", 3),
        ({"which": "vet"}, "Nothing matches vet", 3),
    ],
)
async def test_one_is_cancelled_by_its_words_or_time(busy, arguments, gone, left):
    assert gone in await said(busy, "cancel", **arguments)
    assert len(busy.scheduler.pending()) == left


async def test_turning_off_a_ringing_alarm_keeps_tomorrows(bench):
    await bench.call("reminder_alarm", when="every day at 4 pm")
    await rings(bench, 1)
    assert "It has stopped" in await said(bench, "cancel", kind="alarm")
    assert len(await rings(bench, 24)) == 1


async def test_a_repeat_that_was_missed_for_days_rings_once_and_goes_on(bench):
    await bench.call("reminder_set", text="pills", when="every day at 8 am")
    assert await rings(bench, 5 * 24, asleep=True) == [
        "Late reminder, due on Thursday, April 11 at 8 AM: pills."
    ]
    assert await rings(bench, 24) == ["Reminder: pills."]


@pytest.mark.parametrize(("start", "hours"), [((2030, 3, 30, 7), 23), ((2030, 10, 26, 6), 25)])
async def test_an_alarm_keeps_its_hour_when_the_clocks_change(start, hours):
    bench = at_utc(*start)
    await bench.call("reminder_alarm", when="every day at 7")
    assert await rings(bench, hours - 0.01) == []
    assert await rings(bench, 0.02) == ["Alarm: it is 7 AM."]


async def test_an_alarm_in_the_skipped_hour_rings_an_hour_on():
    bench = at_utc(2030, 3, 31, 0, 45)
    await bench.call("reminder_alarm", when="every day at 1:30 am")
    assert await rings(bench, 25) == ["Alarm: it is 2:30 AM.", "Alarm: it is 1:30 AM."]


@pytest.mark.parametrize("asleep", [False, True])
async def test_an_alarm_in_the_repeated_hour_rings_once(asleep):
    bench = at_utc(2030, 10, 27, 0, 10)
    await bench.call("reminder_alarm", when="every day at 1:30 am")
    assert len(await rings(bench, 1, asleep=asleep)) == 1
    assert await rings(bench, 24) == []
    assert await rings(bench, 1) == ["Alarm: it is 1:30 AM."]


async def test_an_alarm_set_in_the_repeated_hour_waits_for_its_time():
    bench = at_utc(2030, 10, 27, 1, 10)
    await bench.call("reminder_alarm", when="1:30 am")
    assert await rings(bench, 0.3) == []
    assert await rings(bench, 0.1) == ["Alarm: it is 1:30 AM."]


async def test_after_travel_a_time_of_day_moves_and_a_delay_does_not(bench):
    await bench.call("reminder_alarm", when="6 pm")
    await bench.call("reminder_set", text="run", when="in 4 hours")
    with local_zone(NEW_YORK):
        assert await rings(bench, 7.9) == ["Reminder: run."]
        assert await rings(bench, 0.2) == ["Alarm: it is 6 PM."]


async def test_setting_the_clock_back_rings_nothing_twice(bench):
    await bench.call("reminder_alarm", when="every day at 4 pm")
    assert len(await rings(bench, 2)) == 1
    await rings(bench, -3)
    await bench.call("reminder_list")
    assert await rings(bench, 24) == []
    assert await rings(bench, 2) == ["Alarm: it is 4 PM."]


async def test_a_repeat_recovers_from_a_clock_that_was_a_year_ahead(bench):
    await bench.call("reminder_alarm", when="every day at 4 pm")
    assert len(await rings(bench, 365 * 24, asleep=True)) == 1
    await rings(bench, -365 * 24)
    await bench.call("reminder_list")
    assert await rings(bench, 1) == ["Alarm: it is 4 PM."]


@pytest.mark.parametrize(
    ("failing", "statuses"),
    [((Scheduler, "call_at"), ["error", "done"]), ((Notifier, "notify"), ["error"])],
    ids=["before its next is scheduled", "after"],
)
async def test_a_repeating_alarm_outlives_a_ring_that_fails(bench, monkeypatch, failing, statuses):
    await bench.call("reminder_alarm", when="every day at 4 pm")
    with monkeypatch.context() as patch:
        patch.delattr(*failing)
        results = await bench.advance(HOUR)
    assert len(bench.notifications) == (failing[0] is Scheduler)
    results += await bench.advance(HOUR)
    assert [result.status for result in results] == statuses
    assert await rings(bench, 24) == ["Alarm: it is 4 PM."]
