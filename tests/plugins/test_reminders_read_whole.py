"""From the sentence to the times at which it rings: the right ones, or a question and none."""

from datetime import datetime, timedelta

import pytest

from meanwhile.core.question import NO_ANSWER
from meanwhile.testing import Bench
from meanwhile.tools.phrases.book import PhraseBook
from plugins import reminders
from tests.support.time_zones import LONDON, local_zone

NOW = datetime(2030, 4, 10, 15)  # a Wednesday
BOOK = PhraseBook(tool.spec for tool in reminders.tools)


@pytest.fixture(autouse=True)
def _in_london():
    with local_zone(LONDON):
        yield


async def say(bench, sentence):
    match = BOOK.match(sentence)
    return await bench.call(match.name, **match.arguments)


async def next_rings(bench, most):
    """Ends with a full stop if nothing more is set."""
    rings = []
    while len(rings) < most and (calls := bench.scheduler.pending()):
        due = calls[0].when.astimezone()
        assert [each.status for each in await bench.advance(due - bench.scheduler.now())] == [
            "done"
        ]
        rings.append(f"{due:%m-%d %H:%M}".removesuffix(":00"))
    return ", ".join(rings) + ("" if bench.scheduler.pending() else ".")


SET = """
to take pills every day for 7 days | 04-11 09, 04-12 09, 04-13 09, 04-14 09, 04-15 09, 04-16 09, 04-17 09.
every day at 8 am to take pills for 2 days | 04-11 08, 04-12 08.
to take pills every day at 8 am and 8 pm | 04-10 20, 04-11 08, 04-11 20
every day at 8 am to take pills and at 8 pm | 04-10 20, 04-11 08, 04-11 20
to take pills twice a day at 8 am and 8 pm for 2 days | 04-10 20, 04-11 08, 04-11 20, 04-12 08.
to take pills every day except Sunday | 04-11 09, 04-12 09, 04-13 09, 04-15 09
to take pills every day at noon except tomorrow and on weekends | 04-12 12, 04-15 12
today at 11 pm to pack for the flight tomorrow | 04-10 23.
at 8 am to call Ann tomorrow | 04-11 08.
tomorrow at 8 am to take pills every day | 04-11 08, 04-12 08
every day at 9 pm to prepare for Monday | 04-10 21, 04-11 21
to pay at the 1. of April | 04-01 09.
that the fair is in two days on April 12th at 9:00 AM | 04-12 09.
to pay on Saturday the 20th at 3 | 04-20 15.
to pay on 25/12/2030 at 5 pm | 12-25 17.
to pay on the first Monday of the month at 10 am | 05-06 10, 06-03 10, 07-01 10
to pay on the first Monday of next month | 05-06 09.
to pay every last Friday at 4 pm | 04-26 16, 05-31 16
to pay on the last working day of each month | 04-30 09, 05-31 09, 06-28 09
to pay on the 1st and 15th of every month | 04-15 09, 05-01 09, 05-15 09
to pay on the 3rd and 5th of May at noon | 05-03 12, 05-05 12.
to pay every Monday in May | 05-06 09, 05-13 09, 05-20 09, 05-27 09.
to pay every day until Friday at 8 am | 04-11 08, 04-12 08.
to pay every day from May 1 to May 3 at 7 pm | 05-01 19, 05-02 19, 05-03 19.
to pay every 3 days starting Monday | 04-15 09, 04-18 09, 04-21 09
to pay every Tuesday at 5 pm, twice | 04-16 17, 04-23 17.
to pay in 2 weeks and 3 days | 04-27 09.
to pay on Friday in two weeks at 5 pm | 04-26 17.
to pay the day before Christmas | 12-24 09.
to drink every 4 hours from 9 to 5 on weekdays | 04-10 17, 04-11 09, 04-11 13, 04-11 17
to drink every 30 minutes until 4 pm | 04-10 15:30, 04-10 16.
to drink every 8 hours for a day starting at 10 pm | 04-10 22, 04-11 06, 04-11 14.
to walk for 10 minutes every hour | 04-10 16, 04-10 17
to run for 20 minutes at 5 pm | 04-10 17.
to write the weekly report on Friday at 3 pm | 04-12 15.
to check what's next at 5 pm | 04-10 17.
to pay at quarter to twelve in the morning | 04-11 11:45.
to pay next Monday | 04-15 09.
to call May tomorrow at noon | 04-11 12.
to call May on Friday at noon | 04-12 12.
"""  # noqa: E501
ASKED = """
that the fair is in two days on January 24th at 9:00 AM | April 12, or Friday, January 24?
to mop the stairs February at 14 4:30 pm | When exactly
to get up at 630 tomorrow | 6:30 AM or 6:30 PM?
to get up tomorrow at 5 | 5 AM or 5 PM?
to take pills every day at 8 | 8 AM or 8 PM?
to take pills every day at 4 and 6 am | 4 AM or 4 PM?
to pay on Tuesday the 20th | Saturday, April 20, or Tuesday, April 23?
to pay on Friday tomorrow | Thursday, April 11, or Friday, April 12?
to pay on Monday in two weeks | April 22, or Monday, April 29?
to pay every second Friday at 4 pm | every other Friday, or every month
to pay on Monday and Thursday at 6 pm | every week, or just this week?
to pay next week | On which day?
to take pills three times a day | At which 3 times
to take pills for 7 days | once, or every day
to take pills every day except holidays at 8 am | how it repeats
every day at 8 am to run unless it rains | unless it rains
at 11 pm to pack for the flight tomorrow | On which day
to call Ann on Friday about the party at 5 pm | On which day
to call Ann on 3/5 at 5 pm | On which day
to call Ann after lunch tomorrow | At what time
to call Ann an hour before 5 pm | When exactly
to call Ann at 5, no, at 6 pm | When exactly
to call Ann from 3 to 4 pm tomorrow | When exactly
to call Ann on February 31st at 5 pm | When exactly
to call Ann on Monday at 8 am and Thursday at 5 pm | When exactly
to run for 20 minutes | When should
to pay next Thursday | April 11, or Thursday, April 18?
to pay the week after next on Tuesday | When exactly
to pay in May on the 5th | When exactly
to pay on the second last Friday of the month | ?
to pay at 5 in the morning on Friday night | ?
to pay at 5ish tomorrow | At what time
to pay on 5.6. at noon | On which day
to drink every 2 hours on weekdays | every 2 hours
in 10 minutes to check the oven and again in 20 minutes | two times
tomorrow at 5 pm to call Bob, no, Friday | two times
to go to gate 5 tomorrow | 5 AM or 5 PM?
"""


@pytest.mark.parametrize("row", SET.strip().splitlines())
async def test_it_rings_at_the_times_that_were_said(row):
    sentence, rings = row.split(" | ")
    bench = Bench(reminders.tools, now=NOW)
    result = await say(bench, f"Remind me {sentence}")
    assert result.status == "done", result.text
    assert await next_rings(bench, rings.count(",") + 1) == rings


@pytest.mark.parametrize("row", ASKED.strip().splitlines())
async def test_words_in_doubt_get_a_question_and_set_nothing(row):
    sentence, question = row.split(" | ")
    bench = Bench(reminders.tools, now=NOW)
    assert question in (await say(bench, f"Remind me {sentence}")).text
    assert bench.scheduler.pending() == []


@pytest.mark.parametrize(
    ("hour", "sentence", "reply"),
    [
        (15, "Wake me at 7", "The alarm will ring tomorrow at 7 AM."),
        (17, "Wake me at 7", "Do you mean 7 AM or 7 PM?"),
        (23, "Wake me at 3", "Do you mean 3 AM or 3 PM?"),
        (
            1,
            "Wake me tomorrow at 7",
            "It is past midnight. Do you mean today, Wednesday, or Thursday?",
        ),
    ],
)
async def test_an_alarm_asks_where_a_guess_would_let_one_oversleep(hour, sentence, reply):
    result = await say(Bench(reminders.tools, now=NOW.replace(hour=hour)), sentence)
    assert result.text.removeprefix(f"{NO_ANSWER} ") == reply


@pytest.mark.parametrize(
    ("text", "when", "rings"),
    [
        ("take pills every day", "for 2 days", "04-11 09, 04-12 09."),
        ("take pills every day", "8 am", "04-11 08, 04-12 08"),
        ("take pills except Thursday", "every day at 8 am", "04-12 08, 04-13 08"),
        ("take pills every day except", "Sunday", "04-11 09, 04-12 09, 04-13 09, 04-15 09"),
        ("say that I run every day", "just once, tomorrow at noon", "04-11 12."),
    ],
)
async def test_a_time_that_a_model_split_is_joined(text, when, rings):
    bench = Bench(reminders.tools, now=NOW)
    await bench.call("reminder_set", text=text, when=when)
    assert await next_rings(bench, rings.count(",") + 1) == rings


@pytest.mark.parametrize(
    ("sentence", "rings"),
    [
        ("Cancel my alarm for tomorrow", "04-12 07, 04-15 07, 04-16 07"),
        ("Turn off my Friday alarm", "04-11 07, 04-15 07, 04-16 07"),
        ("Cancel my next alarm", "04-12 07, 04-15 07, 04-16 07"),
        ("Skip my alarm", "04-12 07, 04-15 07, 04-16 07"),
        ("Skip the alarm for next week", "04-11 07, 04-12 07, 04-22 07"),
        ("Cancel my weekday alarm", "."),
        ("Cancel my 7 am alarm", "."),
    ],
)
async def test_naming_a_day_skips_it_and_keeps_the_series(sentence, rings):
    bench = Bench(reminders.tools, now=NOW)
    await say(bench, "Wake me at 7 every weekday")
    assert (await say(bench, sentence)).status == "done"
    assert await next_rings(bench, 3) == rings


async def test_one_of_several_times_a_day_is_skipped_and_not_cancelled_for_good():
    bench = Bench(reminders.tools, now=NOW)
    await say(bench, "Remind me to take pills every day at 8 am and 8 pm")
    assert "all of it?" in (await bench.call("reminder_cancel", which="8 pm")).text
    result = await bench.call("reminder_cancel", which="pills tomorrow at 8 am")
    assert result.text == "I'll skip just the reminder tomorrow at 8 AM: take pills."
    assert await next_rings(bench, 3) == "04-10 20, 04-11 20, 04-12 08"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("reminder_set", {"text": "run", "when": "at 5 pm"}),
        ("reminder_alarm", {"when": "every weekday at 7 am"}),
        ("reminder_cancel", {"which": "all"}),
        ("reminder_cancel", {"which": "dentist"}),
        ("reminder_cancel", {"which": "all for tomorrow"}),
        ("reminder_skip", {"kind": "alarm"}),
    ],
)
async def test_undoing_leaves_exactly_what_was_there(tool, arguments):
    bench = Bench(reminders.tools, now=NOW)
    await say(bench, "Wake me at 7 every weekday")
    await say(bench, "Remind me to call the dentist tomorrow at 10")
    before = bench.scheduler.pending()
    result = await bench.call(tool, **arguments)
    await bench.advance(timedelta(minutes=5))
    assert (await bench.undo(result)).status == "done"
    assert bench.scheduler.pending() == before


async def test_a_repeat_that_is_brought_back_later_goes_on_from_then():
    bench = Bench(reminders.tools, now=NOW)
    await say(bench, "Wake me at 7 every day")
    result = await say(bench, "Cancel all my alarms")
    await bench.advance(timedelta(days=2))
    await bench.undo(result)
    assert await next_rings(bench, 1) == "04-13 07"


@pytest.mark.parametrize(
    ("words", "rings"),
    [
        ("every day at 8", "04-11 08, 04-12 08, 04-13 08"),
        ("Monday and Thursday at 8", "04-11 08, 04-15 08, 04-18 08"),
        ("every second Thursday at 8", "04-11 08, 04-25 08, 05-09 08"),
        ("every day on the 11th at 8", "04-11 08, 04-12 08"),
        ("at the on Thursday at 8", "04-11 08."),
    ],
)
async def test_what_the_first_release_stored_still_rings(words, rings):
    bench, due = Bench(reminders.tools, now=NOW), datetime(2030, 4, 11, 8)
    stored = {"key": "k", "text": "run", "words": words, "said_at": "2030-04-10T15:00:00+01:00"}
    arguments = {"reminder": {**stored, "due": due.isoformat(), "rang_at": None}}
    bench.scheduler.call_at(due, "reminder_ring", arguments, key="k")
    assert "run" in (await bench.call("reminder_list")).text
    assert await next_rings(bench, rings.count(",") + 1) == rings
