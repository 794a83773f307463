"""Runs this version or the released one on the local engine, and times what it is asked."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

from meanwhile.core.events import (
    AssistantSpeaking,
    CustomEvent,
    ModelUpdated,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
    UserSaid,
)
from tests.benchmarks.speed.contestants import KEPT, PROGRAMS
from tests.end_to_end.driver import ROOT, App, Program
from tests.support.trace import of_type

RELEASED = "2df1f8b"
PATIENCE = 120
LONGEST_WAIT = 40
STAGES = ("Pause and recognition", "Choosing the call", "The tool", "Wording, voice and speaker")
NO_RESULT = "no result"
_SETTINGS = '[audio]\nlistening = "open"\nturn_sound = false\n'
_GLANCE = 0.15
_AT_REST = 0.25  # of a core


class Turn(NamedTuple):
    kind: str
    """Who chose the call whose result was heard first, "model" or "phrase", or `NO_RESULT`."""
    wait: float
    stages: list[float]
    words: str


def released_checkout():
    folder = KEPT / RELEASED
    if not (folder / "run").exists():
        folder.mkdir(parents=True, exist_ok=True)
        files = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    subprocess.run([folder / "run", "--version"], check=True)  # which installs its packages
    return folder


def new_home(folder, name):
    """With the cache of that name's earlier runs, as reading the tools anew takes minutes."""
    home, cache = folder / name, KEPT / "caches" / name
    (home / "plugins").mkdir(parents=True)
    cache.mkdir(parents=True, exist_ok=True)
    (home / "cache").symlink_to(cache)
    (home / "settings.toml").write_text(_SETTINGS)
    (home / "plugins/countdown.py").write_bytes((PROGRAMS / "countdown.py").read_bytes())
    return home


def processor_seconds(processes):
    """With that of their children that have ended."""
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def await_rest(app, glance=_GLANCE):
    """Until it has done all that it does between turns, such as reading ahead."""
    processes, deadline = app.family(), time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        before = processor_seconds(processes)
        time.sleep(glance)
        if processor_seconds(processes) - before < _AT_REST * glance:
            return
    raise TimeoutError("The app never came to rest")


class Version(App):
    """One checkout's window. It shares the speaker, and hears only what is said to it."""

    def __init__(self, name, checkout, folder, card, screen, probe):
        self.name, self.turns, self.peak_memory = name, 0, 0
        self.memory_at_peak = []
        """Each process's resident bytes, and those with shared pages split among their users."""
        self._card, self._probe, self._microphone = card, probe, f"mic_{name}"
        feed = f"master={card.env['VIRTUAL_MIC']}.monitor"
        card.pactl("load-module", "module-remap-source", f"source_name={self._microphone}", feed)
        self._set_deaf(True)
        own = {
            "MEANWHILE_HOME": str(new_home(folder, name)),
            "MEANWHILE_SERVER_PORTS": "",
            "PULSE_SOURCE": self._microphone,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
            "PYTHONPATH": str(checkout),
        }
        python = sys.executable if checkout == ROOT else Path(checkout, ".venv/bin/python")
        command = [python, "-P", PROGRAMS / "watched_window.py", "--engine", "local"]
        Program.__init__(self, command, os.environ | card.env | screen | own)
        threading.Thread(target=self._watch_memory, daemon=True).start()

    @property
    def models(self):
        return ", ".join({e.role: e.name for e in of_type(self.events, ModelUpdated)}.values())

    def answers(self, sound):
        """Says it, stops the reply at its first sound, and returns the `Turn` once at rest."""
        first = len(self.events)
        self._set_deaf(False)
        ended = self._probe.say(sound).end
        try:
            onset = self._probe.speaker.onset(ended, LONGEST_WAIT)
        except TimeoutError:
            turn = Turn(NO_RESULT, LONGEST_WAIT, [], "no reply")
        else:
            self._await_speech(first)
            turn = account(self.events[first:], ended, onset)
        self._order("cancel everything" if turn.kind == NO_RESULT else "stop")
        self._set_deaf(True)
        self.turns += 1
        await_rest(self)
        self._falls_silent()
        return turn

    def answers_typed(self, text, *, runs_on=False):
        """Returns the seconds from the start of its call to the first sound."""
        first, began = len(self.events), time.monotonic()
        self.do("type", text)
        onset = self._probe.speaker.onset(began, PATIENCE)
        self._await_speech(first)
        if runs_on:
            self._await_speech(self._order("cancel everything"))
        self._order("stop")
        self.turns += 1
        self._falls_silent()
        return onset - _updates(self.events[first:], ToolCallStarted)[0][0]

    def _await_speech(self, first):
        """A result that is stopped before the app knows that it sounds is offered again."""
        self.until(lambda: of_type(self.events[first:], AssistantSpeaking))

    def _order(self, words):
        """Returns the place among the events from which on it has been obeyed."""
        first = len(self.events)
        self.do("type", words)
        taken = self.until(lambda: of_type(self.events[first:], UserSaid))[0]
        return self.events.index(taken, first)

    def _falls_silent(self):
        self.do("look")  # takes the events so far
        self.reaches("listening")
        self._probe.speaker.silence(0, lasting=0.1, timeout=PATIENCE)

    def _set_deaf(self, deaf):
        self._card.pactl("set-source-mute", self._microphone, str(int(deaf))).check_returncode()

    def _watch_memory(self):
        while self.process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = self.family()
                resident = sum(process.memory_info().rss for process in family)
                if resident > self.peak_memory:  # only then, as the full figures take time
                    self.peak_memory = resident
                    full = (process.memory_full_info() for process in family)
                    self.memory_at_peak = [(each.rss, each.pss) for each in full]
            time.sleep(1)


def account(events, ended, onset):
    """What became of a request that was over at `ended`, and whose reply sounded at `onset`."""
    heard, speech = of_type(events, UserSaid)[-1], of_type(events, AssistantSpeaking)[0]
    words = f"{heard.text} -> {speech.text}"
    replies = [u for _, u in _updates(events, ToolReplyUpdated) if u.speech_id == speech.speech_id]
    done = [at for at, update in _updates(events, ToolCallUpdated) if update.status == "done"]
    if not (done and done[0] < onset and replies and replies[0].kind == "result"):
        return Turn(NO_RESULT, onset - ended, [], words)
    moments = [ended, _monotonic(heard.at), _updates(events, ToolCallStarted)[0][0], done[0], onset]
    stages = [later - earlier for earlier, later in pairwise(moments)]
    return Turn(of_type(events, CustomEvent)[0].name, onset - ended, stages, words)


def _updates(events, kind):
    news = of_type(events, ToolExecutionUpdated)
    return [(_monotonic(each.at), each.update) for each in news if isinstance(each.update, kind)]


def _monotonic(wall_time):
    return wall_time - time.time() + time.monotonic()
