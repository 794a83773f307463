"""The quiet line at the bottom: the model or server in use, and what just happened to a plugin."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel

from meanwhile_ui.models.formats import counted
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Icon
from meanwhile_ui.widgets.layout import row, set_tone
from meanwhile_ui.widgets.text import Label, show_text

_NEWS_MS = 8000


class Footer(QFrame):
    """The quiet line at the bottom."""

    def __init__(self, session: SessionModel) -> None:
        super().__init__()
        self._session = session
        self._told = session.plugin_news
        self._model = Label(style="small", tone="quiet")
        self._news = Label(style="small", tone="accent")
        self._link_icon = Icon(size=14)
        self.tokens = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.tokens.setObjectName("small")
        self.tokens.setProperty("tone", "quiet")
        self._expiry = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._expiry.timeout.connect(self._news.clear)
        parts = (self._link_icon, self._model, self._news, self.tokens)
        self.setLayout(row(*parts, grow=self._model, margins=(16, 5, 12, 5)))

    def refresh(self) -> None:
        model = self._session.models.get("language")
        parts = [f"Model: {model.name}", model.note] if model and model.stage == "ready" else []
        if model and model.note and model.name in model.note:
            parts = parts[1:]  # the note names the model already
        link = self._session.link
        self._model.set_text(link.words if link else " · ".join(filter(None, parts)))
        set_tone(self._model, link.tone if link else "quiet")
        self._link_icon.setVisible(link is not None)
        if link:
            self._link_icon.display(link)
        sent, received = self._session.input_tokens, self._session.output_tokens
        self.tokens.setText(counted(sent + received, "token"))
        self.tokens.setToolTip(f"{sent:,} in and {received:,} out, since Meanwhile started")
        self.tokens.setVisible(sent + received > 0)
        news = self._session.plugin_news
        if news and news is not self._told:
            self._told = news
            show_text(self._news, news[1])
            self._expiry.start()
