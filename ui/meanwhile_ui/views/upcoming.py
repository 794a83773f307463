"""The Upcoming section: timers that count down, reminders, routines and watchers."""

import math
import time
from datetime import date, datetime

from PySide6.QtCore import QLocale, QTime
from PySide6.QtWidgets import QFrame, QWidget

from meanwhile.core.controls import Controls
from meanwhile.core.events import Upcoming
from meanwhile_ui.models.formats import counted
from meanwhile_ui.models.marks import Mark
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import FittedScroller, Rows
from meanwhile_ui.widgets.poller import Poller
from meanwhile_ui.widgets.text import Label, show_text

MOST_ROWS = 50
_COUNTS_DOWN_BELOW = 6 * 3600
_TICK_MS = 250
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


class UpcomingRow(QWidget):
    """One scheduled call or watcher."""

    def __init__(self, item: Upcoming, controls: Controls) -> None:
        super().__init__()
        self.item = item
        self._icon, self._label = Icon(), Label()
        self._detail = Label(style="small", tone="quiet")
        self._left = Label(style="strong", tone="accent")
        self.cancel_button = Button("Cancel", "close", style="small")
        self.cancel_button.clicked.connect(lambda: controls.cancel(item.id))
        words = column(self._label, self._detail, gap=0)
        self.setLayout(row(self._icon, words, self._left, self.cancel_button, grow=words, gap=10))

    def display(self, item: Upcoming) -> None:
        self.item = item
        self._label.set_text(item.label)
        self.cancel_button.setAccessibleDescription(item.label)
        self.tick()

    def tick(self) -> None:
        item = self.item
        left = math.inf if item.due is None else item.due - time.time()
        is_near = left < _COUNTS_DOWN_BELOW
        if item.paused_with is not None:
            mark = Mark(f"Paused with {_countdown(item.paused_with)} left", "pause", "quiet")
        elif item.error:
            mark = Mark(f"Failing: {item.error}", "warning", "warning")
        elif item.every:
            mark = Mark(_every(item.every), "eye", "quiet")
        else:
            mark = Mark(_moment(item.due or 0), "clock" if is_near else "bell", "quiet")
        self._icon.display(mark._replace(tone="accent") if is_near else mark)
        show_text(self._detail, mark.words, mark.tone)
        show_text(self._left, _countdown(left) if is_near else "")
        self._left.setMinimumWidth(self._left.sizeHint().width())


class UpcomingSection(QFrame):
    """It takes no room while nothing is scheduled."""

    def __init__(self, session: SessionModel, controls: Controls) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._session, self._controls = session, controls
        self._drawn: tuple[Upcoming, ...] = ()
        self._rows: Rows[UpcomingRow] = Rows()
        self._title = Label(style="small", tone="quiet")
        rows = FittedScroller("Upcoming", self._rows, margins=(13, 0, 12, 10))
        self.setLayout(column(row(self._title, margins=(14, 8, 12, 0)), rows, gap=6))
        self._clock = Poller(self, _TICK_MS, self._tick)
        self._clock.set_wanted(True)
        self.hide()

    def rows(self) -> list[UpcomingRow]:
        return self._rows.rows()

    def refresh(self) -> None:
        if (items := self._session.upcoming) == self._drawn:
            return
        self._drawn = items
        # Nothing else lists the watchers, so far-off reminders give way to them.
        kept = sorted(items, key=lambda item: item.every is None)[:MOST_ROWS]
        shown = {item.id: item for item in items if item in kept}
        for widget, item in self._rows.match(shown, lambda item: UpcomingRow(item, self._controls)):
            widget.display(item)
        self._title.set_text(f"Upcoming · {len(items):,}")
        self.setVisible(bool(items))

    def _tick(self) -> None:
        for each in self.rows():
            each.tick()


def _countdown(seconds: float) -> str:
    minutes, rest = divmod(max(0, math.ceil(seconds)), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _every(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds % length == 0:
            return f"Every {counted(int(seconds // length), unit).removeprefix('1 ')}"
    return "Every second" if seconds == 1 else f"Every {seconds:g} seconds"


def _moment(due: float) -> str:
    moment, today = datetime.fromtimestamp(due), date.today()
    year = "" if moment.year == today.year else f" {moment.year}"
    near = {0: "Today", 1: "Tomorrow"}.get((moment.date() - today).days)
    day = near or f"{moment:%a} {moment.day} {moment:%b}{year}"
    pattern = QLocale().timeFormat(QLocale.FormatType.ShortFormat).replace(":ss", "")
    return f"{day}, {QLocale().toString(QTime(moment.hour, moment.minute), pattern)}"
