from PySide6.QtCore import QDateTime, QLocale, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QSizePolicy

from meanwhile.core.events import Notification
from meanwhile_ui.models.problems import ENGINE, MENDED_IN_SETTINGS
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import at_top, column, row
from meanwhile_ui.widgets.lists import FittedScroller, Rows, chain_focus
from meanwhile_ui.widgets.text import Paragraph

_MOST_SHOWN = 20
_STACKED_BELOW = 640


class Banner(QFrame):
    def __init__(self, source: str, icon: Icon) -> None:
        super().__init__()
        self.source = source
        self.message = Paragraph()
        self.retry_button = Button("Try again", "replay", style="small")
        self.settings_button = Button("Settings", "settings", style="small")
        self.dismiss_button = Button("Dismiss", "close", icon_only=True)
        self.buttons = (self.retry_button, self.settings_button, self.dismiss_button)
        self._remedies = column(self.retry_button, self.settings_button, gap=4)
        remedies = column(self._remedies, margins=(0, 1, 0, 1))
        remedies.addStretch()
        words = column(self.message, margins=(0, 5, 0, 5))
        parts = (
            at_top(icon, inset=5),
            words,
            remedies,
            at_top(self.dismiss_button),
        )
        self.setLayout(row(*parts, grow=words, margins=(12, 5, 6, 5)))
        self.retry_button.setVisible(source == ENGINE)
        self.settings_button.setVisible(source in MENDED_IN_SETTINGS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        ways, is_narrow = QBoxLayout.Direction, self.width() < _STACKED_BELOW
        self._remedies.setDirection(ways.TopToBottom if is_narrow else ways.LeftToRight)


class Banners(FittedScroller):
    """Notifications and problems, each in a banner above the conversation."""

    retry_requested = Signal()
    settings_requested = Signal(str)
    """With the source of the problem."""

    def __init__(self, session: SessionModel) -> None:
        rows: Rows[Banner] = Rows(gap=6)
        super().__init__("Notifications and problems", rows, margins=(11, 8, 12, 8))
        self._problems, self._notices, self._rows = session.problems, session.notices, rows
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def banners(self) -> list[Banner]:
        """The banners from top to bottom, up to date with every event so far."""
        self.refresh()
        return self._rows.rows()

    def refresh(self) -> None:
        before = self._rows.rows()
        problems = self._problems.showing()
        # Nothing works without the engine, so no notification may push its problem out of sight.
        messages = {ENGINE: problems[ENGINE]} if ENGINE in problems else {}
        messages |= {key: _words(notice) for key, notice in reversed(self._notices.items())}
        messages |= problems
        sources = {source: source for source in list(messages)[:_MOST_SHOWN]}
        for banner, source in self._rows.match(sources, self._make_banner):
            banner.message.set_text(messages[source])
        if (banners := self._rows.rows()) != before:
            buttons = (button for banner in banners for button in banner.buttons)
            chain_focus([self, *buttons])
        self.setVisible(bool(messages))

    def _make_banner(self, source: str) -> Banner:
        if source in self._notices:
            banner = Banner(source, Icon("bell", tone="accent"))
            banner.setObjectName("notice")
            banner.setAccessibleName("Notification")
        else:
            banner = Banner(source, Icon("warning", tone="warning"))
            banner.setAccessibleName(f"Problem with {source}")
        banner.dismiss_button.clicked.connect(lambda: self._dismiss(source))
        banner.retry_button.clicked.connect(self.retry_requested)
        banner.settings_button.clicked.connect(lambda: self.settings_requested.emit(source))
        return banner

    def _dismiss(self, source: str) -> None:
        if not self._notices.pop(source, None):
            self._problems.dismiss(source)
        self.refresh()


def _words(notice: Notification) -> str:
    moment = QDateTime.fromSecsSinceEpoch(int(notice.at)).time()
    time = QLocale().toString(moment, QLocale.FormatType.ShortFormat)
    return " · ".join(filter(None, (time, notice.title, notice.text)))
