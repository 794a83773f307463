"""Voices, tones and a room with an echo, as 16 kHz samples."""

import functools
import io
import os
import subprocess

import numpy as np
import pytest
import soundfile
import soxr

from meanwhile.audio.base import VoiceBegan
from meanwhile.audio.front_end import FrontEnd
from meanwhile.audio.samples import Format, from_pcm, power, silence, to_pcm
from meanwhile.core.sound import MICROPHONE_RATE as RATE
from meanwhile.core.sound import Sound
from tests.support.shared_data import SHARED_DATA, read_rows, read_sound

needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the recordings in ../shared/data are absent"
)


@functools.cache
def spoken(text, voice="en-us"):
    """Synthetic speech at a normal level, with no silence around it."""
    command = ["espeak-ng", "--stdout", "-v", voice, text]
    # Looking for a sound server in a new home folder would reseed the noise of its breath.
    env = os.environ | {"PULSE_SERVER": "unix:/dev/null"}
    wav = subprocess.run(command, check=True, capture_output=True, env=env).stdout
    samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    return at_level(soxr.resample(np.trim_zeros(samples), rate, RATE), 0.1)


def pause(seconds):
    return silence(round(seconds * RATE))


def tone(seconds, rate, pitch=440):
    times = np.arange(round(seconds * rate)) / rate
    return Sound(to_pcm(0.5 * np.sin(2 * np.pi * pitch * times)), rate)


def length_and_pitch(samples, rate):
    """Of the tone in some samples, in seconds and hertz."""
    loud = np.flatnonzero(np.abs(samples) > 0.1)
    pitch = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
    return (loud[-1] - loud[0]) / rate, pitch


def samples_of(sound):
    return soxr.resample(from_pcm(sound.pcm), sound.rate, RATE)


def recording(name):
    return samples_of(read_sound(name))


def at_level(samples, level):
    return samples * np.float32(level / np.sqrt(power(samples)))


def trimmed(samples):
    """From the first 10 ms that are within 20 dB of the loudest, to the last."""
    powers = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    loud = np.flatnonzero(powers > powers.max() / 100)
    return samples[loud[0] * 160 : (loud[-1] + 1) * 160]


def people():
    """Recorded requests, with no silence around them."""
    rows = [row for row in read_rows("speech/cases.jsonl") if row["expected_intent"]]
    return [trimmed(_from_first_word(recording(f"speech/{row['file']}"))) for row in rows]


def _from_first_word(samples):
    """Some recordings begin with a click or a breath, long before the voice."""
    noticed, _ = utterances(samples)[0]
    return samples[max(0, round((noticed - 0.3) * RATE)) :]


class Echo:
    """Of consecutive blocks. `harsh` adds distortion, 0.3 s of reverberation and some noise."""

    def __init__(self, gain, delay, *, harsh=False):
        self._random, self._harsh = np.random.default_rng(0), harsh
        response = np.ones(1)
        if harsh:
            response = self._random.normal(size=4800) * np.exp(-6.9 * np.arange(4800) / 4800)
            response *= 0.7 / np.linalg.norm(response)
            response[0] = 0.7
        self._response = np.concatenate([pause(delay), gain * response])
        self._ringing = np.zeros(len(self._response))
        self._spectrum = functools.cache(lambda size: np.fft.rfft(self._response, size))

    def __call__(self, played):
        count, length = len(played), len(played) + len(self._response)
        size = 1 << length.bit_length()
        sent = np.tanh(3 * played) / 2.5 if self._harsh else played
        echo = np.fft.irfft(np.fft.rfft(sent, size) * self._spectrum(size))[:length]
        echo[: len(self._ringing)] += self._ringing
        self._ringing = echo[count:]
        noise = self._random.normal(0, 5e-4, count) if self._harsh else 0
        return (echo[:count] + noise).astype("f4")


def echo_of(played, gain, delay, *, harsh=False):
    return Echo(gain, delay, harsh=harsh)(played)


def mixed(background, voice, at):
    start = round(at * RATE)
    result = background.copy()
    result[start : start + len(voice)] += voice[: len(result) - start]
    return result


def utterances(heard, played=None, wake_word=None):
    """What an `FrontEnd` makes of it: for each utterance, when it was noticed, and its samples."""
    front_end, form, block = FrontEnd(), Format(RATE, 1), RATE // 50
    if wake_word:
        front_end.use_wake_word(wake_word)
        front_end.heed("wake word")
    found = []
    for start in range(0, len(heard), block):
        if played is not None:
            front_end.played(to_pcm(played[start : start + block]), form)
        for output in front_end.heard(to_pcm(heard[start : start + block]), form):
            if isinstance(output, VoiceBegan):
                found.append(((start + block) / RATE, bytearray()))
            elif isinstance(output, Sound):
                found[-1][1].extend(output.pcm)
    return [(at, from_pcm(pcm)) for at, pcm in found]


def likeness(voice, samples):
    """The best correlation, from 0 to 1, of `voice` with any stretch of `samples`."""
    products = np.correlate(samples, voice, "valid")
    best = samples[products.argmax() :][: len(voice)]
    return products.max() / np.linalg.norm(voice) / np.linalg.norm(best)
