"""What holds on each page of the gallery, at its smallest size."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QProgressBar,
    QTabBar,
    QWidget,
)

from meanwhile_ui.widgets.empty_state import EmptyState
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.meter import LevelMeter
from meanwhile_ui.widgets.text import Paragraph
from tests.fakes.key_stores import MemoryKeyring, no_real_keys
from tests.ui.scenes import SCENES, pages

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")

CONTROLS = QAbstractButton | QAbstractItemView | QComboBox | QLineEdit | QTabBar


def name_of(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name).strip()


def reached_by_tab(page):
    visited = set()
    while page.focusNextPrevChild(True) and page.focusWidget() not in visited:
        visited.add(page.focusWidget())
    return visited


def faults_of(widget, page, visited):
    takes_focus = widget.focusPolicy() != Qt.FocusPolicy.NoFocus and not widget.focusProxy()
    if (takes_focus or isinstance(widget, LevelMeter | QProgressBar)) and not name_of(widget):
        yield "has no name"
    if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
        yield "reads markup"
    # Of a group of radio buttons, the arrow keys reach those that are not chosen.
    is_in_group = isinstance(widget, QAbstractButton) and widget.autoExclusive()
    is_control = isinstance(widget, CONTROLS) and widget.isEnabled() and not widget.focusProxy()
    if is_control and not is_in_group and widget not in visited:
        yield "is not reached by Tab"
    if widget.mapTo(page, QPoint(widget.width(), 0)).x() > page.width():
        yield "sticks out"
    if isinstance(widget, EmptyState) and widget.visibleRegion().boundingRect() != widget.rect():
        yield "is cut off"
    if (
        isinstance(widget, Paragraph | QLabel)
        and widget.heightForWidth(widget.width()) > widget.height()
    ):
        yield "loses lines"
    is_worded = isinstance(widget, Button) and widget.text()
    if is_worded and widget.size().expandedTo(widget.sizeHint()) != widget.size():
        yield "is squeezed"


@pytest.mark.parametrize("scene", SCENES)
async def test_all_is_named_reached_by_tab_and_whole(scene, qapp, tmp_path, monkeypatch):
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    monkeypatch.setenv("MEANWHILE_DATA_DIR", "")  # so that the app's own setting is undone
    faults = []
    with no_real_keys(MemoryKeyring()):
        async for name, page in pages([scene], tmp_path, smallest=True):
            if page.grab().toImage().pixelColor(2, 2).lightness() < 128:
                faults.append(f"{name} has no background")
            if isinstance(page, QFileDialog | QMenu):  # the system's own
                continue
            visited = reached_by_tab(page)
            faults += (
                f"{name}: {type(widget).__name__} “{name_of(widget)}” {fault}"
                for widget in page.findChildren(QWidget)
                if widget.window() is page and widget.isVisible()
                for fault in faults_of(widget, page, visited)
            )
    assert faults == []
