from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from meanwhile.core.controls import Controls
from meanwhile.core.events import ToolCallUpdated
from meanwhile_ui.widgets.fields import Dropdown, text_field
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.text import Paragraph

MOST_BUTTONS = 5
LONGEST_BUTTON = 30
"""Characters. A longer label would not fit the narrowest panel."""


def fit_on_buttons(choices: tuple[str, ...]) -> bool:
    return 0 < len(choices) <= MOST_BUTTONS and max(map(len, choices)) <= LONGEST_BUTTON


class QuestionBox(QFrame):
    """A tool's question on its card: a button for each choice, a list of many, or a text box."""

    def __init__(self, asked: ToolCallUpdated, controls: Controls) -> None:
        super().__init__()
        self.setObjectName("approval")
        self._answer = partial(controls.answer, asked.id)
        self.inputs: list[QWidget] = []
        choices = asked.choices
        if fit_on_buttons(choices):
            self.inputs += map(self._button_for, choices)
            answers = column(*self.inputs, gap=6)
        else:
            self.inputs += self._list_of(choices) if choices else self._text_box()
            answers = row(*self.inputs, grow=self.inputs[0])
        for each in self.inputs:
            each.setAccessibleDescription(asked.message)
        self.setLayout(column(Paragraph(asked.message), answers, margins=(10, 10, 10, 10)))

    def _button_for(self, choice: str) -> Button:
        button = Button(choice.replace("&", "&&"), "next")
        button.clicked.connect(lambda: self._answer(choice))
        return button

    def _list_of(self, choices: tuple[str, ...]) -> list[QWidget]:
        picker, send = Dropdown("Your answer"), Button("Answer", "send")
        picker.setPlaceholderText("Choose")
        picker.addItems(choices)
        send.setEnabled(False)
        picker.currentIndexChanged.connect(lambda: send.setEnabled(True))
        send.clicked.connect(lambda: self._answer(picker.currentText()))
        return [picker, send]

    def _text_box(self) -> list[QWidget]:
        box, send = (
            text_field("Your answer", placeholder="Say or type your answer"),
            Button("Answer", "send"),
        )
        send.setEnabled(False)
        box.textChanged.connect(lambda text: send.setEnabled(bool(text.strip())))
        box.returnPressed.connect(send.click)
        send.clicked.connect(lambda: self._answer(box.text()))
        return [box, send]
