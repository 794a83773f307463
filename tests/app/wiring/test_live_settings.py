"""Settings take effect in the running window, whether saved there or edited by hand."""

import asyncio
import sys
import time
from typing import ClassVar
from unittest.mock import Mock

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from meanwhile import MeanwhileError
from meanwhile.audio.choices import AudioChoices
from meanwhile.core.events import UserSaid
from meanwhile.engines.options import SpeechChoices
from meanwhile.session.store.store import FILE_NAME, Store
from meanwhile.system.folders import Folders
from meanwhile_app.config.options import Options
from meanwhile_app.config.settings import Settings
from meanwhile_app.host.hotkey import hotkeys
from meanwhile_app.window.diagnostics import diagnostics
from meanwhile_app.wiring import live_settings
from meanwhile_app.wiring.retention import forget_old
from tests.app.window_rig import shows
from tests.support.stores import record, run_on, sql
from tests.support.waiting import until
from tests.ui.stream import started, updated

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")

DAY = 86400


@pytest.fixture
def held_keys(monkeypatch):
    """The global hotkeys that are taken now, each with its callback."""

    class Hotkey:
        held: ClassVar = {}

        def __init__(self, keys, on_change):
            self.keys, self.on_change = keys, on_change

        def start(self):
            if self.keys == "F1":
                raise MeanwhileError("Another program has F1.")
            self.held[self.keys] = self.on_change

        def close(self):
            del self.held[self.keys]

    monkeypatch.setattr(hotkeys, "Hotkey", Hotkey)
    return Hotkey.held


@pytest.mark.parametrize("hidden", [False, True])
def test_by_default_only_a_window_that_is_opened_listens(run, app, file, held_keys, hidden):
    file.path.write_text("format = 1")

    async def story():
        await until(lambda: app.window.session.state == "listening")
        assert (app.audio.choices.listening, app.audio.is_shown) == ("conversation", not hidden)
        assert list(held_keys) == [app.window.session.way.keys, "Ctrl+Alt+H"]
        await until(lambda: not app.audio.is_busy)
        app.window.present()
        assert app.audio.is_shown
        app.window.hide()
        assert not app.audio.is_shown

    run(story, *["--hidden"] * hidden)


@pytest.mark.parametrize(
    ("command", "written", "way"),
    [("listen", "", "open"), ("listen", "wake-word", "wake-word"), ("window", "open", "open")],
)
def test_the_microphone_is_always_open_for_listen_and_by_choice(file, command, written, way):
    file.path.write_text(f'[audio]\nlistening = "{written}"')
    assert file.load().overridden_by(Options(command)).audio.listening == way


def test_the_guide_offers_the_ways_of_listening(run, app, file, held_keys):
    async def story():
        guide = app.window.guide
        await until(lambda: guide.next_button.isEnabled())
        guide.next_button.click()
        guide.next_button.click()
        await shows(guide, "When should it listen?")
        assert guide.listening.way.currentText() == "During a conversation"
        QTest.keyClick(guide.listening.way, Qt.Key.Key_Down)
        await until(lambda: file.load().audio.listening == "open")
        await shows(guide, "also while hidden")
        assert (app.audio.choices.listening, list(held_keys)) == ("open", ["Ctrl+Alt+H"])

    run(story)


def test_what_is_saved_applies_at_once(run, app, file, home, held_keys):
    asyncio.run(record(home / "data" / FILE_NAME, UserSaid(text="Long ago", at=1.0)))
    sql(home / "data" / FILE_NAME, "UPDATE conversations SET started_at = 1")

    async def story():
        dialog = await app.open_settings()
        dialog.listening.speaker.setCurrentText("Headset")
        dialog.listening.way.setCurrentText("Push to talk")
        dialog.listening.keys.setText("F9")
        dialog.listening.dictation_keys.setText("f9")
        dialog.save_button.click()
        await shows(dialog, "f9 is for talking already")
        dialog.listening.dictation_keys.setText("Off")
        dialog.listening.turn_sound.click()
        dialog.general.at_login.click()
        dialog.general.history.setCurrentText("30 days")
        app.window.composer.quiet_button.click()  # the open dialog must not undo this
        await app.save()
        assert app.audio.choices == AudioChoices(None, "Headset", "push-to-talk", turn_sound=False)
        assert (len(app.engines), file.load().quiet) == (1, True)
        app.audio.commands.clear()
        assert list(held_keys) == ["F9"]
        held_keys["F9"](True)
        QTest.keyClick(app.window.composer.talk_button, Qt.Key.Key_Space)
        assert [down for _, down in app.audio.commands] == [True, True, False]
        old = "SELECT 1 FROM conversations WHERE started_at = 1"
        await until(lambda: not sql(home / "data" / FILE_NAME, old))

        dialog = await app.open_settings()
        dialog.voice.speed.setCurrentText("125%")
        dialog.voice.instructions.setPlainText("Call me Sam.")
        dialog.voice.vocabulary.setText("Siobhan, Grafana")
        await app.save()
        await app.answers("Faster.")
        assert app.speech == SpeechChoices(speed=1.25)
        assert app.parts.prompt.instructions.endswith("Call me Sam.")
        assert app.window._controls._target._engine.vocabulary == ("Siobhan", "Grafana")

    async def start(prompt):
        app.parts.prompt = prompt

    app.parts.start = start
    run(story)
    assert held_keys == {}
    if sys.platform == "linux":
        [entry] = (home / "config" / "autostart").iterdir()
        assert f"MEANWHILE_HOME={home} " in entry.read_text()


def test_an_edit_by_hand_applies_and_a_slip_changes_nothing(run, app, file, held_keys):
    file.path.write_text('[audio]\nmicrophone = "Gone"')

    async def story():
        await app.answers("Before.")
        assert app.audio.choices.microphone == "Gone"
        dialog = await app.open_settings()
        assert dialog.listening.microphone.currentText() == "Gone (not connected)"
        file.path.write_text("[audio]\n\nlistening = 4")
        await shows(app.window.problems, "settings.toml, line 3")
        assert app.audio.choices.microphone == "Gone"
        file.path.write_text('[audio]\nlistening = "push-to-talk"\n[desktop]\nhotkey = "F1"')
        await shows(app.window.problems, "Another program has F1.")
        file.path.write_text('[audio]\nlistening = "wake-word"')
        await until(lambda: not app.window.problems.banners())
        app.audio.set_muted = Mock()
        app.window.composer.talk_button.click()
        app.audio.set_muted.assert_called_once_with(False)

    run(story)
    assert len(app.engines) == 1


def test_diagnostics_hold_the_log_and_no_words_or_keys(run, app, file, monkeypatch):
    file.path.write_text('instructions = "My name is PRIVATE"')
    monkeypatch.setenv("OPENAI_API_KEY", "PRIVATE")

    async def story():
        await app.answers("PRIVATE reply.")
        general = (await app.open_settings()).general
        general.copy_button.click()
        await shows(general, "Copied.")
        copied = QGuiApplication.clipboard().text()
        assert all(part in copied for part in ("Meanwhile 0.", "engine='local'", "INFO"))
        assert not any(part in copied for part in ("PRIVATE", "Hello"))

    run(story)


def test_diagnostics_leave_out_a_key_in_an_address_on_the_command_line(home):
    options = Options("window", url="https://sam:PRIVATE@models.example/v1?api-key=PRIVATE")
    copied = diagnostics(Settings().overridden_by(options), Folders.find(), "offscreen")
    assert "models.example" in copied
    assert "PRIVATE" not in copied


def test_days_that_are_being_typed_by_hand_delete_nothing(run, app, file, monkeypatch):
    asked = []

    async def forget(path, days):
        asked.append(days)

    async def story():
        await until(lambda: asked)
        for days, quiet in ((3, "true"), (36, "false"), (365, "true")):
            file.path.write_text(f"quiet = {quiet}\n[history]\nkeep_days = {days}")
            await until(lambda quiet=quiet: app.window.session.is_quiet == (quiet == "true"))

    monkeypatch.setattr(live_settings, "forget_old", forget)
    run(story)
    assert asked == [0]


def test_a_switch_in_the_window_does_not_swallow_an_edit_by_hand(run, app, file):
    async def story():
        await app.answers("Ready.")
        file.path.write_text('[audio]\nmicrophone = "Headset"')
        app.window.composer.quiet_button.click()
        await until(lambda: app.audio.choices.microphone == "Headset" and file.load().quiet)

    run(story)


async def test_an_old_conversation_is_kept_while_it_has_a_result_to_tell(tmp_path):
    path = tmp_path / FILE_NAME
    await record(path, started("c"), updated("c", "done", "12 files"))
    await record(path, UserSaid(text="Nothing to tell", at=0))
    sql(path, "UPDATE conversations SET started_at = 0")
    for _ in ("before a start has wound it up", "and after"):
        await forget_old(path, 1)
        async with run_on(path) as run:
            [result] = await run.recorder.recover()
        assert result.message == "12 files"
        assert sql(path, "SELECT id FROM conversations") == [(1,)]


async def test_a_conversation_is_kept_for_its_days_from_its_end(tmp_path):
    path, now = tmp_path / FILE_NAME, time.time()
    await forget_old(path, 7)
    assert not path.exists()
    await record(path, UserSaid(text="old", at=now - 8 * DAY))
    await record(path, *(UserSaid(text="long", at=now - days * DAY) for days in (9, 6)))
    async with run_on(path) as live, Store(path) as store:
        await live.record(UserSaid(text="live", at=now - 8 * DAY))
        sql(path, "UPDATE conversations SET started_at = ?", now - 9 * DAY)
        for days, left in ((0, ["live", "long", "old"]), (7, ["live", "long"])):
            await forget_old(path, days)
            assert [each.first_words for each in await store.conversations.find()] == left
