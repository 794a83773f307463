import contextlib
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from meanwhile.spoken import Duration, When, in_words
from meanwhile.spoken.when import read_when

LONDON = ZoneInfo("Europe/London")
NOW = datetime(2030, 4, 10, 15, 0, tzinfo=LONDON)  # a Wednesday


def shown(moment):
    return f"{moment.astimezone(LONDON) if moment.tzinfo else moment:%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("moment", "texts"),
    [
        ("04-10 20:30", ["8.30", "8:30 p.m.", "at 830", "half eight", "eight thirty", "20:30"]),
        ("04-10 20:30", ["tonight at 8:30", "8 30 this evening", "2030-04-10T20:30", "8.30pm"]),
        ("04-10 20:30", ["2030-04-10T19:30:00Z", "2030-04-10 at 8:30 PM", "2030 hours"]),
        ("04-11 08:30", ["tomorrow at half past eight", "08:30", "8:30 in the morning", "0830"]),
        ("04-11 08:30", ["8:30 a.m. tomorrow", "Thursday at 8:30", "tomorrow morning at 8.30"]),
        ("04-10 20:45", ["quarter to nine", "a quarter till 9", "15 minutes to nine"]),
        ("04-10 20:05", ["eight oh five", "five past eight"]),
        ("04-10 23:45", ["quarter to twelve", "quarter to midnight"]),
        ("04-11 12:45", ["quarter to one", "tomorrow at quarter to 1 pm"]),
        ("04-11 14:00", ["2", "two o'clock", "tomorrow at 2"]),
        ("04-11 00:00", ["midnight", "12 am", "tonight at 12", "12 midnight"]),
        ("04-11 01:00", ["tonight at 1", "1 in the morning"]),
        ("04-11 12:00", ["noon", "12 pm", "tomorrow lunchtime"]),
        ("04-10 15:20", ["in twenty minutes", "20 minutes from now", "PT20M", "20 minutes"]),
        ("04-10 16:30", ["in an hour and a half", "in 90 minutes' time"]),
        ("04-10 20:00", ["tonight", "for 8"]),
        ("04-10 15:10", ["in ten"]),
        ("04-11 03:00", ["in half a day"]),
        ("04-12 12:00", ["next Friday at noon", "at midday on Friday", "this Fri at 12"]),
        ("04-12 09:00", ["the day after tomorrow", "in two days", "on the twelfth"]),
        ("04-17 09:00", ["Wednesday", "next Wednesday", "in a week", "next week"]),
        ("04-19 09:00", ["Friday next week", "a week on Friday", "next week on Friday"]),
        ("04-13 09:00", ["this weekend", "at the weekend"]),
        ("05-03 09:00", ["the 3rd of May", "May third", "3 May 2030", "2030-05-03", "the 3rd"]),
        ("05-03 09:00", ["Friday, May 3rd at 9", "the third of next month", "9 am on May 3"]),
        ("05-21 18:00", ["May twenty-first at six", "6 pm on the 21st of May"]),
        ("12-25 09:00", ["Christmas Day"]),
        ("04-10 09:00", ["today at 9 am"]),
    ],
)
def test_a_moment_is_read_as_a_person_would(moment, texts):
    assert {text: shown(read_when(text).resolve(NOW)) for text in texts} == dict.fromkeys(
        texts, moment
    )


@pytest.mark.parametrize(
    ("text", "repeats", "first", "second", "third"),
    [
        ("every weekday at 7", "every weekday", "04-11 07:00", "04-12 07:00", "04-15 07:00"),
        ("7 am Monday to Friday", "every weekday", "04-11 07:00", "04-12 07:00", "04-15 07:00"),
        ("daily at 5", "every day", "04-10 17:00", "04-11 17:00", "04-12 17:00"),
        ("every night at ten", "every day", "04-10 22:00", "04-11 22:00", "04-12 22:00"),
        ("every other day at 4", "every other day", "04-10 16:00", "04-12 16:00", "04-14 16:00"),
        ("Mon and Thu", "every Monday and Thursday", "04-11 09:00", "04-15 09:00", "04-18 09:00"),
        ("on Sundays at 8", "every Sunday", "04-14 08:00", "04-21 08:00", "04-28 08:00"),
        ("every other Friday", "every other Friday", "04-12 09:00", "04-26 09:00", "05-10 09:00"),
        (
            "monthly on the 31st",
            "every month on the 31st",
            "04-30 09:00",
            "05-31 09:00",
            "06-30 09:00",
        ),
        ("every 2 hours", "every 2 hours", "04-10 17:00", "04-10 19:00", "04-10 21:00"),
        ("hourly", "every hour", "04-10 16:00", "04-10 17:00", "04-10 18:00"),
    ],
)
def test_a_repeat_goes_on(text, repeats, first, second, third):
    when, after = read_when(text), NOW
    assert when.repeats == repeats
    for expected in (first, second, third):
        after = when.resolve(NOW, after=after)
        assert shown(after) == expected


@pytest.mark.parametrize(
    ("text", "moment"),
    [("7", "04-11 07:00"), ("tomorrow at 5:30", "04-11 05:30"), ("4", "04-10 16:00")],
)
def test_an_alarm_leans_to_the_morning_unless_it_is_a_nap(text, moment):
    assert shown(read_when(text).resolve(NOW, early=True)) == moment


def test_after_midnight_tonight_is_still_this_night():
    assert shown(read_when("tonight at 1").resolve(NOW.replace(hour=0, minute=30))) == "04-10 01:00"


def test_a_delay_counts_real_hours_when_the_clocks_change():
    said_at = datetime(2030, 3, 31, 0, 30, tzinfo=LONDON)
    assert read_when("in 2 hours").resolve(said_at) == datetime(2030, 3, 31, 2, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("July fourth nineteen seventy six", date(1976, 7, 4)),
        ("last Friday", date(2030, 4, 5)),
        ("three weeks ago", date(2030, 3, 20)),
        ("February 29", date(2032, 2, 29)),
        ("March 1 this year", date(2030, 3, 1)),
        ("Christmas next year", date(2031, 12, 25)),
        ("Wednesday", date(2030, 4, 10)),
    ],
)
def test_a_day_may_be_past_or_far(text, day):
    assert read_when(text).day(NOW.date()) == day


@pytest.mark.parametrize(
    "text",
    [
        *("", "at", "the", "every", "soon", "May", "mum tomorrow", "25:00", "8:75", "13 am", "3/5"),
        *("on at 7", "on tomorrow", "lunch at 1", "8 in", "3/5/2031"),
        *("in 1:30", "next Monday and Tuesday", "every day except holidays"),
        *("February 30", "the 32nd", "2030-13-01", "at 8 at 9", "in 0 minutes", "every 0 days"),
        *("tomorrow on Friday at", "today at 11 pm tomorrow", "tomorrow morning at 8 pm"),
        *("Monday at 8 am and Thursday at 5 pm", "at 5 or 6", "biweekly", "every day except"),
        *("for 10 minutes every hour", "every 2 weeks on the 5th", "February at 14 4:30 pm"),
        *("every day except May 3 until May 9", "in 3 working days", "at 5 pm Eastern"),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match=r"\w+ \w+"):
        read_when(text)


def test_a_missing_time_of_day_shows():
    texts = ("Friday", "tonight", "Friday at 8", "in an hour")
    assert [read_when(text).has_time for text in texts] == [False, False, True, True]


WORDS = (
    "every other next last this the at of in ago from to past half quarter a and point 0 1 12 29 "
    "31st 9999 twenty hundred second pm night noon day weeks month year hours Friday February"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join))
def test_any_words_are_refused_or_give_a_moment(text):
    when = None
    with contextlib.suppress(ValueError):
        when = read_when(text)
    if when:
        assert " at " in in_words(when.resolve(NOW))


def test_the_types_are_strings_to_a_model():
    schemas = [TypeAdapter(kind).json_schema() for kind in (Duration, When)]
    assert [(each["type"], each["format"]) for each in schemas] == [
        ("string", "spoken-duration"),
        ("string", "spoken-time"),
    ]
    assert TypeAdapter(Duration).validate_json('"90s"') == timedelta(seconds=90)
    assert TypeAdapter(When).validate_json("7").words == "7"
