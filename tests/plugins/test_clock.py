from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from meanwhile.testing import Bench
from plugins import clock
from tests.support.time_zones import LONDON, local_zone


@pytest.fixture
def bench():
    with local_zone(LONDON):
        yield Bench(clock.tools, now=datetime(2030, 4, 10, 17, 5))


@pytest.mark.parametrize(
    ("place", "reply"),
    [
        ("", "It is 5:05 PM."),
        ("Tokyo", "It is 1:05 AM on Thursday in Tokyo, 8 hours ahead."),
        ("India", "It is 9:35 PM in India, 4 hours and 30 minutes ahead."),
        ("São Paulo", "It is 1:05 PM in São Paulo, 4 hours behind."),
        ("the U.K.", "It is 5:05 PM in the U.K., the same as here."),
        ("New York City", "It is 12:05 PM"),
        ("America/New_York", "It is 12:05 PM"),
        ("Paris, France", "It is 6:05 PM"),
        ("Paris, Texas", "It is 11:05 AM"),
        ("Sydney, Australia", "It is 2:05 AM"),
        ("South Korea", "It is 1:05 AM"),
        ("Mexico City", "It is 10:05 AM"),
        ("Pacific Standard Time", "It is 9:05 AM"),
        ("UTC plus two", "It is 6:05 PM"),
        ("Narnia", "I don't know where Narnia is."),
    ],
)
async def test_the_time_is_told_anywhere(bench, place, reply):
    assert (await bench.call("clock_time", place=place)).text.startswith(reply)


@pytest.mark.parametrize(
    ("place", "city", "reply"),
    [("the US", "In Boston.", "12:05 PM in Boston,"), ("Mexico", "Tijuana", "9:05 AM in Tijuana,")],
)
async def test_a_country_with_several_zones_gets_a_question(bench, place, city, reply):
    running = bench.start("clock_time", place=place)
    question = await running.next_question()
    assert question.text == f"There are several time zones in {place}. Which city?"
    await running.answer(city)
    assert (await running).text.startswith(f"It is {reply}")


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("3 PM.", "3 PM here is 4 PM in Rome."),
        ("at noon", "12 PM here is 1 PM in Rome."),
        ("Purple", "I could not read Purple as a time of day."),
    ],
)
async def test_a_day_alone_is_not_converted_until_its_time_is_given(bench, answer, reply):
    running = bench.start("clock_convert", time="Friday", to_place="Rome")
    assert (await running.next_question()).text == "Which time of day should I convert?"
    await running.answer(answer)
    assert (await running).text == reply


def test_every_other_name_has_a_zone_and_can_be_looked_up():
    for key, names in clock.OTHER_NAMES.items():
        for name in names.split(","):
            assert clock.zone_of(name) == ZoneInfo(key)


@pytest.mark.parametrize(
    ("tool", "arguments", "reply"),
    [
        ("date", {}, "Today is Wednesday, April 10, 2030."),
        ("date", {"day": "the 4th of July"}, "That is Thursday, July 4, 2030."),
        ("date", {"day": "July 4, 1976"}, "That was Sunday, July 4, 1976."),
        ("date", {"day": "in 8 hours"}, "That is tomorrow at 1:05 AM."),
        ("until", {"when": "Christmas"}, "That is in 259 days, on Wednesday, December 25."),
        ("until", {"when": "6"}, "That is in 55 minutes, today at 6 PM."),
        (
            "convert",
            {"time": "9 pm", "from_place": "Los Angeles"},
            "9 PM in Los Angeles is 5 AM on Thursday here.",
        ),
        (
            "convert",  # America has changed its clocks by then, and Britain has not
            {"time": "March 20 at 3 pm", "to_place": "Boston"},
            "3 PM here is 11 AM in Boston.",
        ),
    ],
)
async def test_questions_about_days_and_zones(bench, tool, arguments, reply):
    assert (await bench.call(f"clock_{tool}", **arguments)).text == reply
