from PySide6.QtWidgets import QFrame, QWidget

from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.models.transcript import TranscriptLine
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row, set_tone
from meanwhile_ui.widgets.lists import Rows, Scroller
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

PAGE = 60
"""Only this many lines have widgets until the user asks for more."""
_LONGEST_LINE = 20_000
_WIDEST_BUBBLE = 560


class Bubble(QWidget):
    def __init__(self, line: TranscriptLine) -> None:
        super().__init__()
        self.speaker = line.speaker
        self._line: TranscriptLine | None = None
        is_user = line.speaker == "user"
        self._text = Paragraph(limit=_LONGEST_LINE)
        self._text.setAccessibleName("You said" if is_user else "Meanwhile said")
        self._note = Label(style="small")
        self._frame = QFrame()
        self._frame.setObjectName("bubble")
        self._frame.setMaximumWidth(_WIDEST_BUBBLE)
        self._frame.setLayout(column(self._text, self._note, gap=3, margins=(13, 9, 13, 9)))
        set_tone(self._frame, "accent" if is_user else "plain")
        layout = row(self._frame, gap=0, margins=(48, 0, 0, 0) if is_user else (0, 0, 48, 0))
        layout.insertStretch(0 if is_user else 1, 1)
        self.setLayout(layout)

    def display(self, line: TranscriptLine) -> None:
        if line == self._line:
            return
        self._line = line
        self._text.set_text(line.text)
        if line.speaker == "user":
            set_tone(self._text, "quiet" if line.live else "plain")
            show_text(self._note, "Hearing…" if line.live else "", "accent")
        elif line.interrupted:
            show_text(self._note, "Interrupted", "warning")
        else:
            show_text(self._note, "Speaking…" if line.live else "", "accent")


class ConversationView(Scroller):
    """The conversation, as speech bubbles."""

    def __init__(self, session: SessionModel) -> None:
        bubbles: Rows[Bubble] = Rows()
        more = Button("Show earlier messages", "fold", style="small")
        super().__init__("Conversation", more, bubbles, margins=(15, 16, 16, 8))
        self._session, self._transcript, self._bubbles = session, session.transcript, bubbles
        self._limit = PAGE
        self._known_length = 0
        self._from_bottom: int | None = 0
        """The distance from the end to hold while the content grows, if any."""
        self.more_button = more
        more.clicked.connect(self._show_more)
        self._empty = self.add_empty_state(
            "waves",
            "Ask for anything",
            "Try “What time is it?” or “What is 18 times 24?”\nYou can interrupt at any moment.",
        )
        self.verticalScrollBar().rangeChanged.connect(self._hold_position)
        self.verticalScrollBar().valueChanged.connect(self._note_position)

    def bubbles(self) -> list[Bubble]:
        """The bubbles from top to bottom, up to date with every event so far."""
        self.refresh()
        return self._bubbles.rows()

    def refresh(self) -> None:
        length = len(self._transcript)
        if self._from_bottom != 0 and length > self._limit:
            # Dropping old lines would move the ones that the user is reading.
            self._limit += min(max(length - self._known_length, 0), PAGE)
        self._known_length = length
        for bubble, line in self._bubbles.match(self._transcript.latest(self._limit), Bubble):
            bubble.display(line)
        self._empty.setVisible(not length and self._session.state != "starting")
        self.more_button.setVisible(length > self._limit)

    def scroll_to_end(self) -> None:
        self._from_bottom, self._limit = 0, PAGE
        self._hold_position()

    def _hold_position(self) -> None:
        if self._from_bottom is not None:
            bar = self.verticalScrollBar()
            bar.setValue(bar.maximum() - self._from_bottom)

    def _note_position(self, value: int) -> None:
        distance = self.verticalScrollBar().maximum() - value
        if distance != self._from_bottom:
            self._from_bottom = None if distance else 0

    def _show_more(self) -> None:
        bar = self.verticalScrollBar()
        self._from_bottom = bar.maximum() - bar.value()
        self._limit += PAGE
        self.refresh()
