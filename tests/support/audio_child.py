"""Runs `LiveAudio` in a process of its own, since PortAudio reads its environment only once.

Plays each file whose path arrives on standard input, and prints a line for each output.
"""

import asyncio
import sys
from pathlib import Path

from meanwhile.audio.base import VoicePaused, VoiceResumed
from meanwhile.audio.files import read_sound
from meanwhile.audio.live import LiveAudio
from meanwhile.core.conductor.facts import PlaybackMoved
from meanwhile.core.events import Event
from meanwhile.core.sound import Sound
from meanwhile.system.threads import in_thread


def show(output):
    if isinstance(output, Event):
        print(output.type, output.source, flush=True)
    elif not isinstance(output, Sound | PlaybackMoved | VoicePaused | VoiceResumed):
        print(output, flush=True)


async def main():
    audio = LiveAudio()
    await audio.start(show)
    while line := await in_thread(sys.stdin.readline):
        path = Path(line.strip())
        audio.add(path.stem, read_sound(path))
        audio.finish(path.stem)
        audio.open_gate(path.stem)
    await audio.close()


if __name__ == "__main__":
    asyncio.run(main())
