"""Days and times reach a tool as the user said them."""

import pytest

from meanwhile.engines.local.understanding.moments import in_users_words, quotes_for
from tests.support.sample_tools import TEXT


def passed_on(value, words, name="when", schema=TEXT):
    return in_users_words({name: value}, {name: schema}, [words]).get(name, value)


@pytest.mark.parametrize(
    ("value", "words", "wanted"),
    [
        ("June 9th", "Book it from 9th of June.", "9th of June"),
        ("19", "Dinner at 7 in the evening", "7 in the evening"),
        ("7:00 PM", "On Friday, and make it 7 in the evening", "7 in the evening"),
        ("tomorrow at 9", "Ring tomorrow at 9 in the evening", "tomorrow at 9 in the evening"),
        ("Monday", "Move it to a week from Monday", "a week from Monday"),
    ],
)
def test_a_moment_that_was_reworded_or_cut_short_is_whole_again(value, words, wanted):
    assert passed_on(value, words) == wanted


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("Friday", "Friday at 3"),
        ("11 am", "Move the alarm from 10 to 11 am"),
        ("six", "Change my alarm from five to six"),
        ("Monday", "Monday and Tuesday"),
        ("7 PM", "Dinner at seven"),
        ("4 pm", "An hour later than 3 pm"),
        ("2 hours", "For 2 hours and 10 minutes"),
    ],
)
def test_any_other_is_left_alone(value, words):
    assert passed_on(value, words) == value


def test_a_number_is_no_time_unless_its_parameter_is_one():
    assert passed_on("7", "A table for 7 at 7 in the evening", name="seats") == "7"


def test_a_tool_that_wants_a_notation_gets_it():
    schema = TEXT | {"description": "As HH:MM"}
    assert passed_on("19:00", "At 7 in the evening", schema=schema) == "19:00"


def test_two_times_are_not_read_as_one():
    times = {"start_time": "ten", "end_time": "six"}
    assert in_users_words(times, dict.fromkeys(times, TEXT), ["I work from ten to six"]) == {}


def test_a_date_with_a_made_up_month_must_quote_the_day_that_was_said():
    assert quotes_for("2023-05-21", ["From the 21st to the 23rd"]) == ["the 21st"]
    assert "vierten Mai" in quotes_for("2023-05-04", ["Am vierten Mai, bitte"])
