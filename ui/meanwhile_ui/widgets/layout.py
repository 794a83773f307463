"""Short ways to lay out and style widgets."""

from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

from meanwhile_ui.models.marks import Tone

Margins = tuple[int, int, int, int]
_NONE = (0, 0, 0, 0)


def row(
    *parts: QWidget | QLayout,
    grow: QWidget | QLayout | None = None,
    gap: int = 8,
    margins: Margins = _NONE,
) -> QBoxLayout:
    return _fill(QBoxLayout(QBoxLayout.Direction.LeftToRight), parts, grow, gap, margins)


def column(
    *parts: QWidget | QLayout,
    grow: QWidget | QLayout | None = None,
    gap: int = 8,
    margins: Margins = _NONE,
) -> QBoxLayout:
    return _fill(QBoxLayout(QBoxLayout.Direction.TopToBottom), parts, grow, gap, margins)


def at_top(widget: QWidget, inset: int = 0) -> QBoxLayout:
    layout = column(widget, gap=0, margins=(0, inset, 0, 0))
    layout.addStretch()
    return layout


def set_tone(widget: QWidget, tone: Tone) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        # A style sheet does not notice a changed property by itself.
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def _fill(
    layout: QBoxLayout,
    parts: tuple[QWidget | QLayout, ...],
    grow: QWidget | QLayout | None,
    gap: int,
    margins: Margins,
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part, int(part is grow))
        else:
            layout.addLayout(part, int(part is grow))
    return layout
