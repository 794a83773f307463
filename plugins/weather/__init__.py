"""The weather, from Open-Meteo.com (CC BY 4.0), which needs no key."""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from meanwhile import MeanwhileError, PluginSettings, ToolResult, Tools
from meanwhile.markup import table

from .regions import describes

tools = Tools()

PLACES_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
SECONDS = 10
UNREADABLE = "The weather service sent an answer that I cannot read. Try again later."
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SKIES = {  # by WMO code
    (0,): "clear",
    (1,): "mostly clear",
    (2,): "partly cloudy",
    (3,): "overcast",
    (45, 48): "foggy",
    (51, 53, 55): "drizzle",
    (56, 57, 66, 67): "freezing rain",
    (61,): "light rain",
    (63,): "rain",
    (65,): "heavy rain",
    (71,): "light snow",
    (73, 77): "snow",
    (75,): "heavy snow",
    (80, 81, 82): "showers",
    (85, 86): "snow showers",
    (95,): "thunderstorms",
    (96, 99): "thunderstorms with hail",
}

PlaceName = Annotated[str, "Leave out if the user named none"]
Day = Literal[
    "today", "tomorrow", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
    "sunday", "weekend", "week",
]  # fmt: skip


class Settings(PluginSettings):
    home: str = Field("", description="The place to use when you name none, such as Leeds, UK")
    units: Literal["metric", "imperial"] = Field("metric", description="°C and km/h, or °F and mph")


class Place(BaseModel):
    # The name is the only text of the service's that is passed on. It is too short to give orders.
    name: str
    latitude: float
    longitude: float
    country: str = ""
    country_code: str = ""
    admin1: str = ""
    admin2: str = ""

    def is_in(self, region: str) -> bool:
        return describes(region, [self.country, self.country_code, self.admin1, self.admin2])

    def __str__(self) -> str:
        region = self.admin1 if self.country_code == "US" else self.country
        return ", ".join(dict.fromkeys(part[:30] for part in (self.name, region) if part))


class Now(BaseModel):
    temperature_2m: float
    apparent_temperature: float
    weather_code: int
    wind_speed_10m: float
    relative_humidity_2m: float


class Days(BaseModel):
    time: list[date] = Field(min_length=7)
    weather_code: list[int] = Field(min_length=7)
    temperature_2m_min: list[float] = Field(min_length=7)
    temperature_2m_max: list[float] = Field(min_length=7)
    precipitation_probability_max: list[int | None] = Field(min_length=7)


async def ask(url: str, **query: str | float) -> dict[str, Any]:
    import httpx2

    try:
        async with httpx2.AsyncClient(timeout=SECONDS) as client:
            return dict((await client.get(url, params=query)).raise_for_status().json())
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        raise MeanwhileError(f"The weather service gave error {status}. Try again later.") from None
    except httpx2.ProxyError:
        raise MeanwhileError("The proxy refused to reach the weather service.") from None
    except httpx2.HTTPError as error:
        if "certificate" in str(error).lower():
            raise MeanwhileError(
                "This computer does not trust the weather service's certificate."
            ) from None
        raise MeanwhileError("I cannot reach the weather service. Are you online?") from None
    except OSError:
        raise MeanwhileError("I cannot read the certificates in SSL_CERT_FILE.") from None
    except (TypeError, ValueError):
        raise MeanwhileError(UNREADABLE) from None


async def locate(name: str, settings: Settings) -> Place:
    if re.fullmatch(r"(?i)|here|home|outside|my (area|town|city|location)", name := name.strip()):
        name = settings.home.strip()
    if not name:
        raise MeanwhileError("Say which place, or set your home in the weather plugin's settings.")
    # The service knows "Paris" but not "Paris Texas", so the last words may be the region.
    words = name.replace(",", " ").split()
    for length in range(len(words), 0, -1)[:6]:
        town, region = " ".join(words[:length]), " ".join(words[length:])
        answer = await ask(PLACES_URL, name=town, count=100, language="en")
        for place in map(Place.model_validate, answer.get("results", [])):
            if not region or place.is_in(region):
                return place
    raise MeanwhileError(f"I found no place called {name}. Try a town and its country or state.")


async def look_up(name: str, settings: Settings, **wanted: str) -> tuple[Place, dict[str, Any]]:
    try:
        place = await locate(name, settings)
    except ValidationError:
        raise MeanwhileError(UNREADABLE) from None
    if settings.units == "imperial":
        wanted |= {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph"}
    where = {"latitude": place.latitude, "longitude": place.longitude}
    return place, await ask(FORECAST_URL, timezone="auto", **where, **wanted)


def sky(code: int) -> str:
    return next((words for codes, words in SKIES.items() if code in codes), "unsettled")


def degrees(value: float) -> str:
    return str(round(value)).replace("-", "minus ")


def outlook_row(days: Days, at: int) -> list[str]:
    chance = days.precipitation_probability_max[at]
    lowest, highest = days.temperature_2m_min[at], days.temperature_2m_max[at]
    return [
        WEEKDAYS[days.time[at].weekday()][:3].title(),
        sky(days.weather_code[at]).capitalize(),
        f"{round(lowest)}°",
        f"{round(highest)}°",
        "" if chance is None else f"{chance}%",
    ]


def outlook(days: Days, at: int, *, brief: bool) -> str:
    name = ("Today", "Tomorrow")[at] if at < 2 else WEEKDAYS[days.time[at].weekday()].title()
    code, chance = days.weather_code[at], days.precipitation_probability_max[at]
    low, high = degrees(days.temperature_2m_min[at]), degrees(days.temperature_2m_max[at])
    if brief:
        return f"{name}: {sky(code)}, up to {high}."
    fall = "snow" if "snow" in sky(code) else "rain"
    wet = "" if chance is None else f", {chance} percent chance of {fall}"
    return f"{name}: {sky(code)}, {low} to {high} degrees{wet}."


WHERE = "[in {place}|here|outside]"
NOW = "[now|right now|at the moment]"
ASKING = "[what is|how is|tell me]"
FORECAST = (
    f"({ASKING} [the] (weather|forecast|weather forecast) [like|going to be [like]]"
    "|what will the weather be [like]|(will it|is it going to) (rain|snow)"
    "|(do|will) I need an umbrella)"
)
WHEN = "[for|on|at|over] [this|the] {day} [morning|afternoon|evening|night]"
LATER = "[for] (tonight|later [today]|this (morning|afternoon|evening))"


@tools.action(
    "Say what the weather is like now",
    read_only=True,
    sends_out=True,  # the place's name goes to the service
    idempotent=True,
    phrases=[
        f"{ASKING} [the] weather [like] {WHERE} {NOW}",
        f"is it (raining|snowing) {WHERE} {NOW}",
        f"(is it (hot|cold|warm)|how (hot|cold|warm) is it|what is the temperature) outside {NOW}",
    ],
)
async def weather_now(settings: Settings, place: PlaceName = "") -> str:
    found, answer = await look_up(place, settings, current=",".join(Now.model_fields))
    try:
        now = Now.model_validate(answer.get("current"))
    except ValidationError:
        raise MeanwhileError(UNREADABLE) from None
    differs = abs(now.apparent_temperature - now.temperature_2m) >= 3
    feels = f", feeling like {degrees(now.apparent_temperature)}" if differs else ""
    speed = "miles" if settings.units == "imperial" else "kilometres"
    return (
        f"In {found}: {sky(now.weather_code)}, {degrees(now.temperature_2m)} degrees{feels}, "
        f"wind {now.wind_speed_10m:.0f} {speed} an hour, "
        f"humidity {now.relative_humidity_2m:.0f} percent."
    )


@tools.action(
    "Give the weather forecast for a day or the week",
    read_only=True,
    sends_out=True,
    idempotent=True,
    phrases=[
        f"{FORECAST} {WHERE} ({WHEN}|{LATER})",
        f"{FORECAST} {WHEN} in {{place}}",
        f"((will it|is it going to) (rain|snow)|{ASKING} [the] weather forecast) {WHERE}",
    ],
)
async def weather_forecast(
    settings: Settings, day: Day = "today", place: PlaceName = ""
) -> ToolResult[str]:
    daily = ",".join(field for field in Days.model_fields if field != "time")
    found, answer = await look_up(place, settings, daily=daily)
    try:
        days = Days.model_validate(answer.get("daily"))
    except ValidationError:
        raise MeanwhileError(UNREADABLE) from None
    names = [WEEKDAYS[each.weekday()] for each in days.time]  # the first is today, in that place
    if day == "week":
        chosen = range(7)
    elif day == "weekend":
        chosen = range(max(0, names.index("sunday") - 1), names.index("sunday") + 1)
    else:
        at = names.index(day) if day in names else ("today", "tomorrow").index(day)
        chosen = range(at, at + 1)
    say = f"In {found}. {' '.join(outlook(days, at, brief=day == 'week') for at in chosen)}"
    rows = (outlook_row(days, at) for at in chosen)
    return ToolResult(say, table(["Day", "Sky", "Low", "High", "Wet"], rows))
