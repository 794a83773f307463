"""The guide's steps."""

from collections.abc import Mapping, Sequence
from typing import Literal

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QRadioButton, QWidget

from meanwhile.core.controls import Controls
from meanwhile_ui.models import formats
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.settings.backend import NOT_CONNECTED, LocalServer, Values
from meanwhile_ui.settings.ways import WAYS
from meanwhile_ui.widgets.fields import Picker
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.meter import LevelMeter
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

Download = int | Literal["checking", "unknown"]
"""The bytes that must be fetched before the engine can start."""

COUNTDOWN_SECONDS = 15
SUGGESTION = "Set a timer for ten seconds"
_VOICE_BARS = 4


class Step(QWidget):
    """One step of the first-run guide."""

    title: str
    fields: tuple[QWidget, ...]


class EngineStep(Step):
    """The step that chooses an engine."""

    title = "Where should Meanwhile run?"
    changed = Signal()
    time_is_up = Signal()
    model_chosen = Signal(str, str)
    """A server's address and its model. Both are empty for the built-in model."""

    def __init__(self) -> None:
        super().__init__()
        self.download: Download = "checking"
        self._seconds_left = 0
        self._may_count = True
        self._clock = QTimer(self, interval=1000)
        self.local, self.cloud = QRadioButton("On this computer"), QRadioButton("In the cloud")
        self.model = Picker("Language model")
        self._models: list[tuple[str, str]] = []
        self.fields = (self.local, self.cloud, self.model)
        self.action = Button("Wait", "pause")
        self.action.setAccessibleDescription("Stops the countdown to the download")
        self._about, self._size = Paragraph(style="small", tone="quiet"), Paragraph(style="small")
        choices = row(self.local, self.cloud, gap=14)
        choices.addStretch()
        self.setLayout(column(choices, self.model, self._about, self._size, gap=4))
        self.local.setChecked(True)
        for choice in (self.local, self.cloud):
            choice.setAccessibleName(choice.text())
        self.local.toggled.connect(self.stop_counting)
        self.action.clicked.connect(self.stop_counting)
        self.model.highlighted.connect(self.stop_counting)
        self.model.activated.connect(self._choose_model)
        self._clock.timeout.connect(self._count)
        self._draw()

    @property
    def is_counting(self) -> bool:
        return self._clock.isActive()

    def show_download(self, download: Download) -> None:
        self.download, self._seconds_left = download, COUNTDOWN_SECONDS
        if self._may_count and isinstance(download, int) and download:
            self._clock.start()
        else:
            self._clock.stop()
        self._draw()

    def offer_servers(self, servers: Sequence[LocalServer], url: str, model: str) -> None:
        """`url` and `model` are the server and model in force, if there is a server."""
        found = {(s.url, name): f"{name} on {s.name}" for s in servers for name in s.models}
        words = {("", ""): f"Built-in model, or choose from {len(found)} on your server"} | found
        words.setdefault((url, model), f"{model or 'The first model'} on your own server")
        self._models = list(words) if found else []
        self.model.offer(dict(enumerate(words.values())), list(words).index((url, model)))
        self._draw()

    def stop_counting(self) -> None:
        """Someone is there, so from now on the download waits for them."""
        self._may_count = False
        self._clock.stop()
        self._draw()

    def _choose_model(self, index: int) -> None:
        self.stop_counting()
        self.model_chosen.emit(*self._models[index])

    def _count(self) -> None:
        self._seconds_left -= 1
        self._draw()
        if self._seconds_left <= 0:
            self.time_is_up.emit()

    def _draw(self) -> None:
        self.model.setVisible(self.local.isChecked() and bool(self._models))
        if self.local.isChecked():
            self._about.set_text(
                "Your voice stays here. Your words go to your server, which may pass them on."
                if self.model.currentIndex() > 0
                else "Private and free. What you say stays here."
            )
            show_text(self._size, self._about_download())
        else:
            self._about.set_text(
                "OpenAI or Gemini, with your own key. Nothing to download, "
                "but your voice goes to their server."
            )
            self._size.hide()
        self.changed.emit()

    def _about_download(self) -> str:
        match self.download:
            case "checking":
                return "Looking for the models…"
            case "unknown":
                return "The models must be downloaded, but their server cannot be reached."
            case 0:
                return "There is nothing more to download."
            case size:
                when = f"starts in {self._seconds_left} s" if self.is_counting else "waits for you"
                return f"It needs one download of {formats.size(size)}, which {when}."


class DevicesStep(Step):
    """The step that chooses the microphone and speaker."""

    title = "Microphone and speaker"
    chosen = Signal(str, str)
    """A setting's name, and the device."""

    def __init__(self, session: SessionModel, controls: Controls) -> None:
        super().__init__()
        self._session = session
        self._has_heard = False
        self.microphone, self.speaker = Picker("Microphone"), Picker("Speaker")
        self.fields = (self.microphone, self.speaker)
        self._pickers = {"audio.microphone": self.microphone, "audio.speaker": self.speaker}
        self.action = Button("Test speaker", "speaker")
        self.meter = LevelMeter(controls)
        self._verdict = Label(style="small")
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(1, 1)
        grid.addWidget(Label("Microphone"), 0, 0)
        grid.addWidget(self.microphone, 0, 1)
        grid.addLayout(row(self.meter, self._verdict, grow=self._verdict), 1, 1)
        grid.addWidget(Label("Speaker"), 2, 0)
        grid.addWidget(self.speaker, 2, 1)
        self.setLayout(grid)
        self.meter.set_live(True)
        self.meter.moved.connect(self._judge)
        for name, picker in self._pickers.items():
            picker.activated.connect(
                lambda _, n=name, p=picker: self.chosen.emit(n, p.currentData())
            )
        self.microphone.activated.connect(self._listen_afresh)
        self._listen_afresh()

    def offer(self, offers: Mapping[str, Mapping[str, str]], values: Values) -> None:
        for name, picker in self._pickers.items():
            picker.offer(offers[name], values[name], NOT_CONNECTED)

    def refresh(self) -> None:
        if self._has_heard:
            show_text(self._verdict, "It picks up sound", "good")
        elif self._session.is_waiting:
            show_text(self._verdict, self._session.how_to_talk, "quiet")
        else:
            show_text(self._verdict, "Say something to test it", "quiet")

    def _listen_afresh(self) -> None:
        self._has_heard = False
        self.refresh()

    def _judge(self) -> None:
        if self.meter.lit_bars >= _VOICE_BARS:
            self._has_heard = True
            self.refresh()


class ListeningStep(Step):
    """The step that chooses the way of listening."""

    title = "When should it listen?"
    chosen = Signal(str)

    def __init__(self, session: SessionModel) -> None:
        super().__init__()
        self._session = session
        self._shown: str | None = None
        self.way = Picker("Way of listening")
        self.fields = (self.way,)
        self._about = Paragraph(style="small", tone="quiet")
        self.setLayout(column(self.way, self._about, gap=4))
        self.way.activated.connect(lambda: self.chosen.emit(self.way.currentData()))

    def refresh(self) -> None:
        if (name := self._session.way.name) != self._shown:
            self._shown = name
            self.way.offer({way: title for way, (title, _) in WAYS.items()}, name, "{}")
            self._about.set_text(WAYS[name][1])


class TryStep(Step):
    """The step that invites a first request."""

    title = "Try it"

    def __init__(self, session: SessionModel, controls: Controls) -> None:
        super().__init__()
        self._session = session
        self._calls_before = 0
        self.fields = ()
        self.action = Button("Type it for me", "send")
        self.action.clicked.connect(lambda: controls.say(SUGGESTION))
        self._advice = Paragraph(style="small", tone="quiet")
        self.setLayout(column(Paragraph(f"“{SUGGESTION}”", style="title"), self._advice, gap=4))

    def refresh(self) -> None:
        if not self.isVisible():
            self._calls_before = len(self._session.calls)
        if len(self._session.calls) > self._calls_before:
            advice = "There it is, under Activity. Keep talking while tools work."
        elif self._session.state == "starting":
            advice = "Say this once the models are ready, and watch Activity."
        elif self._session.is_waiting:
            advice = f"{self._session.how_to_talk}. Then say this, and watch Activity."
        else:
            advice = "Say this aloud, and watch Activity."
        self._advice.set_text(advice)
