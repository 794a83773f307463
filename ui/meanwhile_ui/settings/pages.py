"""The Settings dialog's pages, other than the engine's."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication, QHideEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QLayout,
    QPlainTextEdit,
    QSystemTrayIcon,
    QWidget,
)

from meanwhile_ui.models.formats import counted, size
from meanwhile_ui.overlay.floating import can_float
from meanwhile_ui.settings.backend import (
    NOT_CONNECTED,
    Current,
    SettingsBackend,
    SettingsError,
    Values,
)
from meanwhile_ui.settings.ways import WAYS
from meanwhile_ui.widgets.fields import Dropdown, Picker, text_field, titled
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Scroller
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

PAGE_MARGINS = (19, 16, 20, 16)

_SPEEDS = {speed: f"{speed:.0%}" for speed in (0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)}
_MAKING_SAMPLE = "Making a sample…"
_DAYS = {0: "Until I delete it"} | {days: counted(days, "day") for days in (1, 7, 30, 90, 365)}


class Page(QWidget):
    """Its fields are made in the order in which Tab visits them."""

    def __init__(self, current: Current) -> None:
        super().__init__()
        self._current = current
        self._readers: dict[str, Callable[[], object]] = {}
        self.fields: list[QWidget] = []

    @property
    def changes(self) -> Values:
        """Only these are saved: the rest may have changed elsewhere in the meantime."""
        values = {name: read() for name, read in self._readers.items()}
        return {name: new for name, new in values.items() if new != self._current.values[name]}

    def _watch(self, name: str, field: QWidget, read: Callable[[], object]) -> None:
        self._readers[name] = read
        self.fields.append(field)

    def _picker(
        self, name: str, title: str, words: Mapping[Any, str] | None = None, otherwise: str = "{}"
    ) -> Picker:
        picker = Picker(title)
        picker.offer(words or self._current.offers[name], self._current.values[name], otherwise)
        self._watch(name, picker, picker.currentData)
        return picker

    def _switch(self, name: str, words: str) -> QCheckBox:
        box = QCheckBox(words)
        box.setAccessibleName(words)
        box.setChecked(self._current.values[name])
        self._watch(name, box, box.isChecked)
        return box

    def _lay_out(self, title: str, *parts: QWidget | QLayout) -> None:
        self.setLayout(column(Scroller(title, column(*parts, gap=14), margins=PAGE_MARGINS)))


class VoicePage(Page):
    """The page for the voice and its language."""

    def __init__(self, current: Current, backend: SettingsBackend) -> None:
        super().__init__(current)
        self._backend, self._service = backend, current.engine
        self.language = self._picker("speech.language", "Language")
        self.voice = Dropdown("Voice", placeholder="")
        self._watch("speech.voice", self.voice, lambda: self.voice.currentText().strip())
        self.preview_button = Button("Preview", "play")
        self.preview_button.setAccessibleDescription("Plays a sample of this voice")
        self.preview_button.setAutoDefault(False)
        self.fields.append(self.preview_button)
        self._about_voice = _note("")
        self._previewing: asyncio.Task[None] | None = None
        self.speed = self._picker("speech.speed", "Speed", _SPEEDS, "{:.0%}")
        self.instructions = box = QPlainTextEdit(current.values["instructions"])
        box.setObjectName("entry")
        box.setAccessibleName("Instructions")
        box.setPlaceholderText("Such as: Call me Sam. Use metric units.")
        box.setTabChangesFocus(True)
        box.setFixedHeight(7 * box.fontMetrics().lineSpacing())
        self._watch("instructions", box, lambda: box.toPlainText().strip())
        words = current.values["vocabulary"].replace("\n", ", ")
        self.vocabulary = names = text_field("Vocabulary", words, "Such as: Siobhan, Grafana")
        self._watch("vocabulary", names, lambda: names.text().strip())
        voice = row(self.voice, self.preview_button, grow=self.voice, gap=6)
        self._lay_out(
            "Voice",
            titled("Language", self.language, _note("It listens and answers in this language.")),
            titled("Voice", voice, self._about_voice),
            titled("Speed", self.speed),
            titled("Vocabulary", names, _note("Names that it mishears, with commas between.")),
            titled("Instructions", box, _note("The model reads these in every conversation.")),
        )
        self._first_voices = backend.voices(self._service, self.language.currentData())
        self._offer_voices()
        self.language.currentIndexChanged.connect(self._offer_voices)
        self.voice.currentTextChanged.connect(self._stop_preview)
        self.preview_button.clicked.connect(self._begin_preview)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._stop_preview()

    def follow_engine(self, service: str) -> None:
        self._service = service
        self._offer_voices()

    def _offer_voices(self) -> None:
        """The stored voice would mean nothing to another engine, or in another language."""
        voices = self._backend.voices(self._service, self.language.currentData())
        stored = self._current.values["speech.voice"]
        self.voice.setEditText(stored if voices == self._first_voices else "")
        self.voice.suggest(voices)
        if entry := self.voice.lineEdit():
            entry.setPlaceholderText(voices[0] if voices else "The engine's own")
        self.preview_button.setVisible(self._backend.can_preview(self._service))
        self._stop_preview()

    def _begin_preview(self) -> None:
        if self._previewing is None or self._previewing.done():
            self._previewing = asyncio.create_task(self._preview())

    def _stop_preview(self) -> None:
        """A download that is stopped goes on from there the next time."""
        if self._previewing:
            self._previewing.cancel()
        show_text(self._about_voice, "")

    async def _preview(self) -> None:
        def downloading(done: int, total: int) -> None:
            words = f"Downloading the voice: {size(done)} of {size(total)}"
            show_text(self._about_voice, words if done < total else _MAKING_SAMPLE, "quiet")

        show_text(self._about_voice, _MAKING_SAMPLE, "quiet")
        language, voice = self.language.currentData(), self.voice.currentText().strip()
        try:
            warning = await self._backend.preview(
                language, voice, self.speed.currentData(), downloading
            )
        except SettingsError as error:
            show_text(self._about_voice, str(error), "bad")
        else:
            show_text(self._about_voice, warning, "warning")


class ListeningPage(Page):
    """The page for the devices and the listening mode."""

    def __init__(self, current: Current) -> None:
        super().__init__(current)
        self.microphone = self._picker("audio.microphone", "Microphone", None, NOT_CONNECTED)
        self.speaker = self._picker("audio.speaker", "Speaker", None, NOT_CONNECTED)
        ways = {way: words for way, (words, _) in WAYS.items()}
        self.way = self._picker("audio.listening", "Way of listening", ways)
        self.keys = text_field("Keys", current.values["desktop.hotkey"])
        self._watch("desktop.hotkey", self.keys, lambda: self.keys.text().strip())
        self.wake_word = self._picker("audio.wake_word", "Wake word")
        keys = text_field("Dictation keys", current.values["desktop.dictation_hotkey"])
        self._watch("desktop.dictation_hotkey", keys, lambda: keys.text().strip())
        self.dictation_keys = keys
        about_keys = "They type what you say into the app in front. Write “off” for none."
        self.turn_sound = self._switch("audio.turn_sound", "Play a soft sound when it has heard me")
        self._about_way = _note("")
        self._for_way = {
            "push-to-talk": titled("Keys", self.keys, _note("Such as Ctrl+Alt+Space, or F9.")),
            "wake-word": titled("Wake word", self.wake_word),
        }
        self._lay_out(
            "Listening",
            titled("Microphone", self.microphone),
            titled("Speaker", self.speaker),
            titled("Way of listening", self.way, self._about_way),
            *self._for_way.values(),
            titled("Dictation keys", keys, _note(about_keys)),
            self.turn_sound,
        )
        self._follow_way()
        self.way.currentIndexChanged.connect(self._follow_way)

    def _follow_way(self) -> None:
        self._about_way.set_text(WAYS[self.way.currentData()][1])
        for way, group in self._for_way.items():
            group.setVisible(self.way.currentData() in (way, "conversation"))


class GeneralPage(Page):
    """The page for the remaining settings."""

    guide_requested = Signal()

    def __init__(self, current: Current, backend: SettingsBackend) -> None:
        super().__init__(current)
        self._backend = backend
        self._copying: asyncio.Task[None] | None = None
        self.quiet = self._switch("quiet", "Quiet mode: show results without speaking")
        self.at_login = self._switch("desktop.start_at_login", "Start at login, hidden")
        self.in_tray = self._switch("desktop.keep_in_tray", "Keep running in the tray when closed")
        self.overlay = self._switch("desktop.overlay", "Show an overlay over other programs")
        self.history = self._picker("history.keep_days", "Keep history", _DAYS, "{} days")
        self.copy_button = Button("Copy diagnostics", "copy")
        self.guide_button = Button("Show the guide", "timeline")
        self.fields += (self.copy_button, self.guide_button)
        no_tray = _note("This desktop has no tray, so closing the window always quits.")
        no_overlay = _note("Wayland allows no window that leaves the focus alone, so none shows.")
        about_history = _note("Older conversations are deleted for good, as soon as you save.")
        self._about_copy = _note(
            "Diagnostics hold versions, settings and the end of the log. "
            "They hold no keys, no audio and nothing that was said."
        )
        buttons = row(self.copy_button, self.guide_button)
        buttons.addStretch()
        self._lay_out(
            "General",
            column(
                self.quiet, self.at_login, self.in_tray, no_tray, self.overlay, no_overlay, gap=6
            ),
            titled("Keep history", self.history, about_history),
            column(Label("Help"), buttons, self._about_copy, gap=4),
        )
        no_tray.setVisible(not QSystemTrayIcon.isSystemTrayAvailable())
        no_overlay.setVisible(not can_float())
        for button in (self.copy_button, self.guide_button):
            button.setAutoDefault(False)
        self.copy_button.clicked.connect(self._begin_copying)
        self.guide_button.clicked.connect(self.guide_requested)

    def _begin_copying(self) -> None:
        if self._copying is None or self._copying.done():
            self._copying = asyncio.create_task(self._copy())
            self.destroyed.connect(lambda _=None, task=self._copying: task.cancel())

    async def _copy(self) -> None:
        QGuiApplication.clipboard().setText(await self._backend.diagnostics())
        show_text(self._about_copy, "Copied. Paste it into your report.", "good")


def _note(text: str) -> Paragraph:
    return Paragraph(text, style="small", tone="quiet")
