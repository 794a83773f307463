"""Whatever is wrong, the real window opens and says what it is and what to do."""

import shutil
import socket

import pytest

from meanwhile import ProblemSolved
from meanwhile.engines.models import store
from meanwhile.engines.models.catalog import CATALOG
from tests.end_to_end.driver import App, still_running
from tests.fakes.chat_server import ChatServer, fragment
from tests.fakes.model_hub import ModelHub
from tests.support.promises import check_ends_once
from tests.support.speech_models import real_voice
from tests.support.trace import of_type

STUBBORN_PLUGIN = """
import subprocess, sys, time
from meanwhile import RunContext, Tools

tools = Tools()

@tools.action("Sleep", is_long_running=True, holding_instruction="I shall be asleep. " * 20)
def sleep(ctx: RunContext):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    ctx.update("Asleep")
    time.sleep(600)
"""


class Vast(bytes):
    """A file that no disk has room for."""

    def __len__(self):
        return 10**17


@pytest.fixture
def first_run(tmp_path, screen, no_sound_card):
    """An empty model cache, and a hub on a loopback port where nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{unused.getsockname()[1]}"
        yield screen | no_sound_card | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ENDPOINT": hub}


def shown_problem(app, source):
    message = app.problem(source)
    view = app.do("look")
    assert view["visible"]
    assert message in view["text"]
    return message


def test_no_network_at_first_run(first_run, tmp_path):
    with App(tmp_path, first_run) as app:
        assert "Check the connection. Then try again" in shown_problem(app, "engine")
        app.events.clear()
        app.do("click", "Try again")
        assert "Could not download" in shown_problem(app, "engine")
        assert of_type(app.events, ProblemSolved)


def test_a_full_disk(first_run, tmp_path):
    hub, [source] = ModelHub(), CATALOG["voice"][0].sources
    for file in source.files:
        hub.add(source.repo, file, Vast(b"voice"))
    with App(tmp_path, first_run | {"HF_ENDPOINT": hub.url}, "--engine", "local") as app:
        message = shown_problem(app, "engine")
    hub.close()
    assert "disk is too full" in message
    assert "Free some space" in message


def test_a_home_that_cannot_be_written(first_run, tmp_path):
    (tmp_path / "file").touch()
    with App(tmp_path / "file" / "home", first_run) as app:
        assert "Cannot create the plugin folder" in shown_problem(app, "plugins")


@pytest.mark.models
def test_a_damaged_model_in_the_cache(first_run, tmp_path):
    real_voice()
    voice = store.locate("voice").path
    copy = shutil.copytree(voice.parent, tmp_path / "hub" / "meanwhile" / voice.parent.name)
    (copy / voice.name).write_bytes(voice.read_bytes()[:1000])
    with App(tmp_path, first_run, "--engine", "local") as app:
        message = shown_problem(app, "engine")
    assert "damaged" in message
    assert "try again" in message


@pytest.mark.models
def test_a_damaged_model_of_the_users_own(screen, no_sound_card, tmp_path):
    (model := tmp_path / "mine.gguf").write_bytes(b"GGUF" + bytes(range(256)) * 100)
    with App(tmp_path, screen | no_sound_card, "--model", model) as app:
        assert "mine.gguf" in shown_problem(app, "engine")


@pytest.mark.models
def test_with_no_microphone_typing_still_works(screen, no_sound_card, tmp_path):
    with ChatServer() as server, App(tmp_path, screen | no_sound_card, "--url", server.url) as app:
        assert "microphone" in shown_problem(app, "microphone")
        app.reaches("muted")
        server.reply("Hello to you.")
        app.do("type", "Hello")
        app.hears("Hello to you.")
        assert "Hello to you." in app.do("look")["text"]


@pytest.mark.models
def test_closing_the_window_in_mid_call_leaves_nothing_behind(screen, card, tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "stubborn.py").write_text(STUBBORN_PLUGIN)
    with ChatServer() as server, App(tmp_path, screen | card.env, "--url", server.url) as app:
        app.reaches("listening")
        server.reply(fragment("sleep", "{}", id="1", index=0))
        app.do("type", "Go to sleep")
        app.sees("running sleep")
        app.reaches("speaking")
        family = app.family()
        app.do("close")
        assert app.wait_for_exit() == 0
    assert len(family) >= 3
    assert not still_running(family)
    assert "holding sleep interrupted" in app.trace
    assert "cancelled sleep" in app.trace
    check_ends_once(app.events)
