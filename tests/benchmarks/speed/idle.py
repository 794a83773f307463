"""What it costs to leave the real window listening, or waiting for the wake word."""

import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from tests.benchmarks.speed.model import Talker
from tests.benchmarks.speed.server import Server
from tests.benchmarks.speed.table import print_table, progress, verdict
from tests.benchmarks.speed.versions import await_rest, new_home, processor_seconds
from tests.end_to_end.driver import App, virtual_screen
from tests.support.virtual_audio import virtual_sound_card

ROWS = (
    ("Listening", "open", "listening", 5.0),
    ("Waiting for the wake word", "wake-word", "muted", 3.0),
)
"""The row, its setting, the state that this leads to, and the target in percent."""
ROOM_NOISE = 0.001  # -60 dBFS: digital silence would be too easy to listen to
_SETTLING = 4  # seconds, in which the noise becomes the usual one


def run(seconds):
    """Both engines at once, since each is charged only with its own processor time."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        card = stack.enter_context(virtual_sound_card())
        env = card.env | stack.enter_context(virtual_screen()) | {"MEANWHILE_SERVER_PORTS": ""}
        url = stack.enter_context(Server(Talker())).url
        homes = [new_home(folder, "this"), new_home(folder, "openai")]
        apps = {
            "local": stack.enter_context(App(homes[0], env, "--engine", "local")),
            "openai": stack.enter_context(App(homes[1], env, "--engine", "openai", "--url", url)),
        }
        noise = np.random.default_rng(0).normal(0, ROOM_NOISE, (_SETTLING + seconds + 1) * 48_000)
        soundfile.write(folder / "room.wav", noise, 48_000)
        found = []
        for row, listening, state, target in ROWS:
            for home, app in zip(homes, apps.values(), strict=True):
                (home / "settings.toml").write_text(f'[audio]\nlistening = "{listening}"')
                app.reaches(state)
                await_rest(app, glance=1)
            room = threading.Thread(target=card.speak, args=[folder / "room.wav"])
            room.start()
            time.sleep(_SETTLING)
            percents = _percent_of_a_core(apps.values(), seconds)
            room.join()
            found.append([row, *(f"{percent:.1f}%" for percent in percents)])
            progress(" ".join(found[-1]))
            verdict(f"at most {target:.0f}% of a core", max(percents) <= target)
    print_table([f"Share of a core over {seconds} s", *apps], found)


def _percent_of_a_core(apps, seconds):
    before, began = [processor_seconds(app.family()) for app in apps], time.monotonic()
    time.sleep(seconds)
    after, took = [processor_seconds(app.family()) for app in apps], time.monotonic() - began
    return [100 * (end - start) / took for start, end in zip(before, after, strict=True)]
