"""Recorded coffee orders, for one tool under two names and with two kinds of parameter."""

import re
import tempfile
from pathlib import Path

from meanwhile.audio.files import read_sound
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken import with_digits
from meanwhile.system.threads import in_model_thread

# The vocabulary of Picovoice's speech-to-intent benchmark.
DRINKS = (
    "americano,cappuccino,coffee,drip coffee,espresso,house coffee,iced coffee,iced mocha,latte,"
    "mocha"
)
SIZES = "small,medium,large,eight ounce,twelve ounce,sixteen ounce,twenty ounce"
ROASTS = "light roast,medium roast,dark roast"


TRANSCRIPTS = Path(tempfile.gettempdir()) / "meanwhile-coffee-transcripts"
"""Kept between runs. Delete it after a change to the recogniser."""


def _tool(name, kind):
    properties = {"drink": kind(DRINKS), "size": kind(SIZES), "roast": kind(ROASTS)}
    schema = {"type": "object", "properties": properties, "required": ["drink"]}
    return ToolSpec(name, "Order a coffee", schema)


KINDS = {
    "listed values": lambda values: {"enum": values.split(",")},
    "plain strings": lambda _: {"type": "string"},
}
TOOLS = {
    f"{name}, {title}": _tool(name, kind)
    for name in ("submit_request", "order_coffee")
    for title, kind in KINDS.items()
}


async def transcripts(recordings, load_recogniser):
    """The words of each recording. The recogniser is loaded only if one is new."""
    kept = {path: TRANSCRIPTS / f"{path.stem}.txt" for path in recordings}
    if new := [path for path in recordings if not kept[path].exists()]:
        recogniser = await load_recogniser()
        TRANSCRIPTS.mkdir(exist_ok=True)
        for path in new:
            words = await in_model_thread(recogniser.transcribe, read_sound(path), lambda: True)
            kept[path].write_text(words, "utf-8")
    return [kept[path].read_text("utf-8") for path in recordings]


def is_right(calls, tool, slots):
    """All three as the source has them, and none that it does not have."""

    def regular(value):
        return re.sub(r"\W|roast(ed)?", "", with_digits(value or "").replace("oz", "ounce"))

    wanted = {"drink": "coffeeDrink", "size": "size", "roast": "roast"}
    return [call.name for call in calls] == [tool.name] and all(
        regular(calls[0].arguments.get(ours)) == regular(slots.get(theirs))
        for ours, theirs in wanted.items()
    )
