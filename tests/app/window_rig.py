"""The real window command in this process, with a scripted engine and no sound card."""

import asyncio

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from meanwhile.engines.factory import create_engine
from meanwhile.engines.local.engine import LocalEngine
from meanwhile_app.cli import window as command
from meanwhile_app.window import startup
from meanwhile_app.wiring import assembly, live_settings
from tests.fakes.local_parts import FakeParts
from tests.fakes.recording_audio import RecordingAudio
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.shown import shown_text
from tests.support.waiting import until


async def shows(widget, text):
    try:
        await until(lambda: text in shown_text(widget))
    except TimeoutError:
        pytest.fail(f"{text!r} is not in:\n{shown_text(widget)}")


class App:
    """An engine is a scripted one, unless its address is that of the test's own server."""

    def __init__(self):
        self.window = None
        self.engines = []
        self.server_url = None
        self.speech = None
        self.parts = FakeParts(ScriptedModel())
        self.audio = RecordingAudio()

    def run(self, story, launch, patch):
        """`launch` runs the command. The story begins with the window, and ends it."""
        app, told = self, []

        class Window(command.MainWindow):
            def __init__(self, *values, **named):
                super().__init__(*values, **named)
                app.window = self
                told.append(asyncio.create_task(story()))
                told[0].add_done_callback(lambda _: self.quit())

        patch.setattr(command, "MainWindow", Window)
        patch.setattr(startup, "LiveAudio", self._new_audio)
        patch.setattr(assembly, "create_engine", self._create_engine)
        patch.setattr(live_settings, "LOOK_SECONDS", 0.02)
        outcome = launch()
        self.window.deleteLater()
        told[0].result()
        assert outcome.status == 0
        return outcome

    def _new_audio(self):
        self.audio = RecordingAudio()
        return self.audio

    def _create_engine(self, name, model, url, speech):
        self.speech = speech
        self.engines.append((name, model, url))
        is_real = url and url == self.server_url
        return create_engine(name, model, url) if is_real else LocalEngine(self.parts)

    async def open_settings(self, button=None):
        (button or self.window.header.settings_button).click()
        await until(lambda: self.window.settings.dialog)
        return self.window.settings.dialog

    async def save(self):
        self.window.settings.dialog.save_button.click()
        await until(lambda: self.window.settings.dialog is None)

    async def answers(self, words):
        self.parts.script.answers.append(Reply(words))
        QTest.keyClicks(self.window.composer.entry, "Hello")
        QTest.keyClick(self.window.composer.entry, Qt.Key.Key_Return)
        await shows(self.window.conversation, words)


def choose(section, title, address=None):
    section.service.setCurrentText(title)
    assert section.service.currentText() == title
    if address:
        section.form.address.setText(address)
        section.form.address.editingFinished.emit()
    return section.form
