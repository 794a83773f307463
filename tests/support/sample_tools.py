"""A few tools with phrases, and a parameter of each kind."""

from meanwhile.core.tool_spec import ToolSpec

TEXT = {"type": "string"}


def spec(name, description, phrases, required, optional=None):
    schema = {"type": "object", "properties": required | (optional or {}), "required": [*required]}
    pairs = tuple((each, {}) if isinstance(each, str) else each for each in phrases)
    return ToolSpec(name, description, schema, phrases=pairs)


TIMER = spec(
    "timer",
    "Start a timer",
    ["set a timer [for {length}]", "set a {length} [{name}] timer"],
    {"length": TEXT | {"format": "spoken-duration", "description": "How long it runs"}},
    {"name": TEXT},
)
CLOCK = spec("clock", "Tell the time", ["what's the time [in {place}]"], {}, {"place": TEXT})
VOLUME = spec(
    "volume",
    "Set the volume",
    ["volume to {level}[%| percent]", ("mute", {"level": 0})],
    {"level": {"type": "integer", "minimum": 0, "maximum": 100}},
)
LIGHT = spec(
    "light",
    "Switch a light",
    ["turn (the {room} light;{on})"],
    {"room": {"enum": ["kitchen", "living_room"]}, "on": {"type": "boolean"}},
)
LIST_ADD = spec(
    "list_add",
    "Add to a list",
    ["add {items} to (my|the) [{to}] list", "{items} on the list"],
    {"items": {"type": "array", "items": TEXT, "description": "What to add"}},
    {"to": TEXT},
)
NOTE = spec("note", "Save a note", ["note [that] {text}"], {"text": TEXT})
REMIND = spec(
    "remind",
    "Set a reminder",
    ["(remind me|don't let me forget) to {text} [[at] {when}]"],
    {"text": TEXT, "when": TEXT | {"format": "spoken-time"}},
)
TOOLS = (TIMER, CLOCK, VOLUME, LIGHT, LIST_ADD, NOTE, REMIND)
COFFEE = spec(
    "order_coffee",
    "Order a coffee",
    [],
    {"drink": {"enum": ["latte", "iced latte", "cappuccino"]}},
    {"size": {"enum": ["medium", "large", "twelve ounce"]}, "roast": {"enum": ["medium", "dark"]}},
)
