from PySide6.QtWidgets import QFrame

from meanwhile_ui.plugins.backend import Account, PluginsBackend
from meanwhile_ui.plugins.parts import Note
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.text import Paragraph, show_text

_WORDS = {
    "signed_out": "Sign in to use this server. That opens your browser.",
    "signing_in": "Waiting for you to sign in with your browser.",
    "signed_in": "You are signed in.",
}


class AccountBox(QFrame):
    """Signs the user in to a server, and out. `note` tells of a failure."""

    def __init__(self, name: str, backend: PluginsBackend, note: Note) -> None:
        super().__init__()
        self._words = Paragraph()
        self._address = Paragraph(style="small", tone="quiet")
        self.sign_in_button = Button("Sign in", "next", style="primary")
        self.cancel_button = Button("Cancel", "close", style="small")
        self.sign_out_button = Button("Sign out", "close", style="small")
        self._buttons = {
            "signed_out": self.sign_in_button,
            "signing_in": self.cancel_button,
            "signed_in": self.sign_out_button,
        }
        self.setObjectName("card")
        heading = row(self._words, *self._buttons.values(), grow=self._words)
        self.setLayout(column(heading, self._address, margins=(12, 10, 12, 10)))
        self.sign_in_button.clicked.connect(lambda: note.follow(backend.sign_in(name)))
        self.cancel_button.clicked.connect(lambda: backend.stop_signing_in(name))
        self.sign_out_button.clicked.connect(lambda: note.follow(backend.sign_out(name)))

    def display(self, account: Account | None) -> None:
        self.setVisible(account is not None)
        if account is None:
            return
        show_text(self._words, _WORDS[account.state])
        show_text(self._address, account.address and f"If no page opened, go to\n{account.address}")
        for state, button in self._buttons.items():
            button.setVisible(state == account.state)
