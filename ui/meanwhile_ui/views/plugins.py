"""The loaded plugins and their tools."""

from pathlib import Path

from PySide6.QtWidgets import QFrame

from meanwhile.events import PluginUpdated
from meanwhile_ui.models.formats import counted
from meanwhile_ui.models.marks import Mark
from meanwhile_ui.widgets.icons import Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Rows, Scroller
from meanwhile_ui.widgets.text import Label, Paragraph, show_text


class PluginCard(QFrame):
    def __init__(self, plugin: PluginUpdated) -> None:
        super().__init__()
        self._plugin: PluginUpdated | None = None
        self.setObjectName("card")
        self.setAccessibleName(f"Plugin {plugin.plugin}")
        self._icon = Icon()
        self._status = Label(style="small")
        self._tools = Paragraph(tone="quiet")
        self._error = Paragraph(style="small", tone="bad")
        name = Label(plugin.plugin, style="strong")
        heading = row(self._icon, name, self._status, grow=name)
        self.setLayout(column(heading, self._tools, self._error, gap=5, margins=(12, 10, 12, 10)))

    def display(self, plugin: PluginUpdated) -> None:
        if plugin == self._plugin:
            return
        self._plugin = plugin
        if plugin.status == "failed":
            mark = Mark("Last good version" if plugin.tools else "Failed", "error", "bad")
        else:
            mark = Mark(counted(len(plugin.tools), "tool"), "plug", "quiet")
        self._icon.display(mark)
        show_text(self._status, mark.words, mark.tone)
        show_text(self._tools, ", ".join(plugin.tools))
        show_text(self._error, plugin.error or "")


class PluginList(Scroller):
    def __init__(self, plugins: dict[str, PluginUpdated], folder: Path) -> None:
        cards: Rows[PluginCard] = Rows()
        advice = f"Drop a Python file into this folder, and its tools work at once:\n{folder}"
        hint = Paragraph(advice, style="small", tone="quiet")
        super().__init__("Plugins", hint, cards, margins=(11, 12, 12, 12))
        self._plugins, self._cards = plugins, cards

    def refresh(self) -> None:
        for card, plugin in self._cards.match(dict(sorted(self._plugins.items())), PluginCard):
            card.display(plugin)
