"""The quiet line at the bottom: the model in use, and what just happened to a plugin."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.layout import row
from meanwhile_ui.widgets.text import Label, show_text

_NEWS_MS = 8000


class Footer(QFrame):
    def __init__(self, session: SessionModel) -> None:
        super().__init__()
        self._session = session
        self._told = session.plugin_news
        self._model = Label(style="small", tone="quiet")
        self._news = Label(style="small", tone="accent")
        self._expiry = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._expiry.timeout.connect(self._news.clear)
        self.setLayout(row(self._model, self._news, grow=self._model, margins=(16, 5, 12, 5)))

    def refresh(self) -> None:
        model = self._session.models.get("language")
        parts = (f"Model: {model.name}", model.note) if model and model.stage == "ready" else ()
        self._model.set_text(" · ".join(filter(None, parts)))
        news = self._session.plugin_news
        if news and news is not self._told:
            self._told = news
            show_text(self._news, news[1])
            self._expiry.start()
