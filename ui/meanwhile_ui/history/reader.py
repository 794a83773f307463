import asyncio
from collections.abc import Callable, Sequence
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSplitter, QWidget

from meanwhile.core.controls import Controls
from meanwhile.core.events import Event
from meanwhile_ui.models.calls import CallLog
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.views.card import CallCard
from meanwhile_ui.views.conversation import ConversationView
from meanwhile_ui.views.job import Steering
from meanwhile_ui.views.panel import CallPanel
from meanwhile_ui.widgets.layout import column

_EVENTS_PER_TURN = 500


async def replay(events: Sequence[Event]) -> SessionModel:
    session = SessionModel()
    for number, event in enumerate(events, 1):
        session.apply(event)
        if number % _EVENTS_PER_TURN == 0:
            await asyncio.sleep(0)  # the assistant goes on talking meanwhile
    return session


class _NoControls:
    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments: None


class ReadOnlyPanel(CallPanel):
    """Its cards can be unfolded and copied, and no more."""

    def __init__(self, calls: CallLog) -> None:
        super().__init__(calls, cast(Controls, _NoControls()))
        # A card shows its buttons as it sees fit, but cannot show one whose parent is hidden.
        self._drawer = QWidget(self)
        self._drawer.hide()

    def refresh(self) -> None:
        super().refresh()
        self._put_away_actions()

    def _put_away_actions(self) -> None:
        actions: list[QWidget] = [*self.findChildren(Steering)]
        for card in self.findChildren(CallCard):
            card.reshaped.connect(self._put_away_actions, Qt.ConnectionType.UniqueConnection)
            actions += [card.cancel_button, card.undo_button, card.replay_button]
            if card.question:
                card.question.setEnabled(False)
            if card.approval:
                actions += [card.approval.deny_button, card.approval.approve_button]
        for widget in actions:
            widget.setParent(self._drawer)


class Reader(QSplitter):
    """One stored conversation, drawn by the window's own views."""

    def __init__(self, session: SessionModel) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.conversation = ConversationView(session)
        self.panel = ReadOnlyPanel(session.calls)
        side = QFrame()
        side.setObjectName("side")
        side.setLayout(column(self.panel))
        for part, narrowest in ((self.conversation, 230), (side, 300)):
            part.setMinimumWidth(narrowest)
            self.addWidget(part)
        self.setSizes([5500, 4500])
        has_calls = len(session.calls) > 0
        side.setVisible(has_calls)
        self.conversation.setVisible(len(session.transcript) > 0 or not has_calls)
        self.conversation.refresh()
        self.panel.refresh()
