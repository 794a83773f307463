import math
import time
from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QHideEvent
from PySide6.QtWidgets import QApplication, QFrame, QLayout

from meanwhile.core.controls import Controls
from meanwhile.core.events import Event
from meanwhile_ui import theme
from meanwhile_ui.models.formats import counted
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.overlay.click_guard import ClickGuard
from meanwhile_ui.overlay.exchange import Exchange
from meanwhile_ui.overlay.floating import FloatingWindow, can_float
from meanwhile_ui.overlay.parts import CallLine, Question, make_inert
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Rows, Scroller
from meanwhile_ui.widgets.meter import LevelMeter
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

_CALLS_SHOWN = 3
_WIDTH_IN_LINES = 27
_LONGEST_WORDS = 160
_LONGEST_REPLY = 320
_REDRAW_MS = 40
_LAYOUT_PASSES = 10
_FOCUS_GAP_MS = 200
"""Between two of Meanwhile's own windows, none has the focus for a moment."""


class Overlay(FloatingWindow):
    """Shows the exchange that is going on while another program is in front."""

    window_wanted = Signal()

    def __init__(
        self,
        session: SessionModel,
        controls: Controls,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        super().__init__()
        self._session, self._controls, self._clock = session, controls, clock
        self._exchange = Exchange(session)
        self._is_allowed = self._is_settling = False
        self._redraw = QTimer(self, singleShot=True)
        self._expiry = QTimer(self, singleShot=True)
        self._guard = ClickGuard(self)

        self._words = Paragraph(tone="quiet")
        self._words.setAccessibleName("You said")
        self._reply = Paragraph()
        self._reply.setAccessibleName("Meanwhile said")
        self._problem = Paragraph(style="small", tone="warning", limit=_LONGEST_REPLY)
        self._calls: Rows[CallLine] = Rows(gap=6)
        self._more = Label(style="small", tone="quiet")
        self._questions: Rows[Question] = Rows()
        self._orb = Icon(size=16, padding=8)
        self._orb.setObjectName("orb")
        self._state = Label(style="strong")
        self._hint = Label(style="small", tone="quiet")
        self._meter = LevelMeter(controls)
        self.stop_button = Button("Stop speaking", "stop", icon_only=True)
        self.open_button = Button("Open the window", "computer", icon_only=True)
        self.hide_button = Button("Hide", "close", icon_only=True)

        self.setWindowTitle("Meanwhile overlay")
        self._lay_out()
        self._connect()

    def allow(self, allowed: bool) -> None:
        self._is_allowed = allowed and can_float()
        self.refresh()

    def apply(self, event: Event) -> None:
        """Call this after the session has taken the event."""
        question_id = self._exchange.question_id
        self._exchange.apply(event, self._clock())
        if self.isVisible() and question_id != self._exchange.question_id:
            self.refresh()  # the buttons of a question that is over must not take one more click
        else:
            self._redraw_soon()

    def refresh(self) -> None:
        """Appear, go or redraw, now."""
        self._redraw.stop()
        if not (self._is_wanted() or (self.is_held and self._is_allowed)):
            self.hide()
            return
        if (sheet := theme.style_sheet()) != self.styleSheet():
            self.setStyleSheet(sheet)
        self._draw_status()
        self._draw_exchange()
        if self.isHidden():
            self._fit()
            self.show()
        for _ in range(2):  # a new size may change what the rows need
            self._settle()
            self._fit()
        self._guard.look()
        if (left := self._exchange.wanted_until - self._clock()) < math.inf:
            self._expiry.start(max(math.ceil(left * 1000), _REDRAW_MS))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and not self._is_settling:
            self._redraw_soon()
        return False

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._expiry.stop()
        self._guard.forget()

    def _is_wanted(self) -> bool:
        front = QApplication.activeWindow()
        is_behind = front is None or front is self or front.isHidden() or front.isMinimized()
        return self._is_allowed and is_behind and self._clock() < self._exchange.wanted_until

    def _redraw_soon(self) -> None:
        if (self.isVisible() or self._is_wanted()) and not self._redraw.isActive():
            self._redraw.start(_REDRAW_MS)

    def _lay_out(self) -> None:
        parts = (self._words, self._reply, self._problem, self._calls, self._more, self._questions)
        self._body = Scroller("Exchange", *parts, margins=(13, 12, 14, 12))
        self._body.setMinimumHeight(1)
        # It is the lowest row, so that its buttons stay in place as the overlay grows.
        self._bar = QFrame()
        buttons = row(self.stop_button, self.open_button, self.hide_button, gap=2)
        words = column(self._state, self._hint, gap=0)
        status = (self._orb, words, self._meter, buttons)
        self._bar.setLayout(row(*status, grow=words, gap=10, margins=(8, 7, 8, 7)))
        self._card = QFrame()
        self._card.setObjectName("overlay")
        self._card.setLayout(column(self._body, self._bar, grow=self._body, gap=0))
        layout = column(self._card)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        make_inert(self)

    def _connect(self) -> None:
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.focusWindowChanged.connect(self._follow_focus)
        application.screenRemoved.connect(self._follow_focus)
        self._redraw.timeout.connect(self.refresh)
        self._expiry.timeout.connect(self.refresh)
        self._body.content.installEventFilter(self)
        self.dragged.connect(self.refresh)
        self.stop_button.clicked.connect(lambda: self._controls.stop())
        self.open_button.clicked.connect(self.window_wanted)
        self.hide_button.clicked.connect(self._dismiss)

    def _follow_focus(self) -> None:
        self._redraw.start(_FOCUS_GAP_MS)

    def _dismiss(self) -> None:
        self._exchange.dismiss()
        self.refresh()

    def _draw_status(self) -> None:
        session = self._session
        mark, hint = session.status
        self._orb.display(mark)
        self._state.set_text(mark.words)
        # The other hints speak of the window's keys and its box for typing.
        is_sending = session.connection is not None and session.connection.sending_audio
        show_text(self._hint, hint if session.is_waiting or is_sending else "")
        self._meter.set_live(session.microphone_is_open and not is_sending)  # leave the host room
        self.stop_button.setVisible(session.state == "speaking")

    def _draw_exchange(self) -> None:
        exchange, log = self._exchange, self._session.calls
        asking, ended = exchange.asking, exchange.ended
        reply = exchange.reply or (ended.outcome if ended and self._session.is_quiet else "")
        show_text(self._words, _last(exchange.words, _LONGEST_WORDS))
        show_text(self._reply, _first(reply, _LONGEST_REPLY))
        show_text(self._problem, exchange.problem)
        running = [call for call in log.top(log.running_count) if call is not asking]
        most = 1 if asking else _CALLS_SHOWN
        calls = {call.call_id: call for call in (*running[:most], ended) if call}
        for line, call in self._calls.match(calls, CallLine):
            line.display(call)
        self._calls.setVisible(bool(calls))
        more = len(running) - most
        show_text(self._more, f"and {counted(more, 'other')}" if more > 0 else "")
        asked = {exchange.question_id: asking} if asking else {}
        self._questions.match(asked, lambda call: Question(call, self._controls))
        self._questions.setVisible(bool(asked))
        texts = (exchange.words, reply, exchange.problem)
        self._body.setVisible(any(map(str.strip, texts)) or bool(calls or asked))

    def _settle(self) -> None:
        """Qt lays out one level of nesting at a time. To resize for each would flicker."""
        self._is_settling = True
        for _ in range(_LAYOUT_PASSES):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._is_settling = False

    def _fit(self) -> None:
        self.ensurePolished()
        width, border = _WIDTH_IN_LINES * self.fontMetrics().height(), 2 * self._card.frameWidth()
        height = self._bar.sizeHint().height() + border
        if not self._body.isHidden():
            content, edge = self._body.content, self._body.contentsMargins()
            wrapped = content.heightForWidth(width - border - edge.left() - edge.right())
            height += max(wrapped, content.minimumSizeHint().height()) + edge.top() + edge.bottom()
        self.place(QSize(width, height))
        policy = Qt.ScrollBarPolicy
        self._body.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if self.height() < height else policy.ScrollBarAlwaysOff
        )


def _first(text: str, count: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= count else f"{text[:count].rsplit(' ', 1)[0]}…"


def _last(text: str, count: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= count else f"…{text[-count:].split(' ', 1)[-1]}"
