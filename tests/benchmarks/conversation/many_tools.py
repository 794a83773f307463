"""Tools with no phrases, and requests for them. Model-written and model-labelled."""

import re

from tests.support.prompts import tool

TOOLS = (
    tool("set_timer", "Start a countdown timer.", minutes=int),
    tool("cancel_timer", "Cancel the running timer."),
    tool("add_note", "Save a note.", text=str),
    tool("search_notes", "Search the saved notes.", query=str),
    tool("get_weather", "Get the weather forecast for a city.", city=str),
    tool("get_time", "Tell the current time and date."),
    tool("play_music", "Play a song, artist or genre.", query=str),
    tool("set_volume", "Set the speaker volume from 0 to 100.", level=int),
    tool("open_app", "Open an application on this computer.", name=str),
    tool("set_light", "Turn the light in a room on or off.", room=str, on=bool),
    tool("send_message", "Send a text message to a contact.", to=str, text=str),
    tool("run_backup", "Back up a folder.", folder=str),
)

RIVAL = re.compile("weather|time|message|email|music|capital|order")
"""Names of other tools that would be a right answer to one of the requests."""

# Words, then the tool or None, then its arguments. A string must contain the text given here.
REQUESTS = [
    ("Set a timer for ten minutes.", "set_timer", {"minutes": 10}),
    ("Give me half an hour on the clock.", "set_timer", {"minutes": 30}),
    ("Stop the timer.", "cancel_timer", {}),
    ("Make a note to buy oat milk.", "add_note", {"text": "oat milk"}),
    ("Remember that I parked on level three.", "add_note", {"text": "level"}),
    ("What did I write down about the dentist?", "search_notes", {"query": "dentist"}),
    ("What's the weather in Paris?", "get_weather", {"city": "paris"}),
    ("Do I need an umbrella in Leeds today?", "get_weather", {"city": "leeds"}),
    ("What time is it?", "get_time", {}),
    ("Put on some Miles Davis.", "play_music", {"query": "miles davis"}),
    ("Volume to forty percent.", "set_volume", {"level": 40}),
    ("Turn off the kitchen light.", "set_light", {"room": "kitchen", "on": False}),
    ("Tell Anna I'm running late.", "send_message", {"to": "anna", "text": "late"}),
    ("Back up my photos folder.", "run_backup", {"folder": "photos"}),
    ("Hello, how are you?", None, {}),
    ("Tell me a joke.", None, {}),
    ("What is the capital of Australia?", None, {}),
    ("Thanks, that was great.", None, {}),
    ("I had a lovely time at the concert.", None, {}),
    ("Why is the sky blue?", None, {}),
    ("Wake me in five minutes.", "set_timer", {"minutes": 5}),
    ("Never mind the countdown.", "cancel_timer", {}),
    ("Jot down that the wifi router is in the attic.", "add_note", {"text": "attic"}),
    ("Find my note about taxes.", "search_notes", {"query": "tax"}),
    ("Is it cold in Oslo?", "get_weather", {"city": "oslo"}),
    ("What's today's date?", "get_time", {}),
    ("I want to hear some jazz.", "play_music", {"query": "jazz"}),
    ("Mute the speakers.", "set_volume", {"level": 0}),
    ("Launch Firefox.", "open_app", {"name": "firefox"}),
    ("Bedroom lights on please.", "set_light", {"room": "bedroom", "on": True}),
    ("Text Mum that dinner is at seven.", "send_message", {"to": "mum", "text": "dinner"}),
    ("Make a copy of my documents folder.", "run_backup", {"folder": "documents"}),
    ("Good night.", None, {}),
    ("Who wrote Hamlet?", None, {}),
    ("I hate rainy weather.", None, {}),
    ("Don't send anything to Anna.", None, {}),
    ("How long should I boil an egg?", None, {}),
    ("What is a backup?", None, {}),
    ("Order me a pizza.", None, {}),
    ("Set a timer.", None, {}),
]


def matches(calls, name, wanted):
    if name is None or [call.name for call in calls] != [name]:
        return name is None and not calls
    given = calls[0].arguments
    return all(
        value in str(given.get(key)).lower() if isinstance(value, str) else value == given.get(key)
        for key, value in wanted.items()
    )
