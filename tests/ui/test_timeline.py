import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QFont
from PySide6.QtTest import QTest

from meanwhile_ui import theme
from meanwhile_ui.views.timeline import Timeline
from tests.support.shown import shown_text
from tests.ui.stream import replied, started, updated


@pytest.fixture
def timeline(window, play):
    play(started("c", folder="Photos"))
    return window.panel.findChild(Timeline)


@pytest.mark.parametrize(
    "text",
    ["https://example.org/" + "a" * 780, "line\n" * 99 + "end", "שלום " * 50 + "😀", "<b>\x1b</b>"],
    ids=["address", "lines", "right to left", "markup"],
)
def test_awkward_text_is_shown_whole_in_a_narrow_window(window, play, qtbot, timeline, text):
    play(updated("c", "running", text))
    window.resize(window.minimumSize())
    assert text in shown_text(timeline)
    qtbot.waitUntil(lambda: timeline.document().size().toSize() == timeline.viewport().size())


@pytest.mark.parametrize(
    "key", [Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier]
)
def test_the_wheel_scrolls_the_panel_and_zooms_nothing(window, play, qtbot, timeline, key):
    play(updated("c", "running", "line\n" * 100))
    qtbot.waitUntil(lambda: timeline.height() > window.height())
    font, before = timeline.font(), timeline.mapTo(window, QPoint(50, 10))
    QTest.wheelEvent(window.windowHandle(), QPointF(before), QPoint(0, -120), QPoint(), key)
    assert timeline.font() == font
    assert timeline.mapTo(window, QPoint(50, 10)).y() < before.y()
    assert timeline.verticalScrollBar().value() == 0


def test_a_selection_outlasts_progress(play, timeline):
    play(updated("c", "running", "Photos"))
    timeline.setTextCursor(timeline.document().find("Photos"))
    assert timeline.textCursor().hasSelection()
    play(updated("c", "running", "Copying"))
    assert timeline.textCursor().selectedText() == "Photos"


def test_a_selection_does_not_pass_to_other_words(window, play, timeline):
    play(replied("c", "s", "holding", "scheduled", "Photos"))
    timeline.setTextCursor(timeline.document().find("Photos"))
    assert timeline.textCursor().hasSelection()
    play(replied("c", "s", "holding", "completed", "I am copying all of these."))
    assert "Photos" not in shown_text(timeline)
    assert not timeline.textCursor().hasSelection()


def test_an_icon_is_level_with_its_line_in_a_large_font(play, qtbot, timeline):
    play(updated("c", "running", "Copying"))
    timeline.setFont(QFont(timeline.font().family(), 30))
    qtbot.waitUntil(lambda: timeline.height() == timeline.document().size().height())
    line = timeline.cursorRect(timeline.document().find("Copying"))
    picture = timeline.viewport().grab().toImage()
    rows = range(line.top(), line.bottom())
    dot = [y for y in rows if picture.pixelColor(9, y).name() == theme.colours()["quiet"]]
    assert sum(dot) / len(dot) == pytest.approx(line.center().y(), abs=2)
