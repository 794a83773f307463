"""What a day's use puts into the window."""

import time
from pathlib import Path

from meanwhile.core import events
from meanwhile_ui.plugins.backend import Consent, Details, StoredSettings, Tool
from tests.ui.stream import replied, started, updated

SCRIPT = """cities = ["Oslo", "Lisbon", "Valparaíso"]
for city in cities:
    report = await weather_now(city=city)
    await note_add(title="Trip", text=f"{city}: {report}")
"""
TROUBLE = {
    "microphone": "The microphone “Jabra Evolve2 65” is not connected. Plug it in, or choose "
    "another in Settings. You can still type.",
    "engine": "Could not reach localhost:11434: the connection was refused. Start the server, "
    "or choose another in Settings.",
}
BROKEN = "/home/sam/Meanwhile/plugins/garden.py, line 12: NameError: name 'beds' is not defined"
BUILT_IN = {
    "calculator": ("calculate", "convert_units"),
    "clock": ("time_now", "date_today"),
    "notes": ("note_add", "note_read", "note_delete"),
    "timers": ("timer_set", "timer_list", "timer_cancel"),
    "weather": ("weather_now", "weather_forecast"),
}
PARAMETERS = {
    "properties": {
        "city": {"type": "string", "description": "Leave it out for your home town"},
        "days": {"type": "integer", "minimum": 1, "maximum": 7, "default": 3},
    },
}
SETTINGS = {
    "properties": {
        "home": {"type": "string", "title": "Home town", "default": ""},
        "units": {"enum": ["metric", "imperial"], "type": "string", "default": "metric"},
        "warnings": {"type": "boolean", "title": "Mention warnings", "default": True},
        "key": {"type": "string", "format": "password", "writeOnly": True},
    }
}


def ago(seconds):
    return time.time() - seconds


def said(*lines):
    """The user begins, and the two take turns."""
    for number, text in enumerate(lines):
        if number % 2:
            yield events.AssistantSaid(text=text, speech_id=text)
        else:
            yield events.UserSaid(text=text)


def spoken(call_id, kind, text, at, status="completed", **fields):
    heard = status == "completed"
    for step in ("scheduled", status):
        end = {"text": text, "heard": heard, **fields} if step == status else {}
        yield replied(call_id, f"{call_id}{kind}", kind, step, at=at, **end)


def backup(ended):
    yield from said("Back up my photos", "I'm on it. Ask me anything meanwhile.")
    yield started("b", "back_up", ago(42), folder="~/Pictures/2024")
    yield from spoken("b", "holding", "I'm on it. Ask me anything meanwhile.", ago(41.4))
    yield updated("b", "running", "Copied 410 of 1,204 photos", ago(28), progress=0.34)
    yield updated("b", "running", "Copied 795 of 1,204 photos", ago(14), progress=0.66)
    if ended:
        result = "All 1,204 photos are backed up."
        yield updated("b", "done", result, ago(2))
        yield from spoken("b", "result", result, ago(1.6))
        yield events.AssistantSaid(text=result, speech_id="end")


def endings():
    yield from said("What's the weather in Valparaíso?", "One moment.", "Set a timer for my tea")
    yield started("t", "timer_ring", ago(30), label="tea")
    yield updated("t", "done", "Your tea timer is up.", ago(30))
    yield from spoken("t", "alert", "Your tea timer is up.", ago(29.7))
    yield started("n", "note_read", ago(20), title="Shopping")
    yield updated("n", "done", "Milk, eggs, flour and six lemons.", ago(19.8))
    yield from spoken("n", "result", "Milk, eggs", ago(19), "interrupted", reason="dismissed")
    yield events.AssistantSaid(text="Milk, eggs", speech_id="cut", interrupted=True)
    yield started("w", "weather_now", ago(12), city="Valparaíso")
    yield updated("w", "error", "The weather service did not answer in 10 s.", ago(2))
    yield from spoken("w", "result", "I couldn't get the weather.", ago(1.5))


def approval():
    yield from said("Clear out my old downloads", "May I run that command?")
    yield started("a", "command_run", ago(5), command="find ~/Downloads -mtime +90 -delete")
    yield updated("a", "waiting", "May I run this command?", ago(5), reason="approval")
    yield from spoken("a", "approval", "May I run that command?", ago(4.6))


def job():
    task = "Note the weather in Oslo, Lisbon and Valparaíso"
    yield from said(task, "I'll work through that.")
    yield started("j", "run_script", ago(9), job_id="job", task=task)
    yield events.ScriptWritten(call_id="j", job_id="job", code=SCRIPT)
    yield started("j1", "weather_now", ago(6), "job", "j", city="Oslo")
    yield updated("j1", "done", "Four degrees, with light rain.", ago(5))
    yield started("j2", "note_add", ago(5), "job", "j", title="Trip", text="Oslo: four degrees")
    yield updated("j", "running", "Step 2: note_add", ago(5))


def plugins():
    for name, tools in BUILT_IN.items():
        yield events.PluginUpdated(plugin=name, status="loaded", tools=tools)
    yield events.PluginUpdated(plugin="garden", status="failed", error=BROKEN)
    yield events.PluginUpdated(plugin="mcp:files", status="waiting", message="It would run npx.")


class Plugins:
    """The backend of `plugins()`."""

    def kind(self, name):
        return "builtin" if name in BUILT_IN else "server" if "mcp:" in name else "plugin"

    def details(self, name):
        if self.kind(name) == "server":
            command = "npx -y @modelcontextprotocol/server-filesystem /home/sam/Documents"
            question = "This server runs a command with your rights. Allow it?"
            return Details(Path("mcp.json"), (), "", Consent(question, command, "token"))
        about = "Tell the weather in a city, now or for the coming days."
        tools = tuple(
            Tool(each, about, PARAMETERS, None, ("What is the weather like",))
            for each in BUILT_IN.get(name, ())
        )
        settings = SETTINGS if tools else None
        return Details(Path(f"{name}.py"), tools, "Asked for Oslo\n", settings=settings)

    def replaced_builtin(self, name):
        return name if name in BUILT_IN else None

    def can_always_allow(self, tool):
        return True

    async def settings(self, name):
        return StoredSettings({"home": "Bergen"}, frozenset({"key"}))
