"""How soon the real window is usable."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.speed.table import print_table, verdict
from tests.end_to_end.driver import App, virtual_screen
from tests.support.virtual_audio import virtual_sound_card

LAUNCH_TARGET = 1.5


def run(launches):
    with (
        tempfile.TemporaryDirectory() as home,
        virtual_sound_card() as card,
        virtual_screen() as screen,
    ):
        # The first fills the caches, as a user's first start does.
        _, *waits = [_launch(Path(home), card.env | screen) for _ in range(launches + 1)]
    print_table(["ms", "Meanwhile"], [["Launch → window usable", waits]])
    verdict("usable within 1.5 s", statistics.median(waits) <= LAUNCH_TARGET)


def _launch(home, env):
    """Until the window is on screen, and has answered a request to draw all of itself."""
    began = time.monotonic()
    with App(home, env, "--engine", "local") as app:
        while not app.do("screenshot", home / "window.bmp")["visible"]:
            pass
        return time.monotonic() - began
