from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from meanwhile.core.events import ModelUpdated
from meanwhile_ui.models import formats
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Rows
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

_ROLES = {
    "language": "language model",
    "recogniser": "speech recogniser",
    "voice": "voice",
    "embedder": "model that matches requests to tools",
}
_STEPS = 1000  # a progress bar's range is 32 bits, too few for bytes


class DownloadRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._title = Label()
        self._name = Label(style="small", tone="quiet")
        self._amount = Label(style="small", tone="quiet")
        self._bar = QProgressBar(textVisible=False)
        details = row(self._name, self._amount, grow=self._name)
        self.setLayout(column(self._title, self._bar, details, gap=4))

    def display(self, model: ModelUpdated) -> None:
        title = f"{model.stage.capitalize()} the {_ROLES.get(model.role, 'model')}"
        self._title.set_text(title)
        self._bar.setAccessibleName(title)
        self._name.set_text(model.name)
        done, total = model.done_bytes, model.total_bytes
        amounts = (done, total) if model.stage == "downloading" else ()
        self._amount.set_text(" of ".join(formats.size(n) for n in amounts if n is not None))
        if total and done is not None:
            self._bar.setRange(0, _STEPS)
            self._bar.setValue(min(_STEPS * done // total, _STEPS))
        else:
            self._bar.setRange(0, 0)


class Downloads(QWidget):
    """Models on their way to being usable."""

    def __init__(self, session: SessionModel) -> None:
        super().__init__()
        self._session = session
        self._rows: Rows[DownloadRow] = Rows(gap=10)
        self._advice = Paragraph(style="small", tone="quiet")
        self.cancel_button = Button("Cancel", "close", style="small")
        self.cancel_button.setAccessibleDescription("Stops the download, which can go on later")
        card = QFrame()
        card.setObjectName("card")
        work = row(self._rows, self.cancel_button, grow=self._rows, gap=12)
        card.setLayout(column(work, self._advice, gap=4, margins=(14, 10, 10, 10)))
        self.setLayout(column(card, margins=(16, 8, 16, 0)))

    def refresh(self) -> None:
        models = {role: m for role, m in self._session.models.items() if m.stage != "ready"}
        for widget, model in self._rows.match(models, lambda _: DownloadRow()):
            widget.display(model)
        is_first_run = any(model.stage != "loading" for model in models.values())
        advice = "This happens once. After that, the models work offline."
        show_text(self._advice, advice if is_first_run else "")
        is_downloading = any(model.stage == "downloading" for model in models.values())
        # Once the engine runs, a download belongs to a call, which has a Cancel of its own.
        self.cancel_button.setVisible(is_downloading and self._session.state == "starting")
        self.setVisible(bool(models))
