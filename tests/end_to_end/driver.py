"""Runs the app in a process of its own on a virtual screen, and follows its events."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
import time
import wave
from pathlib import Path

import psutil

from meanwhile.core.events import EVENT_ADAPTER, AssistantSaid, Problem, StateChanged
from tests.support.speech_models import real_voice
from tests.support.trace import of_type, trace

ROOT = Path(__file__).parents[2]
PATIENCE = 240


def recording_of(text, folder):
    sound, path = real_voice().speak(text), folder / f"{time.monotonic_ns()}.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, sound.rate, 0, "NONE", ""))
        file.writeframes(sound.pcm)
    return path


@contextlib.contextmanager
def virtual_screen():
    """Yields the variables that put a Qt program on it."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    command.append("-noreset")  # or it refuses clients for a moment after its last one has gone
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        try:
            yield {"DISPLAY": f":{int(xvfb.stdout.readline())}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            xvfb.terminate()


class Program:
    """A program that prints events as JSON lines."""

    def __init__(self, command, env):
        self.events = []
        self._views = []
        self._lines = queue.Queue()
        self.process = subprocess.Popen(
            command, cwd=ROOT, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put(None)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            try:
                line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                line = None
            assert line, "The app ended or fell silent after:\n" + "\n".join(map(repr, self.events))
            self._take(line)
        return found

    def _take(self, line):
        if (record := json.loads(line))["type"] == "view":
            self._views.append(record)
        else:
            self.events.append(EVENT_ADAPTER.validate_python(record))

    def sees(self, line):
        self.until(lambda: line in self.trace)

    def reaches(self, state):
        self.until(lambda: [e.state for e in of_type(self.events, StateChanged)][-1:] == [state])

    def hears(self, words):
        self.until(lambda: any(words in text for text in self.said))

    def problem(self, source):
        found = self.until(lambda: [p for p in of_type(self.events, Problem) if p.source == source])
        return found[-1].message

    @property
    def trace(self):
        return trace(self.events)

    @property
    def said(self):
        return [event.text for event in of_type(self.events, AssistantSaid)]

    def family(self):
        process = psutil.Process(self.process.pid)
        return [process, *process.children(recursive=True)]

    def wait_for_exit(self):
        while line := self._lines.get(timeout=PATIENCE):
            self._take(line)
        return self.process.wait(PATIENCE)


class App(Program):
    """The window. Each action returns what it then shows."""

    def __init__(self, home, env, *arguments):
        command = [sys.executable, "-m", "tests.end_to_end.watched_app", *arguments]
        own = {
            "MEANWHILE_HOME": str(home),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        }
        super().__init__(command, os.environ | env | own)

    def do(self, action, argument=""):
        self._views.clear()
        print(json.dumps([action, str(argument)]), file=self.process.stdin, flush=True)
        return self.until(lambda: self._views)[0]


def still_running(processes):
    _, alive = psutil.wait_procs(processes, timeout=5)
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
