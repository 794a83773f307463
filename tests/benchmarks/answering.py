"""How long the user waits, and how much memory it takes: python -m tests.benchmarks.answering

The real window, models and built-ins, measured at the virtual sound card. Options that follow,
such as --model, go to the app.
"""

import contextlib
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

from meanwhile import ToolCallStarted
from tests.end_to_end.driver import App, recording_of, virtual_screen
from tests.support.trace import of_type
from tests.support.virtual_audio import virtual_sound_card

REQUESTS = [
    "What is the capital of France?",
    "What time is it?",
    "Who wrote Hamlet?",
    "What is twelve times nine?",
    "How many legs does a spider have?",
    "What is the date today?",
    "What colour is a banana?",
    "Make a note to buy oat milk.",
    "Which planet is the largest?",
    "Read me my notes.",
]
LISTENING_PAUSE = 2.0
ECHO_DELAY = 40
AUDIBLE = 0.01


class PeakMemory(threading.Thread):
    """The resident memory of the app and all its processes, summed."""

    def __init__(self, app):
        super().__init__(daemon=True)
        self.app, self.peak = app, 0
        self.start()

    def run(self):
        while self.app.process.poll() is None:
            with contextlib.suppress(psutil.Error):
                self.peak = max(self.peak, sum(p.memory_info().rss for p in self.app.family()))
            time.sleep(0.5)


def longest_silence(path):
    """Between the first sound and the last. That is the wait, if it is longer than any pause."""
    samples, rate = soundfile.read(path)
    return np.diff(np.flatnonzero(np.abs(samples) > AUDIBLE)).max() / rate


def one_turn(app, card, text, folder):
    """The kind of turn, and the wait. The microphone's feed has both voices, on one clock."""
    request, answers = recording_of(text, folder), len(app.said)
    calls = len(of_type(app.events, ToolCallStarted))
    time.sleep(LISTENING_PAUSE)
    with card.record(folder / "both.wav", source=f"{card.env['VIRTUAL_MIC']}.monitor"):
        card.speak(request)
        app.until(lambda: len(app.said) > answers)
    app.reaches("listening")
    kind = "tool call" if len(of_type(app.events, ToolCallStarted)) > calls else "answer"
    return kind, longest_silence(folder / "both.wav") - ECHO_DELAY / 1000


def main():
    waits = {"answer": [], "tool call": []}
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        card = stack.enter_context(virtual_sound_card(echo=0.33, echo_delay=ECHO_DELAY))
        env = card.env | stack.enter_context(virtual_screen())
        for start in ("first", "second"):
            began = time.monotonic()
            app = stack.enter_context(App(home, env, *sys.argv[1:]))
            memory = PeakMemory(app)
            app.reaches("listening")
            print(f"{start} start: listening after {time.monotonic() - began:.1f} s")
            for text in REQUESTS if start == "first" else ():
                kind, wait = one_turn(app, card, text, home)
                waits[kind].append(wait)
                print(f"{wait:5.2f} s  {kind:9}  {text}  ->  {app.said[-1]}")
            app.do("type", "Count down from sixty seconds.")
            app.sees("running countdown_start")
            began = time.monotonic()
            app.do("close")
            app.wait_for_exit()
            print(f"quit in mid-call: {time.monotonic() - began:.2f} s")
            print(f"peak memory: {memory.peak / 1e9:.2f} GB")
    for kind, times in waits.items():
        spread = f"{min(times):.1f} to {max(times):.1f}, {len(times)} turns"
        print(f"{kind}: median {statistics.median(times):.1f} s ({spread})")


if __name__ == "__main__":
    main()
