from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from meanwhile.core.controls import Controls
from meanwhile_ui.models.calls import CallLog, CallRecord
from meanwhile_ui.views.card import CallCard
from meanwhile_ui.views.job import JobCard
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.lists import Rows, Scroller, chain_focus
from meanwhile_ui.widgets.poller import Poller

PAGE = 30
"""Only this many calls have widgets until the user asks for more."""
_RUNNING_OPEN = 5
_TICK_MS = 500


class CallPanel(Scroller):
    """The side panel: a card for each call."""

    def __init__(self, calls: CallLog, controls: Controls) -> None:
        cards: Rows[CallCard] = Rows()
        more = Button("Show earlier calls", "unfold", style="small")
        super().__init__("Tool calls", cards, more, margins=(11, 12, 12, 12))
        self._calls, self._controls, self._cards = calls, controls, cards
        self._limit = PAGE
        self._focus_order: list[QWidget] = []
        self._queue: list[str] = []
        self._next_frame = QTimer(self, singleShot=True, interval=15)
        self._next_frame.timeout.connect(self.refresh)
        self.more_button = more
        more.clicked.connect(self._show_more)
        self._empty = self.add_empty_state(
            "timeline",
            "No tools have run yet",
            "When you ask for something that takes a tool, each step appears here. "
            "You can keep talking while it works.",
        )
        self._clock = Poller(self, _TICK_MS, self._tick)

    def cards(self) -> list[CallCard]:
        """The cards from top to bottom, up to date with every event so far."""
        self._draw(all_at_once=True)
        return self._cards.rows()

    def refresh(self) -> None:
        if not self._next_frame.isActive():
            self._draw(all_at_once=False)

    def _draw(self, *, all_at_once: bool) -> None:
        """A frame is one card: the one that has waited longest."""
        calls = {call.call_id: call for call in self._calls.top(self._limit)}
        cards = {card.call.call_id: card for card in self._cards.rows()}
        is_open = {
            key: call is self._calls.last_ended or (not call.has_ended and index < _RUNNING_OPEN)
            for index, (key, call) in enumerate(calls.items())
        }
        stale = [key for key in calls if key not in cards or cards[key].is_stale(is_open[key])]
        self._queue = [key for key in dict.fromkeys(self._queue + stale) if key in stale]
        with self._laid_out_once():
            for key in self._queue[: None if all_at_once else 1]:
                cards[key] = cards.get(key) or self._make_card(calls[key])
                cards[key].display(is_open[key])
                self._queue.remove(key)
            self._cards.match({key: cards[key] for key in calls if key in cards}, lambda card: card)
        if self._queue:
            self._next_frame.start()
        else:
            self._next_frame.stop()
        self._chain_focus()
        self._empty.setVisible(not calls)
        self.more_button.setVisible(len(self._calls) > self._limit)
        self._clock.set_wanted(self._calls.running_count > 0)

    @contextmanager
    def _laid_out_once(self) -> Iterator[None]:
        """Showing any widget would otherwise lay out every card, there and then."""
        layouts = list(filter(None, (self._cards.layout(), self._column)))
        for layout in layouts:
            layout.setEnabled(False)
        try:
            yield
        finally:
            for layout in layouts:
                layout.setEnabled(True)
                layout.activate()

    def _make_card(self, call: CallRecord) -> CallCard:
        card = (JobCard if call.is_job else CallCard)(call, self._controls)
        card.setParent(self._cards)  # so that it is styled once, and drawn before it shows
        card.reshaped.connect(self._chain_focus)
        return card

    def _chain_focus(self) -> None:
        order = [widget for card in self._cards.rows() for widget in card.focus_order()]
        if order != self._focus_order:
            self._focus_order = order
            chain_focus([self, *order, self.more_button])

    def _tick(self) -> None:
        for card in self._cards.rows():
            card.tick()

    def _show_more(self) -> None:
        self._limit += PAGE
        self.refresh()
