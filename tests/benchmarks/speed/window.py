"""How soon the real window is usable, and what it costs to leave it listening."""

import statistics
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

from tests.benchmarks.speed.model import Talker
from tests.benchmarks.speed.server import Server
from tests.benchmarks.speed.table import print_table, progress, verdict
from tests.end_to_end.driver import App, virtual_screen
from tests.support.virtual_audio import virtual_sound_card

LAUNCH_TARGET = 1.5
IDLE_TARGET = 5.0
IDLE_SECONDS = 10
ROOM_NOISE = 0.001  # -60 dBFS: digital silence would be too easy to listen to
_STILL_LOADING = 25.0
_LONGEST_LOAD = 60


def run(launches):
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        card = stack.enter_context(virtual_sound_card())
        env = card.env | stack.enter_context(virtual_screen())
        engines = {
            "openai": ("--engine", "openai", "--url", stack.enter_context(Server(Talker())).url),
            "local": ("--engine", "local"),
        }
        _launch(home, env, engines["local"])  # fills the caches, as a user's first start does
        waits = [_launch(home, env, engines["local"]) for _ in range(launches)]
        print_table(["ms", "Meanwhile"], [["Launch → window usable", waits]])
        verdict("usable within 1.5 s", statistics.median(waits) <= LAUNCH_TARGET)
        idle = {name: _idle(home, env, card, arguments) for name, arguments in engines.items()}
    cells = [f"{percent:.1f}%" for percent in idle.values()]
    print_table(["Share of a core", *idle], [["Idle and listening", *cells]])
    verdict("under 5% of a core", max(idle.values()) < IDLE_TARGET)


def _launch(home, env, arguments):
    """Until the window is on screen, and has answered a request to draw all of itself."""
    began = time.monotonic()
    with App(home, env, *arguments) as app:
        while not app.do("screenshot", home / "window.bmp")["visible"]:
            pass
        return time.monotonic() - began


def _idle(home, env, card, arguments):
    noise = np.random.default_rng(0).normal(0, ROOM_NOISE, (IDLE_SECONDS + 1) * 48_000)
    soundfile.write(home / "room.wav", noise, 48_000)
    (home / "settings.toml").write_text('[audio]\nlistening = "open"')
    began = time.monotonic()
    with App(home, env, *arguments) as app:
        app.reaches("listening")
        progress(f"{arguments[1]}: listening after {time.monotonic() - began:.1f} s")
        for _ in range(_LONGEST_LOAD // 2):
            if _percent_of_a_core(app, 2) < _STILL_LOADING:
                break
        room = threading.Thread(target=card.speak, args=[home / "room.wav"])
        room.start()
        percent = _percent_of_a_core(app, IDLE_SECONDS)
        room.join()
        progress(f"{arguments[1]}: {percent:.1f}% of a core")
        return percent


def _percent_of_a_core(app, seconds):
    before, began = _processor_time(app), time.monotonic()
    time.sleep(seconds)
    return 100 * (_processor_time(app) - before) / (time.monotonic() - began)


def _processor_time(app):
    """Of all its processes, those that have ended included."""
    total = 0.0
    for process in app.family():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
