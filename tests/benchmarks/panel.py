"""The window's longest frame with 10,000 calls in the panel: python -m tests.benchmarks.panel

Each round, five calls start at once, report, end and are told. Times are of the processor.
"""

import statistics
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from meanwhile_ui.window import MainWindow
from tests.fakes.recording_controls import RecordingControls
from tests.ui.conftest import ICONS
from tests.ui.stream import replied, started, updated

ROUNDS = 12


def frames_after(window, events):
    """The milliseconds of work between ticks of the event loop, until it has gone quiet."""
    loop, ticker, frames, last = QEventLoop(), QTimer(interval=0), [], time.thread_time()

    def tick():
        nonlocal last, busy_at
        spent, last = time.thread_time() - last, time.thread_time()
        if spent > 0.001:
            frames.append(1000 * spent)
            busy_at = time.monotonic()
        elif time.monotonic() > busy_at + 0.1:
            loop.quit()
        time.sleep(0.001)

    for event in events:
        window.apply(event)
    busy_at = time.monotonic()
    ticker.timeout.connect(tick)
    ticker.start()
    loop.exec()
    return frames


def main():
    application = QApplication([])
    window = MainWindow(RecordingControls(), plugin_folder=Path("plugins"), icons=ICONS)
    window.show()
    for number in map(str, range(10_000)):
        window.apply(started(number, folder="photos"))
        window.apply(updated(number, "done", "I copied 12 files."))
    print(f"The first 10,000 at once: longest frame {max(frames_after(window, [])):.0f} ms")
    frames = []
    for turn in range(ROUNDS):
        ids = [f"{turn}_{each}" for each in range(5)]
        for events in (
            [started(each, folder="photos") for each in ids],
            [updated(each, "running", "Halfway", progress=0.5) for each in ids],
            [updated(each, "done", "I copied 12 files.") for each in ids],
            [replied(" ".join(ids), str(turn), "result", "completed", "Done.", heard=True)],
        ):
            frames += frames_after(window, events)
    print(
        f"Frames after that: median {statistics.median(frames):.0f} ms, "
        f"longest {max(frames):.0f} ms; {sum(frames) / ROUNDS:.0f} ms a round"
    )
    application.quit()


if __name__ == "__main__":
    main()
