"""`LiveAudio` in real time on a virtual card that echoes: python -m tests.benchmarks.sound_card"""

import argparse
import asyncio
import os
import tempfile
import time
from pathlib import Path

import soundfile

from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.audio.live import LiveAudio
from meanwhile.audio.samples import to_sound
from meanwhile.core.conductor.facts import MicrophoneChanged
from tests.benchmarks.echo import LEVEL, assistant_speech
from tests.support.acoustics import RATE, at_level, people
from tests.support.virtual_audio import virtual_sound_card


class Talker:
    """Pauses for every turn, and then carries on."""

    def __init__(self):
        self.audio, self.turns, self.listening = LiveAudio(), 0, False
        self._changed = asyncio.Event()

    def take(self, output):
        match output:
            case VoiceBegan():
                self.turns += 1
                self.audio.close_gate()
            case VoiceEnded():
                self.audio.open_gate("reply")
            case MicrophoneChanged(listening):
                self.listening = listening
                self._changed.set()

    async def until(self, *, listening):
        while self.listening != listening:
            self._changed.clear()
            await self._changed.wait()


async def interruptions(talker, card, seconds, folder):
    voices, speech = await asyncio.to_thread(lambda: (people(), to_sound(assistant_speech())))
    for _ in range(int(seconds / speech.seconds) + 3):
        talker.audio.add("reply", speech)
    talker.audio.open_gate("reply")
    false_turns = yielded = 0
    for voice in voices:
        soundfile.write(folder / "voice.wav", at_level(voice, LEVEL)[:RATE], RATE)
        talker.turns = 0
        await asyncio.sleep(seconds / len(voices))
        false_turns, talker.turns = false_turns + talker.turns, 0
        await asyncio.to_thread(card.speak, folder / "voice.wav")
        await asyncio.sleep(0.5)
        yielded += talker.turns > 0
    talker.audio.discard("reply")
    print(f"{false_turns} false turns in {seconds:.0f} s; yielded to {yielded} of {len(voices)}")


async def recoveries(talker, card):
    for away in (0.5, 2, 3.3, 4.6):
        await asyncio.to_thread(card.unplug)
        await talker.until(listening=False)
        await asyncio.sleep(away)
        await asyncio.to_thread(card.plug)
        start = time.monotonic()
        await talker.until(listening=True)
        print(f"away for {away} s: listening {time.monotonic() - start:.2f} s after its return")


async def main(options):
    with (
        virtual_sound_card(options.echo, options.echo_delay) as card,
        tempfile.TemporaryDirectory() as folder,
    ):
        os.environ.update(card.env)
        talker = Talker()
        await talker.audio.start(talker.take)
        await talker.until(listening=True)
        await interruptions(talker, card, options.seconds, Path(folder))
        await recoveries(talker, card)
        await talker.audio.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="of its own speech")
    parser.add_argument("--echo", type=float, default=1)
    parser.add_argument("--echo-delay", type=int, default=120)
    asyncio.run(main(parser.parse_args()))
