"""One instance for each home folder, and `meanwhile toggle`."""

import asyncio
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from meanwhile import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile_app import main
from meanwhile_app.cli import listen
from meanwhile_app.host import instance as module
from meanwhile_app.host.instance import Instance
from meanwhile_app.wiring.dictation import Dictation
from tests.fakes.recording_audio import RecordingAudio
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")

CRASH = """
import asyncio, os, pathlib, sys
from meanwhile_app.host.instance import Instance

async def crash(instance):
    async with instance.answering(str):
        os._exit(9)

instance = Instance(pathlib.Path(sys.argv[1]))
with instance.claim("greet"):
    asyncio.run(crash(instance))
"""


def note_in(folder):
    return json.loads((folder / "instance.json").read_text())


def test_later_launches_reach_the_window(run, app, file, monkeypatch):
    file.path.touch()

    async def story():
        await until(lambda: app.window.session.state == "listening")
        assert app.window.isMinimized()  # there is no tray to hide in
        assert await in_thread(main.run, ["--hidden"]) == 0
        assert app.window.isMinimized()
        assert await in_thread(main.run, []) == 0
        assert not app.window.isMinimized()
        assert await in_thread(main.run, ["listen"]) == 1
        assert await in_thread(main.run, ["toggle"]) == 0
        assert app.audio.commands == [("toggle",)]
        monkeypatch.setattr(Dictation, "toggle", lambda _: app.audio.commands.append("dictation"))
        assert await in_thread(main.run, ["dictate"]) == 0
        assert app.audio.commands[1:] == ["dictation"]

    assert run(story, "--hidden").err.count("running already") == 3


def test_listen_follows_the_settings_and_is_toggled(meanwhile, parts, file, home, monkeypatch):
    file.path.write_text('[audio]\nlistening = "wake-word"')
    statuses = []

    async def story(task):
        try:
            await until(lambda: audio.choices and (home / "data" / "instance.json").exists())
            for arguments in (["toggle"], []):
                statuses.append(await in_thread(main.run, arguments))
        finally:
            task.cancel()

    def make_audio():
        audio.story = asyncio.create_task(story(asyncio.current_task()))
        return audio

    audio = RecordingAudio()
    monkeypatch.setattr(listen, "LiveAudio", make_audio)
    outcome = meanwhile("listen", "--no-builtins")
    assert (outcome.status, statuses, audio.commands) == (0, [0, 1], [("toggle",)])
    assert audio.choices.listening == "wake-word"
    assert "`meanwhile listen` is running" in outcome.err


async def test_a_crash_leaves_nothing_in_the_way(home, meanwhile):
    folder = home / "data"
    await in_thread(subprocess.run, [sys.executable, "-c", CRASH, folder])
    stale = note_in(folder)["address"]
    outcome = meanwhile("toggle")
    assert (outcome.status, "is not running" in outcome.err) == (1, True)
    with Instance(folder).claim("show") as other:
        async with Instance(folder).answering(str):
            assert (other, await in_thread(Instance(folder).ask, "show")) == (None, "show")
    assert sys.platform == "win32" or not Path(stale).parent.exists()
    assert not (folder / "instance.json").exists()


async def test_only_this_user_and_this_home_reach_it(tmp_path):
    folder, asked = tmp_path / ("deep" * 40), []
    folder.mkdir()
    async with Instance(folder).answering(asked.append):
        note = note_in(folder)
        if hasattr(socket, "AF_UNIX"):
            private = (folder / "instance.json", Path(note["address"]).parent)
            assert [path.stat().st_mode & 0o77 for path in private] == [0, 0]
        copy = shutil.copytree(folder, tmp_path / "copy")
        assert await in_thread(Instance(copy).ask, "toggle") is None
        (folder / "instance.json").write_text(json.dumps(note | {"token": "wrong"}))
        assert await in_thread(Instance(folder).ask, "toggle") is None
    assert asked == []


def test_an_instance_that_hangs_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.0)
    second = Instance(tmp_path).claim("show")
    with Instance(tmp_path).claim("show"), pytest.raises(MeanwhileError, match="does not answer"):
        second.__enter__()
