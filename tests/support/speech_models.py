"""The real recogniser and voice, loaded once for all the tests that want them."""

import json
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path

import numpy as np

from meanwhile.core.sound import MICROPHONE_RATE, Sound
from meanwhile.engines.local.recogniser import WhisperRecogniser
from meanwhile.engines.local.voice import PiperVoice
from meanwhile.engines.models.store import obtain


@cache
def real_recogniser(choice=None, language="en"):
    return WhisperRecogniser(_path("recogniser", choice), language)


@cache
def real_voice(speed=1.0):
    """The default voice without its random variation, so that a test always hears the same."""
    model = _path("voice", None)
    config = json.loads(Path(f"{model}.json").read_bytes())
    config["inference"].update(noise_scale=0, noise_w=0)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(model, folder))
        Path(f"{copy}.json").write_text(json.dumps(config))
        return PiperVoice(copy, speed)


def _path(role, choice):
    return obtain(role, choice, lambda update: None, threading.Event()).path


def noises():
    """Three seconds each of sounds that hold no speech."""
    random = np.random.default_rng(0)
    time = np.arange(3 * MICROPHONE_RATE) / MICROPHONE_RATE
    hiss = random.normal(size=len(time))
    hum = np.sin(2 * np.pi * 120 * time)
    signals = {
        "digital silence": 0 * hiss,
        "quiet room": 0.0005 * hiss,
        "hiss": 0.1 * hiss,
        "fan": 0.3 * np.convolve(hiss, np.ones(40) / 40, "same") + 0.03 * hum,
        "key clicks": 0.25 * hiss * np.exp(-400 * (time % 0.17)),
        "beeps": 0.3 * np.sin(2 * np.pi * 880 * time) * (time % 0.5 < 0.25),
    }
    return {
        name: Sound((signal.clip(-1, 1) * 32767).astype("<i2").tobytes(), MICROPHONE_RATE)
        for name, signal in signals.items()
    }
