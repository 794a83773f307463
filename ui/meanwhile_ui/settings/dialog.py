import asyncio
from collections.abc import Mapping

from PySide6.QtWidgets import QDialog, QFrame, QTabWidget, QWidget

from meanwhile_ui.settings.backend import Choice, Current, SettingsBackend, SettingsError, Values
from meanwhile_ui.settings.form import ServiceForm
from meanwhile_ui.settings.pages import PAGE_MARGINS, GeneralPage, ListeningPage, VoicePage
from meanwhile_ui.settings.services import ENGINES, WRITERS, Service
from meanwhile_ui.widgets.fields import Dropdown
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Rows, Scroller, chain_focus
from meanwhile_ui.widgets.text import Label, Paragraph, show_text


class Section(QWidget):
    """A choice of service. Each has a form of its own, so switching loses nothing typed."""

    def __init__(self, title: str, about: str, services: Mapping[str, Service]) -> None:
        super().__init__()
        self._services = services
        self._forms: Rows[ServiceForm] = Rows(gap=0)
        self.service = Dropdown(title)
        self.service.addItems([service.title for service in services.values()])
        self.service.currentIndexChanged.connect(self._show_form)
        heading = column(
            Label(title, style="title"), Paragraph(about, style="small", tone="quiet"), gap=2
        )
        self.setLayout(column(heading, self.service, self._forms, gap=10))

    @property
    def form(self) -> ServiceForm:
        return self._forms.rows()[self.service.currentIndex()]

    @property
    def fields(self) -> list[QWidget]:
        return [self.service, *(field for form in self._forms.rows() for field in form.fields)]

    def fill(self, chosen: str, current: Current, backend: SettingsBackend) -> None:
        def make(name: str) -> ServiceForm:
            return ServiceForm(name, self._services[name], current.presets[name], backend)

        self._forms.match({name: name for name in self._services}, make)
        self.choose(chosen)
        self._show_form()

    def choose(self, name: str) -> None:
        self.service.setCurrentIndex(list(self._services).index(name))

    def _show_form(self) -> None:
        for form in self._forms.rows():
            form.setVisible(form is self.form)


class SettingsDialog(QDialog):
    """The Settings dialog. It is not modal, so Stop, Mute and Approve stay within reach."""

    def __init__(self, backend: SettingsBackend, current: Current, parent: QWidget) -> None:
        super().__init__(parent)
        self._backend = backend
        self._saving: asyncio.Task[None] | None = None
        self.engine = Section("Engine", "Who hears you, and answers.", ENGINES)
        self.writer = Section("Scripts", "Who writes the script for multi-step work.", WRITERS)
        self.engine.fill(current.engine, current, backend)
        self.writer.fill(current.writer, current, backend)
        self.voice, self.listening = VoicePage(current, backend), ListeningPage(current)
        self.general = GeneralPage(current, backend)
        self._pages = {"Voice": self.voice, "Listening": self.listening, "General": self.general}
        self.note = Paragraph(style="small", limit=700)
        self.save_button = Button("Save", "done", style="primary")
        self.cancel_button = Button("Cancel", "close")

        sections = column(self.engine, self.writer, gap=22)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Pages")
        self.tabs.addTab(Scroller("Engine", sections, margins=PAGE_MARGINS), "Engine")
        for title, page in self._pages.items():
            self.tabs.addTab(page, title)
        buttons = row(self.cancel_button, self.save_button)
        buttons.insertStretch(0, 1)
        bar = QFrame()
        bar.setObjectName("bar")
        bar.setLayout(column(self.note, buttons, margins=(20, 10, 20, 12)))
        self.setLayout(column(self.tabs, bar, grow=self.tabs, gap=0))
        self.setWindowTitle("Settings")
        self.setMinimumSize(400, 420)
        self.resize(520, 680)
        show_text(self.note, current.note, "warning")

        self.save_button.setDefault(True)
        self.save_button.clicked.connect(self._begin_saving)
        self.cancel_button.clicked.connect(self.reject)
        self.engine.service.currentIndexChanged.connect(
            lambda: self.voice.follow_engine(self.engine.form.choice.service)
        )
        fields = [*self.engine.fields, *self.writer.fields]
        fields += (field for page in self._pages.values() for field in page.fields)
        chain_focus([self.tabs.tabBar(), *fields, self.cancel_button, self.save_button])
        self.engine.service.setFocus()

    def turn_to(self, page: str) -> None:
        self.tabs.setCurrentIndex(["Engine", *self._pages].index(page))

    def reject(self) -> None:
        if self._saving is None:  # a save cannot be taken back, and may yet have an error to show
            super().reject()

    def _begin_saving(self) -> None:
        if self._saving is None:
            choices = (self.engine.form.choice, self.writer.form.choice)
            changes = {k: v for page in self._pages.values() for k, v in page.changes.items()}
            self._saving = asyncio.create_task(self._save(*choices, changes))

    async def _save(self, engine: Choice, writer: Choice, changes: Values) -> None:
        show_text(self.note, "Saving…", "quiet")
        try:
            await self._backend.save(engine, writer, changes)
        except SettingsError as error:
            show_text(self.note, str(error), "bad")
        else:
            self.accept()
        finally:
            self._saving = None
