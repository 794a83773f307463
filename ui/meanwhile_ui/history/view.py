from PySide6.QtWidgets import QFrame, QLineEdit, QSplitter, QStackedWidget, QWidget

from meanwhile_ui.history.backend import Summary
from meanwhile_ui.history.listing import ConversationList, date_of, title_of
from meanwhile_ui.history.notice import Notice
from meanwhile_ui.history.reader import Reader
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Scroller
from meanwhile_ui.widgets.text import Label

EXPORT_KEYS = "Ctrl+S"

_EMPTY_STATES = {
    "none": ("history", "No conversations yet", "They are kept here, on this computer only."),
    "no match": ("search", "Nothing found", "No conversation has all of those words. Try fewer."),
    "failed": ("warning", "Cannot show this", "The message above says what to do."),
}


class HistoryView(QFrame):
    """The browser's widgets, and where each goes."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("history")
        self.reader: Reader | None = None
        self.notice = Notice()
        self.search = QLineEdit(placeholderText="Search words, tools, results", maxLength=500)
        self.search.setObjectName("entry")
        self.search.setAccessibleName("Search conversations")
        self.list = ConversationList()
        self.more_button = Button("Show older conversations", "unfold", style="small")
        self.delete_all_button = Button("Delete all…", "trash")
        self.export_button = Button("Export…", "export", keys=EXPORT_KEYS)
        self.delete_button = Button("Delete…", "trash")
        self.title = Label(style="title")
        self._date = Label(style="small", tone="quiet")
        self._heading = QFrame()
        self._pages = QStackedWidget()
        self._pages.addWidget(QWidget())
        self._empty_pages = {key: self._add_empty(*words) for key, words in _EMPTY_STATES.items()}
        self._lay_out()
        self._heading.hide()
        self.more_button.hide()

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def show_heading(self, summary: Summary) -> None:
        """The last conversation goes now, lest it be taken for this one."""
        self.title.set_text(title_of(summary))
        self._date.set_text(date_of(summary))
        self.delete_button.setEnabled(not summary.is_live)
        self._heading.show()
        self._drop_reader()
        self._pages.setCurrentIndex(0)

    def show_reader(self, reader: Reader) -> None:
        self.reader = reader
        self._pages.setCurrentIndex(self._pages.addWidget(reader))

    def show_empty(self, why: str) -> None:
        self._heading.setVisible(self.list.chosen is not None)
        self._drop_reader()
        self._pages.setCurrentWidget(self._empty_pages[why])

    def _drop_reader(self) -> None:
        if self.reader:
            self._pages.removeWidget(self.reader)
            self.reader.deleteLater()
            self.reader = None

    def _add_empty(self, icon: str, title: str, advice: str) -> QWidget:
        page = Scroller(title, margins=(0, 0, 0, 0))
        page.add_empty_state(icon, title, advice)
        self._pages.addWidget(page)
        return page

    def _lay_out(self) -> None:
        shelf = QFrame()
        shelf.setObjectName("side")
        shelf.setMinimumWidth(220)
        parts = (self.search, self.list, self.more_button, self.delete_all_button)
        shelf.setLayout(column(*parts, grow=self.list, margins=(12, 12, 12, 12)))
        words = column(self.title, self._date, gap=0)
        self._heading.setObjectName("heading")
        self._heading.setLayout(
            row(words, self.export_button, self.delete_button, grow=words, margins=(16, 10, 12, 10))
        )
        desk = QWidget()
        desk.setLayout(column(self._heading, self._pages, grow=self._pages, gap=0))
        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(shelf)
        splitter.addWidget(desk)
        splitter.setSizes([2700, 7300])
        self.setLayout(column(self.notice, splitter, grow=splitter, gap=0))
