import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from meanwhile.testing import Bench
from plugins import weather
from tests.fakes.web_site import fenced_site

PARISES = [
    {"name": "Paris", "latitude": 48.9, "longitude": 2.3, "country": "France"},
    {"name": "Paris", "latitude": 33.7, "longitude": -96, "country_code": "US", "admin1": "Texas"},
]
FORECAST = {
    "current": {
        "temperature_2m": -0.4,
        "apparent_temperature": -5.2,
        "weather_code": 71,
        "wind_speed_10m": 11.6,
        "relative_humidity_2m": 80,
    },
    "daily": {
        "time": [f"2026-03-{day:02}" for day in range(4, 11)],  # from a Wednesday
        "weather_code": [0, 63, 2, 73, 3, 1, 95],
        "temperature_2m_min": [1, 2, 3, -4, 5, 6, 7],
        "temperature_2m_max": [11, 12, 13, 14, 15, 16, 17],
        "precipitation_probability_max": [0, 90, 10, 60, None, 0, 70],
    },
}


def query(target):
    return dict(parse_qsl(urlsplit(target).query))


@pytest.fixture
def service(monkeypatch):
    def search(target):
        found = {"results": PARISES} if query(target)["name"].lower() == "paris" else {}
        return 200, {}, json.dumps(found).encode()

    with fenced_site() as site:
        monkeypatch.setattr(weather, "PLACES_URL", f"{site.url}/search")
        monkeypatch.setattr(weather, "FORECAST_URL", f"{site.url}/forecast")
        site.pages["/search"] = search
        site.page("/forecast", json.dumps(FORECAST))
        yield site


async def test_it_uses_the_home_and_units_from_the_settings(service):
    bench = Bench(weather.tools, settings={"home": "Paris, Texas", "units": "imperial"})
    assert (await bench.call("weather_now")).text == (
        "In Paris, Texas: light snow, 0 degrees, feeling like minus 5, "
        "wind 12 miles an hour, humidity 80 percent."
    )
    asked = query(service.requests[-1][1])
    assert (asked["latitude"], asked["temperature_unit"]) == ("33.7", "fahrenheit")


@pytest.mark.parametrize(
    ("day", "outlook"),
    [
        ("tomorrow", "Tomorrow: rain, 2 to 12 degrees, 90 percent chance of rain."),
        ("wednesday", "Today: clear, 1 to 11 degrees, 0 percent chance of rain."),
        (
            "weekend",
            "Saturday: snow, minus 4 to 14 degrees, 60 percent chance of snow. "
            "Sunday: overcast, 5 to 15 degrees.",
        ),
    ],
)
async def test_days_are_counted_from_the_places_own_date(service, day, outlook):
    result = await Bench(weather.tools).call("weather_forecast", day=day, place="paris")
    assert result.text == f"In Paris, France. {outlook}"


@pytest.mark.parametrize(
    ("place", "answer", "complaint"),
    [
        ("", None, "set your home"),
        ("Paris Peru", None, "no place called Paris Peru"),
        ("Paris", (429, {}, b""), "error 429"),
        ("Paris", (200, {}, b"<html>Log in to the hotel's network"), "cannot read"),
        ("Paris", (200, {}, b'{"current": {"temperature_2m": null}}'), "cannot read"),
    ],
)
async def test_it_says_why_there_is_no_weather(service, place, answer, complaint):
    service.pages["/forecast"] = answer
    result = await Bench(weather.tools).call("weather_now", place=place)
    assert (result.status, complaint in result.text) == ("error", True)


UTRECHT = {"country": "The Netherlands", "country_code": "NL", "admin1": "Utrecht"}
AUSTIN = {"country": "United States", "country_code": "US", "admin1": "Texas", "admin2": "Travis"}
MONTREAL = {"country": "Canada", "country_code": "CA", "admin1": "Quebec"}


@pytest.mark.parametrize(
    ("regions", "right", "wrong"),
    [
        (UTRECHT, ["Netherlands", "the Netherlands", "Holland", "NL"], ["South Africa", "the"]),
        (AUSTIN, ["TX", "Texas U.S.A.", "in Texas", "Travis County TX"], ["MN", "Texas Canada"]),
        (MONTREAL, ["QC", "Québec Canada"], ["California", "ON"]),
    ],
)
def test_a_region_is_known_by_its_other_names(regions, right, wrong):
    place = weather.Place(name="Town", latitude=0, longitude=0, **regions)
    assert [region for region in right + wrong if place.is_in(region)] == right


async def test_a_states_abbreviation_picks_the_town(service):
    result = await Bench(weather.tools).call("weather_now", place="Paris, TX, USA")
    assert result.text.startswith("In Paris, Texas:")
