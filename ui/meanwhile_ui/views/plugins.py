"""The Plugins page: every plugin, MCP server and agent, and the ways to add one."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QWidget
from shiboken6 import isValid

from meanwhile.core.controls import Controls
from meanwhile.core.events import PluginUpdated
from meanwhile_ui.plugins.adding import DropCatcher, InstallQuestion, NewPluginQuestion
from meanwhile_ui.plugins.backend import PluginsBackend
from meanwhile_ui.plugins.details import PluginWindow
from meanwhile_ui.plugins.parts import Note, mark_of, title_of
from meanwhile_ui.widgets.fields import text_field
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row, set_tone
from meanwhile_ui.widgets.lists import Rows, Scroller, chain_focus
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

_PLACE = re.compile(r'^(.*?, (?=line \d)|The (?:server|agent) ".*? failed\. )')
_GROUPS = {
    "waiting": "Waiting for you",
    "failed": "Not working",
    "plugin": "Your plugins",
    "server": "MCP servers",
    "agent": "Coding agents",
    "builtin": "Built in",
}


class PluginCard(QFrame):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self._drawn: tuple[object, ...] = ()
        self._icon = Icon()
        self._status = Label(style="small")
        self._summary = Label(style="small", tone="quiet")
        self.details_button = Button("Details", "next", icon_only=True)
        self.details_button.setAccessibleDescription(name)
        self.setObjectName("card")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        title = Label(title_of(name), style="strong")
        heading = row(title, self._status, grow=title)
        words = column(heading, self._summary, gap=2)
        parts = (self._icon, words, self.details_button)
        self.setLayout(row(*parts, grow=words, gap=10, margins=(12, 8, 6, 8)))

    def display(self, plugin: PluginUpdated, backend: PluginsBackend | None) -> None:
        if self._drawn == (plugin, backend):
            return
        self._drawn, mark = (plugin, backend), mark_of(plugin)
        details = backend.details(self.name) if backend and plugin.status == "loaded" else None
        sentences = (each for tool in (details.tools if details else ()) for each in tool.examples)
        example = min(sentences, key=lambda each: "…" in each, default="")
        self._icon.display(mark)
        set_tone(self, "warning" if plugin.status == "waiting" else "plain")
        self.setAccessibleName(f"Plugin {self.name}: {mark.words}")
        show_text(self._status, mark.words, mark.tone)
        self._status.setMinimumWidth(self._status.sizeHint().width())
        # The cause is what matters in one line. The plugin's window has the rest.
        cause = _PLACE.sub("", plugin.error or "")
        summary = cause or plugin.message or (example and f"“{example}”") or ", ".join(plugin.tools)
        show_text(self._summary, summary, "bad" if cause else "quiet")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.rect().contains(
            event.position().toPoint()
        ):
            self.details_button.click()


class PluginList(QWidget):
    """It lists what the events tell. Anything more needs `attach`."""

    wants_showing = Signal()
    tool_tried = Signal()

    def __init__(self, plugins: dict[str, PluginUpdated], folder: Path) -> None:
        super().__init__()
        self.backend: PluginsBackend | None = None
        self.opened: PluginWindow | None = None
        self._plugins = plugins
        self._drawn: tuple[object, ...] = ()
        self._rows: Rows[QWidget] = Rows(gap=6)
        self.search = text_field("Find a plugin or tool", placeholder="Find")
        self.new_button = Button("New plugin", "plus")
        self.install_button = Button("Install a file", "download", icon_only=True)
        self.note = Note()
        self._no_match = Label("Nothing matches.", tone="quiet")
        advice = f"Drop a Python or JSON file on this window, or put it in\n{folder}"
        hint = Paragraph(advice, style="small", tone="quiet")
        self.list = Scroller("Plugins", self._no_match, self._rows, hint, margins=(11, 0, 12, 12))

        self._buttons = (self.new_button, self.install_button)
        bar = row(self.search, *self._buttons, grow=self.search, gap=6)
        top = column(bar, self.note, margins=(12, 10, 12, 6))
        self.setLayout(column(top, self.list, grow=self.list, gap=0))
        for button in self._buttons:
            button.setEnabled(False)
        self.search.textChanged.connect(self.refresh)
        self.new_button.clicked.connect(self.ask_for_name)
        self.install_button.clicked.connect(self._choose_files)

    @property
    def title(self) -> str:
        if waiting := sum(plugin.status == "waiting" for plugin in self._plugins.values()):
            return f"Plugins · {waiting} to review"
        return f"Plugins · {len(self._plugins)}" if self._plugins else "Plugins"

    def attach(self, backend: PluginsBackend, controls: Controls) -> None:
        self.backend, self._controls = backend, controls
        DropCatcher(self.window()).dropped.connect(self.offer_to_install)
        for button in self._buttons:
            button.setEnabled(True)
        self.refresh()

    def cards(self) -> list[PluginCard]:
        """Those that the search leaves, from top to bottom."""
        cards = (each for each in self._rows.rows() if isinstance(each, PluginCard))
        return [card for card in cards if not card.isHidden()]

    def refresh(self) -> None:
        state = (self.backend, self.search.text(), *self._plugins.values())
        if state != self._drawn:
            self._drawn = state
            self._draw()
        if self.opened and isValid(self.opened):
            if plugin := self._plugins.get(self.opened.name):
                self.opened.display(plugin)
            else:
                self.opened.close()

    def open(self, name: str) -> None:
        if self.backend is None or name not in self._plugins:
            return
        if self.opened and isValid(self.opened) and self.opened.name != name:
            self.opened.close()
        if not (self.opened and isValid(self.opened) and self.opened.isVisible()):
            self.opened = PluginWindow(self.window(), self._plugins[name], self.backend, self._run)
            self.opened.show()
        self.opened.raise_()
        self.opened.activateWindow()

    def ask_for_name(self) -> None:
        if backend := self.backend:
            question = NewPluginQuestion(self.window(), backend)
            question.created.connect(lambda path: self.note.follow(backend.open(path)))
            question.show()

    def offer_to_install(self, paths: list[Path]) -> None:
        if self.backend:
            question = InstallQuestion(self.window(), self.backend, paths)
            question.installed.connect(self.search.clear)
            question.installed.connect(self.wants_showing)
            question.show()
            question.activateWindow()

    def _choose_files(self) -> None:
        dialog = QFileDialog(
            self, "Install a plugin", "", "Plugins, servers and agents (*.py *.json *.jsonc)"
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: self.offer_to_install(list(map(Path, names))))
        dialog.open()

    def _run(self, tool: str, arguments: dict[str, Any]) -> None:
        self._controls.call(tool, arguments)
        self.tool_tried.emit()

    def _group_of(self, plugin: PluginUpdated) -> str:
        if plugin.status in ("waiting", "failed"):
            return plugin.status
        return self.backend.kind(plugin.plugin) if self.backend else "plugin"

    def _draw(self) -> None:
        groups: dict[str, list[PluginUpdated]] = {group: [] for group in _GROUPS}
        for plugin in sorted(self._plugins.values(), key=lambda each: each.plugin.casefold()):
            groups[self._group_of(plugin)].append(plugin)
        items: dict[str, str | PluginUpdated] = {}
        for group, plugins in groups.items():
            items[f"group {group}"] = group
            items |= {f"plugin {plugin.plugin}": plugin for plugin in plugins}
        before = self._rows.rows()
        for widget, item in self._rows.match(items, self._make_row):
            if isinstance(item, str):
                widget.setVisible(any(map(self._matches, groups[item])))
            elif isinstance(widget, PluginCard):
                widget.display(item, self.backend)
                widget.setVisible(self._matches(item))
        self._no_match.setVisible(bool(self._plugins) and not self.cards())
        if (rows := self._rows.rows()) != before:
            buttons = (each.details_button for each in rows if isinstance(each, PluginCard))
            chain_focus([self.search, *self._buttons, self.list, *buttons])

    def _matches(self, plugin: PluginUpdated) -> bool:
        text = " ".join([plugin.plugin, *plugin.tools]).casefold()
        return all(word in text for word in self.search.text().casefold().split())

    def _make_row(self, item: str | PluginUpdated) -> QWidget:
        if isinstance(item, str):
            heading = Label(_GROUPS[item], style="small", tone="quiet")
            heading.setFixedHeight(heading.fontMetrics().height() + 6)
            heading.setAlignment(Qt.AlignmentFlag.AlignBottom)
            return heading
        card = PluginCard(item.plugin)
        card.details_button.clicked.connect(lambda: self.open(card.name))
        return card
