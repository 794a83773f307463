from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QLayout,
    QPlainTextEdit,
    QProgressBar,
    QScrollArea,
    QTabWidget,
    QWidget,
)

from meanwhile.core.events import PluginUpdated
from meanwhile_ui.plugins.account import AccountBox
from meanwhile_ui.plugins.backend import Consent, Details, PluginsBackend, Tool
from meanwhile_ui.plugins.parts import Note, Sheet, at_right, mark_of, title_of
from meanwhile_ui.plugins.settings_page import SettingsPage
from meanwhile_ui.plugins.tool_card import RunTool, ToolCard
from meanwhile_ui.widgets.deliberate_button import DeliberateButton
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Rows, Scroller
from meanwhile_ui.widgets.poller import Poller
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

_POLL_MS = 400
_SETTINGS_TAB = 1
_KINDS = {
    "plugin": "Plugin",
    "server": "MCP server",
    "agent": "Coding agent",
    "builtin": "Built in",
}
_ALWAYS = (
    "Each call asks you first. An always-allowed tool asks only once the conversation holds "
    "outside text, such as a web page or another server's result."
)


class ConsentBox(QFrame):
    def __init__(self, consent: Consent) -> None:
        super().__init__()
        self.allow_button = DeliberateButton("Allow", "done")
        self.allow_button.setAccessibleDescription(f"{consent.question} {consent.subject}")
        # Never cut or scrolled by itself: the button is below all that it allows.
        subject = Paragraph(consent.subject, style="small", limit=len(consent.subject))
        mono = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        subject.setStyleSheet(f'font-family: "{mono}";')
        inset = QFrame()
        inset.setObjectName("listing")
        inset.setLayout(column(subject, margins=(8, 6, 8, 6)))
        self.setObjectName("approval")
        parts = (Paragraph(consent.question), inset, at_right(self.allow_button))
        self.setLayout(column(*parts, margins=(12, 10, 12, 10)))


class PluginWindow(Sheet):
    """The window of one plugin or server: its state, tools, settings and printed output."""

    def __init__(
        self, parent: QWidget, plugin: PluginUpdated, backend: PluginsBackend, run: RunTool
    ) -> None:
        title = title_of(plugin.plugin)
        super().__init__(parent, title)
        self.name, self._plugin, self._backend, self._run = plugin.plugin, plugin, backend, run
        self._title = Label(title, style="title")
        self._icon = Icon(size=20, padding=10)
        self._icon.setObjectName("orb")
        self._status = Label(style="small")
        self._path = Label(style="small", tone="quiet")
        self.enabled_box = QCheckBox("Enabled")
        self.enabled_box.setAccessibleName("Enabled")
        self.reload_button = Button("Reload", "replay", style="small")
        self.open_button = Button("Open", "edit", style="small")
        self.note = Note()

        self._error = Paragraph(tone="bad")
        self._consents: Rows[ConsentBox] = Rows()
        self.account = AccountBox(self.name, backend, self.note)
        self._asks_for_input = False
        self._doing = Label()
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setAccessibleName("Progress of the installation")
        self.stop_button = Button("Cancel", "close", style="small")
        self._installing = QFrame()
        self._hint = Paragraph(style="small", tone="quiet")
        self._tools: Rows[ToolCard] = Rows()
        self.settings = SettingsPage(self.name, backend)
        self.output = QPlainTextEdit(readOnly=True, placeholderText="It has printed nothing.")
        self._printed = ""
        self.tabs = QTabWidget()

        self._lay_out()
        self._connect()
        self.setMinimumSize(400, 420)
        self.resize(min(520, max(400, parent.width())), min(640, parent.height()))
        Poller(self, _POLL_MS, self._draw).set_wanted(True)
        self._draw()
        self.tabs.tabBar().setFocus()

    @property
    def consent(self) -> ConsentBox | None:
        return next(iter(self._consents.rows()), None)

    def tool_cards(self) -> list[ToolCard]:
        return self._tools.rows()

    def display(self, plugin: PluginUpdated) -> None:
        if plugin is not self._plugin:
            self._plugin = plugin
            self._draw()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        # Forms and rows come and go, and Qt would visit them in the order of their making.
        stops = _in_layout_order(self)[:: 1 if forwards else -1]
        place = stops.index(focused) if (focused := self.focusWidget()) in stops else -1
        following = stops[(place + 1) % len(stops)]
        following.setFocus(Qt.FocusReason.TabFocusReason)
        for scroller in self.findChildren(Scroller):
            if scroller.content.isAncestorOf(following):
                scroller.ensureWidgetVisible(following)
        return True

    def _lay_out(self) -> None:
        words = column(self._title, self._status, gap=0)
        actions = row(self._path, self.reload_button, self.open_button, grow=self._path, gap=6)
        heading = row(self._icon, words, self.enabled_box, grow=words, gap=10)
        header = column(heading, actions, self.note, margins=(16, 14, 16, 0))

        self._installing.setObjectName("card")
        doing = row(self._doing, self.stop_button, grow=self._doing)
        self._installing.setLayout(column(doing, self.progress_bar, margins=(12, 10, 12, 12)))
        parts = (
            self._error,
            self._consents,
            self.account,
            self._installing,
            self._hint,
            self._tools,
        )
        self.output.setObjectName("listing")
        self.output.setAccessibleName("Printed output")
        pages = {
            "Tools": column(Scroller("Tools", *parts, margins=(15, 12, 16, 12))),
            "Settings": column(self.settings),
            "Output": column(self.output, margins=(16, 12, 16, 16)),
        }
        for title, layout in pages.items():
            page = QFrame()
            page.setObjectName("bar")
            page.setLayout(layout)
            self.tabs.addTab(page, title)
        self.tabs.tabBar().setAccessibleName("Parts of the plugin")
        self.setLayout(column(header, self.tabs, grow=self.tabs, gap=0))

    def _connect(self) -> None:
        backend, name, attempt = self._backend, self.name, self.note.attempt
        self.enabled_box.clicked.connect(lambda on: attempt(lambda: backend.set_enabled(name, on)))
        self.reload_button.clicked.connect(lambda: attempt(lambda: backend.reload(name)))
        self.stop_button.clicked.connect(lambda: backend.stop_installing(name))
        self.open_button.clicked.connect(self._open)

    def _open(self) -> None:
        if details := self._backend.details(self.name):
            self.note.follow(self._backend.open(details.path))

    def _draw(self) -> None:
        if (details := self._backend.details(self.name)) is None:
            return
        plugin, mark = self._plugin, mark_of(self._plugin)
        self._icon.display(mark)
        kind = _KINDS[self._backend.kind(self.name)]
        show_text(self._status, f"{kind} · {mark.words}", mark.tone)
        self._path.set_text(details.path.name)
        self.enabled_box.setChecked(plugin.status != "disabled")
        self.reload_button.setEnabled(plugin.status != "disabled")
        show_text(self._error, plugin.error or "")
        self._draw_consent(details)
        self.account.display(details.account)
        self._draw_tools(details)
        self.tabs.setTabVisible(_SETTINGS_TAB, details.settings is not None)
        if details.settings is not None:
            self.settings.display(details.settings)
        self._follow_input(plugin.needs == "input")
        self._draw_output(details.output)

    def _follow_input(self, is_needed: bool) -> None:
        """Turns to the form when a server asks for values, and back once it has them."""
        if is_needed != self._asks_for_input and self._plugin.status != "installing":
            self._asks_for_input = is_needed
            self.tabs.setCurrentIndex(_SETTINGS_TAB if is_needed else 0)

    def _draw_consent(self, details: Details) -> None:
        plugin, consent = self._plugin, details.consent
        self._consents.match({consent.token: consent} if consent else {}, self._make_consent)
        self._consents.setVisible(consent is not None)
        self._installing.setVisible(plugin.status == "installing")
        self._doing.set_text(plugin.message or "")
        self.stop_button.setVisible(details.can_stop_installing)
        self.progress_bar.setVisible(plugin.progress is not None)
        self.progress_bar.setValue(round(100 * (plugin.progress or 0)))

    def _make_consent(self, consent: Consent) -> ConsentBox:
        box = ConsentBox(consent)
        box.allow_button.clicked.connect(lambda: self._allow(consent))
        return box

    def _allow(self, consent: Consent) -> None:
        self.tabs.tabBar().setFocus()
        self.note.follow(self._backend.allow(self.name, consent))

    def _make_tool_card(self, tool: Tool) -> ToolCard:
        card = ToolCard(tool, self._backend, self._run)
        card.try_button.clicked.connect(self._draw)  # its choices may have changed
        return card

    def _draw_tools(self, details: Details) -> None:
        tools = {tool.name: tool for tool in details.tools}
        for card, tool in self._tools.match(tools, self._make_tool_card):
            card.display(tool)
        if tools:
            hint = "" if details.tools[0].always_allowed is None else _ALWAYS
        else:
            hints = {"disabled": "Enable it to use its tools.", "loaded": "It has no tools."}
            if self._plugin.needs == "input":
                hints["waiting"] = f"{self._plugin.message} Enter it under Settings."
            hint = hints.get(self._plugin.status, "")
        show_text(self._hint, hint)

    def _draw_output(self, text: str) -> None:
        if text != self._printed and not self.output.textCursor().hasSelection():
            self._printed = text
            bar = self.output.verticalScrollBar()
            place, at_end = bar.value(), bar.value() == bar.maximum()
            self.output.setPlainText(text)
            bar.setValue(bar.maximum() if at_end else place)


def _in_layout_order(part: QWidget | QLayout | None) -> list[QWidget]:
    """The widgets that Tab stops at."""
    inner: list[QWidget | QLayout | None]
    if isinstance(part, QLayout):
        items = filter(None, map(part.itemAt, range(part.count())))
        inner = [item.widget() or item.layout() for item in items]
    elif part is None or not (part.isVisible() and part.isEnabled()):
        return []
    elif isinstance(part, QTabWidget):
        inner = [part.tabBar(), part.currentWidget()]
    elif isinstance(part, QScrollArea):
        return [part, *_in_layout_order(part.widget())]
    elif part.focusPolicy() & Qt.FocusPolicy.TabFocus:
        return [part]
    else:
        inner = [part.layout()]
    return [widget for each in inner for widget in _in_layout_order(each)]
