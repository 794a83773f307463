import asyncio
from collections.abc import Callable, Coroutine

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from meanwhile_ui.models.formats import counted
from meanwhile_ui.settings.backend import (
    Choice,
    Destination,
    KeyState,
    Preset,
    SettingsBackend,
    SettingsError,
)
from meanwhile_ui.settings.services import Service, about_key, what_leaves
from meanwhile_ui.widgets.fields import Dropdown, Picker, text_field, titled
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import at_top, column, row
from meanwhile_ui.widgets.text import Paragraph, show_text


class ServiceForm(QWidget):
    """One service's address, model and key, and what choosing it sends where."""

    def __init__(
        self, name: str, service: Service, preset: Preset, backend: SettingsBackend
    ) -> None:
        super().__init__()
        self._name, self._service, self._backend = name, service, backend
        self._destination: Destination | None = None
        self._key_state: KeyState | None = None
        self._removing_key = False
        self._search: asyncio.Task[None] | None = None
        self._inquiries: dict[object, asyncio.Task[None]] = {}

        example = service.example_url and f"Such as {service.example_url}"
        self.found = Picker("Running on this computer")
        self._found_group = titled("Running on this computer", self.found)
        self.address = text_field("Address", preset.url, example or preset.default_url)
        self.model = Dropdown("Model", placeholder=preset.default_model or service.model_hint)
        self.model.setEditText(preset.model)
        self.model.suggest(preset.models)
        self.key = text_field("Key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.list_button = Button("List", "replay")
        self.list_button.setAccessibleDescription("Asks the server for its models")
        self.remove_button = Button("Remove", "close")
        self.remove_button.setAccessibleDescription("Removes the stored key")
        self._address_note, self._model_note, self._key_note = (
            Paragraph(style="small", tone="quiet") for _ in range(3)
        )
        self._privacy_icon, self._privacy = Icon(), Paragraph(style="small")
        self._lay_out()

        self.found.activated.connect(self._use_found)
        self.address.textChanged.connect(self._follow_address)
        # Not on each keystroke: half of an address can be another computer's.
        self.address.editingFinished.connect(self._ask_about_server)
        self.key.editingFinished.connect(self._ask_about_server)
        self.list_button.clicked.connect(self._ask_about_server)
        self.key.textChanged.connect(self._draw_key)
        self.remove_button.clicked.connect(self._toggle_removal)
        self._follow_address()

    @property
    def choice(self) -> Choice:
        key = self.key.text().strip() or ("" if self._removing_key else None)
        url, model = self.address.text().strip(), self.model.currentText().strip()
        return Choice(self._name, url, model, key)

    @property
    def fields(self) -> tuple[QWidget, ...]:
        return (
            self.found,
            self.address,
            self.model,
            self.list_button,
            self.key,
            self.remove_button,
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._service.finds_servers:
            self._search = asyncio.create_task(self._find_servers())
        self._ask_about_server()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self._search:
            self._search.cancel()
        self._stop_asking()

    def _lay_out(self) -> None:
        privacy = QFrame()
        privacy.setObjectName("inset")
        icon = at_top(self._privacy_icon)
        privacy.setLayout(row(icon, self._privacy, grow=self._privacy, margins=(10, 8, 10, 8)))
        address = titled("Address", row(self.address), self._address_note)
        model_row = row(self.model, self.list_button, grow=self.model, gap=6)
        model = titled("Model", model_row, self._model_note)
        key = titled("Key", row(self.key, self.remove_button, grow=self.key, gap=6), self._key_note)
        self.setLayout(column(privacy, self._found_group, address, model, key, gap=10))
        self._found_group.hide()
        address.setVisible(bool(self._service.sends))
        key.setVisible(bool(self._service.sends))
        model.setVisible(self._service.has_model)
        self.list_button.setVisible(self._service.lists_models)
        for button in (self.list_button, self.remove_button):
            button.setAutoDefault(False)

    def _follow_address(self) -> None:
        self._stop_asking()
        try:
            self._destination = self._backend.destination(self.choice)
        except SettingsError:
            self._destination = None
        self._key_state, self._removing_key = None, False
        self.found.setCurrentIndex(self.found.findData(self.choice.url))
        if self._service.lists_models:
            self.model.suggest(())
        mark = what_leaves(self._service, self._destination)
        self._privacy_icon.display(mark)
        self._privacy.set_text(mark.words)
        show_text(self._address_note, self._service.address_hint, "quiet")
        show_text(self._model_note, "")
        self._draw_key()

    def _ask_about_server(self) -> None:
        if not (self._service.sends and self.isVisible()):
            return
        try:
            self._backend.destination(self.choice)
        except SettingsError as error:
            if self.choice.url:
                show_text(self._address_note, str(error), "bad")
            return
        self._ask(self._find_key)
        if self._service.lists_models:
            self._ask(self._list_models)

    def _ask(self, inquiry: Callable[[], Coroutine[None, None, None]]) -> None:
        if earlier := self._inquiries.get(inquiry):
            earlier.cancel()
        self._inquiries[inquiry] = asyncio.create_task(inquiry())

    def _stop_asking(self) -> None:
        while self._inquiries:
            self._inquiries.popitem()[1].cancel()

    async def _find_servers(self) -> None:
        try:
            servers = await self._backend.find_servers()
        except SettingsError as error:
            show_text(self._address_note, str(error), "bad")
            return
        self.found.clear()
        self.found.setPlaceholderText("Choose a server")
        for server in servers:
            self.found.addItem(f"{server.name}: {counted(len(server.models), 'model')}", server.url)
        self._found_group.setVisible(bool(servers))
        if servers and not self.choice.url:
            self.found.setCurrentIndex(0)
            self._use_found()
        self.found.setCurrentIndex(self.found.findData(self.choice.url))

    def _use_found(self) -> None:
        if self.choice.url and self.choice.url != self.found.currentData():
            self.model.clearEditText()  # both were for the other server
            self.key.clear()
        self.address.setText(self.found.currentData())
        self._ask_about_server()

    async def _find_key(self) -> None:
        self._key_state = await self._backend.key_state(self.choice)
        self._draw_key()

    async def _list_models(self) -> None:
        show_text(self._model_note, "Asking the server for its models…", "quiet")
        try:
            models = await self._backend.list_models(self.choice)
        except SettingsError as error:
            show_text(self._model_note, str(error), "bad")
            return
        self.model.suggest(models)
        if models:
            show_text(self._model_note, f"The server has {counted(len(models), 'model')}.", "quiet")
        else:
            show_text(self._model_note, "The server has no chat model. Load one there.", "bad")

    def _toggle_removal(self) -> None:
        self._removing_key = not self._removing_key
        self.key.clear()
        self._draw_key()

    def _draw_key(self) -> None:
        state, to = self._key_state, self._destination
        is_stored = state is not None and state.is_stored
        self.remove_button.setVisible(is_stored)
        self.remove_button.relabel(
            *(("Keep", "replay") if self._removing_key else ("Remove", "close"))
        )
        self.key.setPlaceholderText("Enter a new key to replace it" if is_stored else "")
        show_text(
            self._key_note, about_key(state, to.host, self.choice.key) if state and to else ""
        )
