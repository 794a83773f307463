"""Reading a window as its user would."""

from PySide6.QtWidgets import (
    QAbstractButton,
    QLabel,
    QLayout,
    QScrollArea,
    QTabWidget,
    QTextEdit,
    QWidget,
)


def shown_text(widget: QWidget) -> str:
    """The text of the widget's unhidden parts, a line for each, in the order laid out."""
    if isinstance(widget, QLabel):
        return widget.text()
    if isinstance(widget, QTextEdit):
        return widget.toPlainText().strip("\n")  # a table has an empty line at each end
    if isinstance(widget, QAbstractButton):
        return widget.text().strip()
    if isinstance(widget, QTabWidget):
        return shown_text(widget.currentWidget())
    if isinstance(widget, QScrollArea):
        content = widget.widget()
        return shown_text(content) if content else ""
    if widget.layout() is None:
        parts = (each for each in widget.children() if isinstance(each, QWidget))
        return "\n".join(shown_text(each) for each in parts if not each.isHidden())
    return _layout_text(widget.layout())


def _layout_text(layout: QLayout | None) -> str:
    if layout is None:
        return ""
    lines = []
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        widget = item.widget()
        if widget is None:
            lines.append(_layout_text(item.layout()))
        elif not widget.isHidden():
            lines.append(shown_text(widget))
    return "\n".join(filter(None, lines))
