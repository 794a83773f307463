"""The app's dictation, from the hotkey and the microphone to another program's text box."""

import asyncio
import math
import os
import shutil
import subprocess
import time
from contextlib import asynccontextmanager

import pytest

from meanwhile import DictationUpdated, Event, EventBus, Notification, Problem, StateChanged
from meanwhile.audio import device_watch
from meanwhile.audio.live import LiveAudio
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.models import store
from meanwhile_app.config.options import Options
from meanwhile_app.config.settings import Settings
from meanwhile_app.host import keyboard
from meanwhile_app.wiring import assembly, dictation
from meanwhile_app.wiring.live_settings import LiveSettings
from tests.agent.audio.test_listener import hear
from tests.fakes.audio_rig import Rig
from tests.fakes.desktop_programs import DesktopPrograms
from tests.fakes.local_parts import FakeParts
from tests.fakes.notification_service import private_bus
from tests.fakes.scripted_model import ScriptedModel
from tests.fakes.shortcuts_portal import ShortcutsPortal
from tests.support.desk import PATIENCE
from tests.support.trace import of_type


@pytest.fixture
def editor(desk, monkeypatch):
    variables, editor = desk
    monkeypatch.setenv("DISPLAY", variables["DISPLAY"])
    for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    editor.do("clear")
    return editor


class Recogniser:
    def __init__(self):
        self.transcripts = []

    def transcribe(self, sound, wanted, vocabulary, *, prose):
        self.vocabulary = vocabulary
        if isinstance(transcript := self.transcripts.pop(0), Exception):
            raise transcript
        return transcript


class App(Rig):
    """A session on fake devices, with the settings in force."""

    def __init__(self, monkeypatch):
        super().__init__()
        for name in ("_STALL_LOOKS", "_FIRST_BLOCK_LOOKS"):  # the devices wait while a test does
            monkeypatch.setattr(device_watch, name, math.inf)
        self.events, self.recogniser = [], Recogniser()
        self.parts = FakeParts(ScriptedModel())
        self.parts.transcribe = self.recogniser.transcribe
        monkeypatch.setattr(assembly, "create_engine", lambda *_: LocalEngine(self.parts))

    @asynccontextmanager
    async def running(self, **values):
        async def record(event: Event):
            self.events.append(event)

        settings = Settings().with_values(values)
        built = assembly.Assembly(Options("window", no_builtins=True), settings)
        built.make_plugin_folder()
        self.audio, bus = LiveAudio(self.card, look_every=0.05), EventBus()
        bus.subscribe(record)
        self.session = built.session(self.audio, bus, watch=False)
        self.live = LiveSettings(built, self.session, self.audio)
        async with self.live.running():
            await self.session.started()
            await self.run(lambda: self.audio._listener._has_microphone and self.state)
            yield

    async def run(self, condition):
        """Unlike the rig's, it keeps pace with the front end, as typing takes real time."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.events[-8:]
            await self.wait(0.02)
            await asyncio.sleep(0.005)

    @property
    def state(self):
        return next((event.state for event in of_type(self.events, StateChanged)[::-1]), None)

    @property
    def notices(self):
        return " ".join(event.text for event in of_type(self.events, Notification))

    async def begins(self):
        await self.run(lambda: self.state == "dictating")

    async def ends(self):
        await self.run(lambda: self.state != "dictating")

    async def says(self, *transcripts):
        self.recogniser.transcripts += transcripts
        for _ in transcripts:
            await hear(self, 0.3, "Dear Ann", 1.6)
        await self.run(lambda: not self.recogniser.transcripts)

    async def dictates(self, *transcripts):
        self.live.dictation.toggle()
        await self.begins()
        await self.says(*transcripts)
        self.live.dictation.toggle()
        await self.ends()


@pytest.fixture
def app(monkeypatch):
    return App(monkeypatch)


async def xdotool(script):
    await asyncio.to_thread(subprocess.run, ["xdotool", *script.split()], check=True)


async def test_a_tap_types_at_each_pause_and_the_assistant_keeps_out(
    app, editor, monkeypatch, home
):
    monkeypatch.setattr(dictation, "HOLD_SECONDS", 600)
    editor.do("copy", "Copied before")
    async with app.running(vocabulary="Zoë"):
        await xdotool("key ctrl+alt+h")
        await app.begins()
        app.session.say_aloud("The tea is ready.")
        await app.says("Dear Zoë comma new line set a timer.")
        await asyncio.to_thread(editor.shows, "Dear Zoë, Set a timer.")
        await app.says("Stop.")
        await asyncio.to_thread(editor.shows, "Dear Zoë, Set a timer. Stop.")
        assert app.parts.sentences == []
        await xdotool("key ctrl+alt+h")
        await app.run(lambda: app.parts.sentences == ["The tea is ready."])
        editor.shows("Dear Zoë, Set a timer. Stop. ")
    state, updates = editor.do("look"), of_type(app.events, DictationUpdated)
    assert (state["control_keys"], state["clipboard"]) == ([], "Copied before")
    assert (updates[-1].stage, updates[-1].text) == ("ended", "Dear Zoë,\nSet a timer. Stop.")
    assert (app.recogniser.vocabulary, app.notices) == (("Zoë",), dictation.NO_ENTER)
    assert not any("timer" in repr(entry) for entry in app.session.history.entries)
    assert not any(b"a timer" in path.read_bytes() for path in home.rglob("*") if path.is_file())


async def test_held_keys_type_once_they_are_let_go(app, editor, monkeypatch):
    monkeypatch.setattr(dictation, "HOLD_SECONDS", 0)
    async with app.running(**{"desktop.dictation_hotkey": "Ctrl+F9"}):
        await xdotool("keydown ctrl+F9")
        await app.begins()
        await app.says("A quick word.", RuntimeError("out of memory"), "And more.")
        assert editor.do("look")["text"] == ""
        await xdotool("keyup F9 sleep 0.2 keyup ctrl")
        await app.ends()
    editor.shows("A quick word. And more. ")
    assert (editor.do("look")["control_keys"], "words were lost" in app.notices) == ([], True)


async def test_words_that_cannot_be_typed_are_kept_for_the_next_press(app, editor, monkeypatch):
    monkeypatch.setattr(keyboard, "HELD_KEY_PATIENCE", 0)
    async with app.running():
        await xdotool("keydown ctrl")
        await app.dictates("Keep this.")
        await xdotool("keyup ctrl")
        assert (editor.do("look")["text"], "words are kept" in app.notices) == ("", True)
        app.live.dictation.toggle()
        await asyncio.to_thread(editor.shows, "Keep this. ")


async def test_a_cloud_engine_gets_none_of_it_and_a_download_is_asked_for(app, editor, monkeypatch):
    loaded, sent = asyncio.Event(), []

    async def load(loader, report):
        await loaded.wait()
        return app.recogniser

    monkeypatch.delattr(LocalEngine, "recogniser")
    monkeypatch.setattr(LocalEngine, "hear", lambda _, sound: sent.append(sound))
    monkeypatch.setattr(dictation.PartsLoader, "load_recogniser", load)
    monkeypatch.setattr(dictation, "LATE_SECONDS", -1)
    monkeypatch.setattr(store, "locate", lambda *_: None)
    async with app.running(engine="openai", **{"audio.listening": "open"}):
        app.live.dictation.toggle()
        await app.run(lambda: dictation.NEEDS_DOWNLOAD in app.notices and app.state == "listening")
        app.live.dictation.toggle()
        app.recogniser.transcripts.append("Said while it loads.")
        await hear(app, 0.3, "Dear Ann", 1.6)
        app.live.dictation.toggle()
        loaded.set()
        await app.ends()
        assert (editor.do("look")["text"], "words are kept" in app.notices) == ("", True)
        app.live.dictation.toggle()
        await asyncio.to_thread(editor.shows, "Said while it loads. ")
    assert sent == []


async def test_on_wayland_the_portals_hotkey_dictates_to_the_clipboard(app, home, monkeypatch):
    monkeypatch.setattr(dictation, "HOLD_SECONDS", 0)
    path = os.environ["PATH"]
    with private_bus(home) as address, ShortcutsPortal(address) as portal:
        programs = DesktopPrograms(home / "bin", monkeypatch)
        (home / "bin/espeak-ng").symlink_to(shutil.which("espeak-ng", path=path))
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        monkeypatch.setenv("WAYLAND_DISPLAY", "none")
        async with app.running():
            await app.run(lambda: app.live.talking_keys)
            app.live.dictation.toggle()
            await app.run(lambda: "wl-clipboard" in app.notices)
            programs.install("wl-copy", f"cat > '{home}/copied'")
            portal.press("CTRL+ALT+h", True)
            await app.begins()
            await app.says("Dear Zoë comma new line", "Thanks.")
            portal.press("CTRL+ALT+h", False)
            await app.ends()
    assert (home / "copied").read_text("utf-8") == "Dear Zoë,\nThanks."
    assert "on the clipboard" in app.notices


async def test_a_file_whose_talking_keys_are_the_same_still_opens(app, editor, file):
    file.path.write_text('[desktop]\nhotkey = "alt+ctrl+h"')
    async with app.running(**{"desktop.hotkey": file.load().desktop.hotkey}):
        await app.run(lambda: of_type(app.events, Problem))
        assert app.live.talking_keys == "alt+ctrl+h"
    assert "is for talking already" in of_type(app.events, Problem)[0].message
