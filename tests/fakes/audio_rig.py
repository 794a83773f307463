"""`LiveAudio` on fake devices, which run as fast as the test drives them."""

import asyncio
import threading

import pytest
import soxr

from meanwhile.audio import front_end
from meanwhile.audio.base import VoiceEnded
from meanwhile.audio.choices import AudioChoices
from meanwhile.audio.live import LiveAudio
from meanwhile.audio.portaudio import SoundCard
from meanwhile.audio.samples import Format, from_pcm
from meanwhile.core.conductor.facts import MicrophoneChanged, PlaybackEnded
from meanwhile.core.sound import Sound
from tests.fakes.sound_devices import FakeDevice, FakeSoundDevice
from tests.support.acoustics import length_and_pitch, spoken, tone


class Rig:
    def __init__(self):
        self.microphone = FakeDevice("Desk mic", "input", Format(48_000, 2))
        self.speaker = FakeDevice("Monitor", "output", Format(44_100, 2))
        self.library = FakeSoundDevice(self.microphone, self.speaker)
        self.card = SoundCard(lambda: self.library, lambda: self.library.state())
        self.outputs = []

    async def start(self, expect=True, **choices):
        self.audio = LiveAudio(self.card, look_every=0.008)
        self.audio.configure(AudioChoices(**choices))
        await self.audio.start(self.outputs.append)
        await self.until(MicrophoneChanged(expect))

    async def run(self, condition):
        async with asyncio.timeout(30):
            while not condition():
                self.library.run_block()
                await asyncio.sleep(0.001)

    async def until(self, output):
        await self.run(lambda: output in self.outputs)

    async def wait(self, seconds):
        """Of the devices' time, with the front end keeping pace."""
        for _ in range(round(seconds * 50)):
            self.library.run_block()
            self.let_the_ear_catch_up()
            await asyncio.sleep(0)
        self.let_the_ear_catch_up()
        for _ in range(3):  # what it heard takes two turns of the loop to come out
            await asyncio.sleep(0)

    def let_the_ear_catch_up(self):
        caught_up = threading.Event()
        self.audio._listener.front_end.order(lambda _: caught_up.set())
        assert caught_up.wait(30)

    def in_use(self):
        return [stream.device.name for stream in self.library.streams]

    def all(self, kind):
        return [output for output in self.outputs if isinstance(output, kind)]

    def say(self, samples):
        self.microphone.say(soxr.resample(samples, 16_000, self.microphone.format.rate))

    async def hear_words(self):
        self.say(spoken("What time is it?"))
        await self.until(VoiceEnded())

    def play(self, seconds=1.0):
        self.audio.add("a", tone(seconds, 22_050))
        self.audio.finish("a")
        self.audio.open_gate("a")

    async def check_tones(self, monkeypatch):
        # A tone is no voice, so loudness stands in for the detector.
        monkeypatch.setattr(
            front_end.VoiceDetector, "probability", lambda _, frame: frame.max() * 2
        )
        self.say(from_pcm(tone(1, 16_000).pcm))
        await self.until(VoiceEnded())
        heard = from_pcm(b"".join(sound.pcm for sound in self.all(Sound)))
        assert length_and_pitch(heard, 16_000) == pytest.approx((1, 440), rel=0.01)
        self.play()
        await self.until(PlaybackEnded("a"))
        played = length_and_pitch(self.speaker.samples, self.speaker.format.rate)
        assert played == pytest.approx((1, 440), rel=0.01)
