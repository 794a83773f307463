"""Requests with the call that each should get. Model-written and model-labelled."""

from meanwhile.tools.spec import ToolSpec

_TYPES = {str: "string", int: "integer", bool: "boolean"}


def _tool(tool_name, description, /, **parameters):
    properties = {name: {"type": _TYPES[kind]} for name, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return ToolSpec(tool_name, description, schema)


TOOLS = (
    _tool("set_timer", "Start a countdown timer.", minutes=int),
    _tool("cancel_timer", "Cancel the running timer."),
    _tool("add_note", "Save a note.", text=str),
    _tool("search_notes", "Search the saved notes.", query=str),
    _tool("get_weather", "Get the weather forecast for a city.", city=str),
    _tool("get_time", "Tell the current time and date."),
    _tool("play_music", "Play a song, artist or genre.", query=str),
    _tool("set_volume", "Set the speaker volume from 0 to 100.", level=int),
    _tool("open_app", "Open an application on this computer.", name=str),
    _tool("set_light", "Turn the light in a room on or off.", room=str, on=bool),
    _tool("send_message", "Send a text message to a contact.", to=str, text=str),
    _tool("run_backup", "Back up a folder.", folder=str),
)

# Words, then the tool or None, then its arguments. A string must contain the text given here.
SETS = {
    "A": [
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
    ],
    "B": [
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
    ],
}
