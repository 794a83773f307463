"""Starts Meanwhile or a peer on a sound card, pointed at the scripted server."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from meanwhile.system.folders import Folders
from tests.benchmarks.speed.probe import Probe
from tests.benchmarks.speed.server import Server
from tests.benchmarks.speed.table import progress
from tests.support.speech_models import real_voice
from tests.support.third_party import synced_environment

PROGRAMS = Path(__file__).with_name("programs")
KEPT = Folders.find().cache / "benchmark"
"""Environments and caches that take long to make."""
OURS = "Meanwhile"
PEERS = {
    "LiveKit Agents": ("livekit", "console", "--log-level", "warn"),
    "Pipecat": ("pipecat",),
}
EVERYONE = (OURS, *PEERS)
START_PATIENCE = 120
_WORDS = ("Look it up.", "Hang on.", "What else?", "Next one.", "And now?", "Sorry.", "Tell me.")
_PASSED_ON = ("ALSA_", "JACK_", "PULSE_", "PATH", "LANG", "TMPDIR")


@cache
def _utterances():
    return [real_voice().speak(text) for text in _WORDS]


@cache
def _python_of(peer):
    return synced_environment(KEPT / peer, PROGRAMS / f"{peer}.txt")


def prepare(names):
    """Do what is slow before anything is timed. Returns the names of those that can run."""
    _utterances()
    ready = []
    for name in names:
        try:
            if name in PEERS:
                _python_of(PEERS[name][0])
            ready.append(name)
        except (AssertionError, subprocess.SubprocessError) as error:
            progress(f"{name} could not be installed: {error}")
    return ready


def _environment(card, home):
    """Without the user's keys, proxies and settings."""
    return {name: value for name, value in card.env.items() if name.startswith(_PASSED_ON)} | {
        "HOME": str(home),
        "MEANWHILE_HOME": str(home),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        "ORT_DISABLE_TELEMETRY": "1",
        "OTEL_SDK_DISABLED": "true",
    }


@contextmanager
def ended_with_its_children(process, patience=1):
    try:
        yield process
    finally:
        children = []
        if process.poll() is None:
            children = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        for each in (process, *children):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def _start(command, env, log):
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        return ended_with_its_children(subprocess.Popen(command, env=env, **streams))


@dataclass
class Conversation:
    server: Server
    probe: Probe
    home: Path
    turns: int = 0

    def ask(self, name=None, **arguments):
        """Say something that the model takes as a request for that call, or for none."""
        self.server.request = name and {"name": name, "arguments": arguments}
        self.turns += 1
        return self.probe.say(_utterances()[self.turns % len(_WORDS)])


@contextmanager
def conversation_with(name, model, card, probe):
    """Begins once the program has answered aloud. If it stops answering, its log is shown."""
    with tempfile.TemporaryDirectory() as folder, Server(model) as server:
        home, log = Path(folder), Path(folder, "output.log")
        env = _environment(card, home) | {"SERVER_URL": server.url}
        try:
            with _start(_command(name, home, server.url), env, log) as process:
                conversation = Conversation(server, probe, home)
                _await_an_answer(conversation, process)
                yield conversation
        except OSError as error:  # a `TimeoutError` is one
            progress(f"{name} was given up: {error}.\n{log.read_text(errors='replace')[-3000:]}")
            raise


def _command(name, home, url):
    if name in PEERS:
        peer, *arguments = PEERS[name]
        return [_python_of(peer), PROGRAMS / f"{peer}_agent.py", *arguments]
    (plugin := home / "plugins" / "benchmark").mkdir(parents=True)
    shutil.copy(PROGRAMS / "plugin.py", plugin / "__init__.py")
    shutil.copy(PROGRAMS / "work.py", plugin)
    (home / "settings.toml").write_text("[audio]\nturn_sound = false\n")
    return [sys.executable, "-m", "meanwhile_app", "listen", "--engine", "openai", "--url", url]


def _await_an_answer(conversation, process):
    deadline = time.monotonic() + START_PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(TimeoutError):
            said = conversation.ask()
            sent = conversation.server.first("audio", said.end, timeout=1.5)
            conversation.probe.speaker.onset(sent.at, timeout=1)
            return
    raise TimeoutError("It never answered")
