"""Problems, each in a banner above the conversation."""

from PySide6.QtCore import QEvent, QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from meanwhile_ui.models.problems import ENGINE, MENDED_IN_SETTINGS, Problems
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import at_top, column, row
from meanwhile_ui.widgets.lists import Rows, Scroller, chain_focus
from meanwhile_ui.widgets.text import Paragraph, shown_text

_MOST_SHOWN = 20


class Banner(QFrame):
    def __init__(self, source: str, *, offers_settings: bool) -> None:
        super().__init__()
        self.source = source
        self.setAccessibleName(f"Problem with {source}")
        self.message = Paragraph()
        self.retry_button = Button("Try again", "replay", style="small")
        self.settings_button = Button("Settings", "settings", style="small")
        self.dismiss_button = Button("Dismiss", "close", icon_only=True)
        self.buttons = (self.retry_button, self.settings_button, self.dismiss_button)
        remedies = column(self.retry_button, self.settings_button, gap=4, margins=(0, 1, 0, 1))
        remedies.addStretch()
        words = column(self.message, margins=(0, 5, 0, 5))
        parts = (
            at_top(Icon("warning", tone="warning"), inset=5),
            words,
            remedies,
            at_top(self.dismiss_button),
        )
        self.setLayout(row(*parts, grow=words, margins=(12, 5, 6, 5)))
        self.retry_button.setVisible(source == ENGINE)
        self.settings_button.setVisible(offers_settings and source in MENDED_IN_SETTINGS)

    def shown_text(self) -> str:
        return shown_text(self)


class Banners(Scroller):
    """As tall as its banners, up to its maximum height, and then it scrolls."""

    dismissed = Signal(str)
    retry_requested = Signal()
    settings_requested = Signal()

    def __init__(self, problems: Problems, *, offers_settings: bool = False) -> None:
        rows: Rows[Banner] = Rows(gap=6)
        super().__init__("Problems", rows, margins=(11, 8, 12, 8))
        self._problems, self._rows, self._offers_settings = problems, rows, offers_settings
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def banners(self) -> list[Banner]:
        """The banners from top to bottom, up to date with every event so far."""
        self.refresh()
        return self._rows.rows()

    def refresh(self) -> None:
        before = self._rows.rows()
        messages = self._problems.showing()
        sources = {source: source for source in list(messages)[:_MOST_SHOWN]}
        for banner, source in self._rows.match(sources, self._make_banner):
            banner.message.set_text(messages[source])
        if (banners := self._rows.rows()) != before:
            buttons = (button for banner in banners for button in banner.buttons)
            chain_focus([self, *buttons])
        self.setVisible(bool(messages))

    def sizeHint(self) -> QSize:
        inner = self.contentsRect()
        border = self.height() - inner.height()
        return QSize(0, self.content.heightForWidth(inner.width()) + border)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()

    def _make_banner(self, source: str) -> Banner:
        banner = Banner(source, offers_settings=self._offers_settings)
        banner.dismiss_button.clicked.connect(lambda: self.dismissed.emit(source))
        banner.retry_button.clicked.connect(self.retry_requested)
        banner.settings_button.clicked.connect(self.settings_requested)
        return banner
