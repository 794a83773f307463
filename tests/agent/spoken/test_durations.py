from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meanwhile.spoken import in_words
from meanwhile.spoken.durations import read_duration


@pytest.mark.parametrize(
    ("seconds", "texts"),
    [
        (
            600,
            [
                "ten minutes",
                "10-minute",
                "a ten minute",
                "PT10M",
                "10m",
                "for 10 mins.",
                "10:00 min",
            ],
        ),
        (600, ["another ten minutes", "10 more minutes", "00:10:00"]),
        (90, ["90s", "1:30 min", "a minute and a half", "one minute thirty", "1.5 min", "1m30s"]),
        (5400, ["an hour and a half", "one and a half hours", "1 1/2 hours", "1h30", "PT1H30M"]),
        (5400, ["1:30:00", "1:30 hours", "1 hour, 30 minutes", "hour and a half"]),
        (1800, ["half an hour", "a half hour", "half-hour", "1/2 hour", "½ an hour"]),
        (900, ["a quarter of an hour", "quarter of an hour", "quarter hour"]),
        (2700, ["three quarters of an hour", "forty-five minutes"]),
        (22, ["twenty two seconds", "twenty-two second"]),
        (120, ["a couple of minutes"]),
        (1200, ["a third of an hour", "⅓ hour"]),
        (14 * 86400, ["a fortnight", "two weeks", "P14D"]),
    ],
)
def test_a_length_is_read(seconds, texts):
    assert {text: read_duration(text).total_seconds() for text in texts} == dict.fromkeys(
        texts, seconds
    )


@pytest.mark.parametrize(
    "text",
    [
        "5 minutes, 10 minutes",
        "minutes",
        "3 a day",
        "2-3 minutes",
        "",
        "10",
        "pasta",
        "10 minutes of jazz",
        "-5 minutes",
        "P1M",
        "PT",
        "5 miles",
        "8 pm",
        "1:75",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="not a length of time"):
        read_duration(text)


def test_an_absurd_length_is_refused():
    with pytest.raises(ValueError, match="hundred years"):
        read_duration("99999999999999 days")


@given(st.integers(0, 10**7))
def test_what_is_said_can_be_read_back(seconds):
    length = timedelta(seconds=seconds)
    assert read_duration(in_words(length)) == length


@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("1:30", "Do you mean 1 hour and 30 minutes, or 1 minute and 30 seconds?"),
        ("for 0:45", "Do you mean 45 minutes, or 45 seconds?"),
        ("10:00", "Do you mean 10 hours, or 10 minutes?"),
    ],
)
def test_a_colon_with_no_unit_gets_a_question(said, question):
    with pytest.raises(ValueError, match="Do you mean") as caught:
        read_duration(said)
    assert str(caught.value) == question


def test_over_a_day_of_hours_is_taken_for_minutes():
    assert read_duration("45:30") == timedelta(minutes=45, seconds=30)
