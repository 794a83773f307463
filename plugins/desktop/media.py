"""Media keys, and the computer's volume."""

from typing import Annotated, Literal

from pydantic import Field

from .host import system, tools

STEP = 10
DONE = {"play": "Playing.", "pause": "Paused.", "next": "Skipped.", "previous": "Gone back."}
MEDIA = "[the|my|this] (music|song|track|video|podcast|playback|player|audiobook)"
TRACK = "(song|track|episode|tune)"
SOUND = "[the|my|your] (volume|sound|music|audio|speaker|speakers|speaker volume)"
LEVEL = "{level} [percent|per cent|%]"
A_BIT = "[a bit|a little|a little bit|a notch|some]"


@tools.action(
    "Pause, resume or skip what a media player is playing. It cannot choose music",
    phrases=[
        (f"(pause|stop) {MEDIA}", {"action": "pause"}),
        (f"(resume|unpause|continue|keep playing|continue playing) {MEDIA}", {"action": "play"}),
        ("(play the music [again]|press play|hit play|resume playing)", {"action": "play"}),
        (f"[play|go to|skip to|move to] [the] next {TRACK}", {"action": "next"}),
        ("(next|skip) [it|this|one|this one]", {"action": "next"}),
        (f"skip [this|the|that] {TRACK}", {"action": "next"}),
        (f"[play|go to|go back to|back to] [the] previous {TRACK}", {"action": "previous"}),
        (f"(go|skip) back (a|one|to the last) {TRACK}", {"action": "previous"}),
    ],
)
def media_control(action: Literal["play", "pause", "next", "previous"]) -> str:
    system.control_player(action)
    return DONE[action]


@tools.action(
    "Turn the computer's volume up or down, or mute or unmute it",
    phrases=[
        (f"(turn|crank|pump|bump|put) (up {SOUND}|{SOUND} up) {A_BIT}", {"change": "up"}),
        (f"(increase|raise|boost) {SOUND} {A_BIT}", {"change": "up"}),
        (f"(volume up|turn it up|speak up) {A_BIT}", {"change": "up"}),
        (f"[make it|speak|talk|make {SOUND}] {A_BIT} louder", {"change": "up"}),
        ("(it's|it is|that's|you're) too quiet", {"change": "up"}),
        (f"(turn|bring|put) (down {SOUND}|{SOUND} down) {A_BIT}", {"change": "down"}),
        (f"(decrease|lower|reduce) {SOUND} {A_BIT}", {"change": "down"}),
        (f"(volume down|turn it down) {A_BIT}", {"change": "down"}),
        (f"[make it|speak|talk|make {SOUND}] {A_BIT} (quieter|softer)", {"change": "down"}),
        ("[it's|it is|that's|you're|the music is] too loud", {"change": "down"}),
        (f"mute [{SOUND}|the computer]", {"change": "mute"}),
        (f"silence ({SOUND}|the computer)", {"change": "mute"}),
        ("[turn|switch] (off the (sound|volume)|[the] (sound|volume) off)", {"change": "mute"}),
        (f"unmute [{SOUND}|the computer]", {"change": "unmute"}),
        ("[turn|switch] (on the sound|[the] (sound|volume) [back] on)", {"change": "unmute"}),
    ],
)
def media_volume_change(change: Literal["up", "down", "mute", "unmute"]) -> str:
    if change in ("mute", "unmute"):
        system.set_muted(change == "mute")
        return "Muted." if change == "mute" else "The sound is on."
    level, _ = system.volume()
    if change == "up":
        return media_volume_set(max(level, min(100, level + STEP)))
    system.set_volume(level := max(0, level - STEP))  # turning it down does not unmute
    return f"Volume {level} percent."


@tools.action(
    "Set the computer's volume to a percentage",
    idempotent=True,
    phrases=[
        f"(set|change|put|turn|adjust|raise|lower) {SOUND} [up|down] (to|at) {LEVEL}",
        f"volume [to|at] {LEVEL}",
        "(set|change|adjust) the volume",
        ("[set|turn] [the] volume [up] to [the] (max|maximum|full)", {"level": 100}),
        ("(max|maximum|full) volume", {"level": 100}),
    ],
)
def media_volume_set(level: Annotated[int, Field(ge=0, le=100)]) -> str:
    system.set_volume(level)
    if level:
        system.set_muted(False)
    return f"Volume {level} percent."


@tools.action(
    "Say how high the computer's volume is",
    idempotent=True,
    phrases=[
        "(what's|what is|tell me|check) the [current] volume [level|at|set to] [now]",
        "how (loud|high) is the (volume|sound)",
        "is the (sound|volume|computer) muted",
    ],
)
def media_volume_get() -> str:
    level, muted = system.volume()
    return f"The volume is {level} percent{', and muted' if muted else ''}."
