"""Media keys, and the computer's volume."""

import sys
from typing import Annotated, Literal

from pydantic import Field

from meanwhile import RunContext

from .host import system, tools

STEP = 10
DONE = {"play": "Playing.", "pause": "Paused.", "next": "Skipped.", "previous": "Gone back."}
MEDIA = "[the|my|this] (music|song|video|podcast|playback)"
TRACK = "(song|track)"
SOUND = "[the|my|your] (volume|sound|music)"
LEVEL = "{level} [percent|per cent|%]"
A_BIT = "[a bit|a little|a little bit|a notch|some]"


@tools.action(
    "Pause, resume or skip the music that is playing",
    phrases=[
        (f"(pause|stop) {MEDIA}", {"action": "pause"}),
        (f"(resume|unpause) {MEDIA}", {"action": "play"}),
        (f"([play|skip to] [the] next|skip [this|the]) {TRACK}", {"action": "next"}),
        (f"[play|go back to] [the] previous {TRACK}", {"action": "previous"}),
    ],
)
def media_control(action: Literal["play", "pause", "next", "previous"]) -> str:
    system.control_player(action)
    if sys.platform == "win32" and action in ("play", "pause"):
        return "I pressed the play and pause key."  # it does not tell which it did
    return DONE[action]


@tools.action(
    "Turn the speaker volume up or down, or mute it",
    undoable=True,
    phrases=[
        (f"(turn (up {SOUND}|{SOUND} up)|(increase|raise) {SOUND}) {A_BIT}", {"change": "up"}),
        (f"(volume up {A_BIT}|{A_BIT} louder)", {"change": "up"}),
        (
            f"(turn (down {SOUND}|{SOUND} down)|(decrease|lower) {SOUND}) {A_BIT}",
            {"change": "down"},
        ),
        (f"(volume down {A_BIT}|{A_BIT} quieter)", {"change": "down"}),
        (f"mute [{SOUND}|the computer]", {"change": "mute"}),
        (f"unmute [{SOUND}|the computer]", {"change": "unmute"}),
    ],
)
def media_volume_change(change: Literal["up", "down", "mute", "unmute"], ctx: RunContext) -> str:
    level, muted = before = system.volume()
    if change in ("mute", "unmute"):
        _change(before, (level, change == "mute"), ctx)
        return "Muted." if change == "mute" else "The sound is on."
    level = max(level, min(100, level + STEP)) if change == "up" else max(0, level - STEP)
    _change(before, (level, muted and change == "down"), ctx)
    return f"Volume {level} percent."


@tools.action(
    "Set the speaker volume to a percentage",
    idempotent=True,
    undoable=True,
    phrases=[f"(set|change|turn) {SOUND} [up|down] to {LEVEL}", f"volume [to] {LEVEL}"],
)
def media_volume_set(level: Annotated[int, Field(ge=0, le=100)], ctx: RunContext) -> str:
    _, muted = before = system.volume()
    _change(before, (level, muted and not level), ctx)
    return f"Volume {level} percent."


def _change(before: tuple[int, bool], after: tuple[int, bool], ctx: RunContext) -> None:
    """Each is the level, and whether it is muted."""
    way_back = {}
    if after[0] != before[0]:
        system.set_volume(after[0])
        way_back["level"] = before[0]
    if after[1] != before[1]:
        system.set_muted(after[1])
        way_back["muted"] = before[1]
    ctx.undo_with(media_volume_restore, way_back)


@tools.action("Put the volume back", hidden=True)
def media_volume_restore(level: int | None = None, muted: bool | None = None) -> str:
    if level is not None:
        system.set_volume(level)
    if muted is not None:
        system.set_muted(muted)
    return "The volume is as it was."


@tools.action(
    "Say how high the speaker volume is",
    read_only=True,
    idempotent=True,
    phrases=[
        "(what's|what is|tell me|check) the [current] volume [level|at|set to] [now]",
        "is the (sound|volume|computer) muted",
    ],
)
def media_volume_get() -> str:
    level, muted = system.volume()
    return f"The volume is {level} percent{', and muted' if muted else ''}."
