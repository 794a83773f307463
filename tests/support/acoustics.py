"""Voices, tones and a room with an echo, as 16 kHz samples."""

import functools
import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from meanwhile.audio.base import VoiceBegan
from meanwhile.audio.ear import Ear
from meanwhile.audio.samples import Format, from_pcm, power, silence, to_pcm
from meanwhile.sound import MICROPHONE_RATE as RATE
from meanwhile.sound import Sound

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the recordings in ../shared/data are absent"
)


@functools.cache
def spoken(text, voice="en-us"):
    """Synthetic speech at a normal level, with no silence around it."""
    command = ["espeak-ng", "--stdout", "-v", voice, text]
    wav = subprocess.run(command, check=True, capture_output=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    samples = soxr.resample(np.trim_zeros(samples), rate, RATE)
    return samples * np.float32(0.1 / np.sqrt(power(samples)))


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


def echo_of(played, gain, delay, *, harsh=False):
    """`harsh` adds a distorting speaker, 0.3 s of reverberation and some noise."""
    noise = 0
    if harsh:
        random = np.random.default_rng(0)
        response = random.normal(size=4800) * np.exp(-6.9 * np.arange(4800) / 4800)
        response *= 0.7 / np.linalg.norm(response)
        response[0] = 0.7
        size = len(played) + len(response)
        spectrum = np.fft.rfft(np.tanh(3 * played) / 2.5, size) * np.fft.rfft(response, size)
        played = np.fft.irfft(spectrum, size)[: len(played)]
        noise = random.normal(0, 5e-4, len(played))
    return (np.concatenate([pause(delay), gain * played])[: len(played)] + noise).astype("f4")


def mixed(background, voice, at):
    start = round(at * RATE)
    result = background.copy()
    result[start : start + len(voice)] += voice[: len(result) - start]
    return result


def utterances(heard, played=None):
    """What an `Ear` makes of it: for each utterance, when it was noticed, and its samples."""
    ear, form, block = Ear(), Format(RATE, 1), RATE // 50
    found = []
    for start in range(0, len(heard), block):
        if played is not None:
            ear.played(to_pcm(played[start : start + block]), form)
        for output in ear.heard(to_pcm(heard[start : start + block]), form):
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
