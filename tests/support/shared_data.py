"""Recordings and requests that are kept beside the checkout, because their licences differ."""

import json
from pathlib import Path

import pytest
import soundfile

from meanwhile.core.sound import Sound

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def shared_data(relative=""):
    """The path of a file or folder in ../shared/data. Skips the test where that is absent."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is not beside this checkout")
    return SHARED_DATA / relative


def read_rows(relative):
    return [json.loads(line) for line in shared_data(relative).read_text("utf-8").splitlines()]


def read_sound(relative):
    samples, rate = soundfile.read(shared_data(relative), dtype="int16", always_2d=True)
    return Sound(samples[:, 0].tobytes(), rate)
