from typing import get_args

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QAbstractButton, QLabel

from meanwhile.core.events import (
    CustomEvent,
    Event,
    ModelUpdated,
    PluginUpdated,
    Problem,
    State,
    StateChanged,
    UserSaid,
)
from meanwhile_ui import theme
from meanwhile_ui.models import formats
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.text import Paragraph
from tests.support.shown import shown_text
from tests.ui.stream import started, updated


def everywhere(text):
    return (
        UserSaid(text=text),
        started("a", text, argument=text),
        updated("a", "running", text, progress=0.5),
        Problem(source="engine", message=text),
        PluginUpdated(plugin=text, status="failed", tools=(text,), error=text),
        ModelUpdated(role="language", name=text, stage="ready", note=text),
    )


def test_an_event_is_drawn_without_being_asked(window, qtbot):
    window.apply(StateChanged(state="thinking"))
    qtbot.waitUntil(lambda: window.header.state_label.text() == "Thinking")


def test_unknown_events_are_ignored(window, play):
    before = shown_text(window)
    play(Event(type="new"), CustomEvent(name="mine", data={}))
    assert shown_text(window) == before


def test_each_state_has_its_own_words(window, play):
    words = set()
    for state in get_args(State):
        play(StateChanged(state=state))
        window.grab()
        words.add(window.header.state_label.text())
    assert len(words) == len(get_args(State))


def test_having_no_microphone_is_not_called_muted(window, play):
    play(StateChanged(state="muted"), Problem(source="microphone", message="None found"))
    window.problems.banners()[0].dismiss_button.click()
    assert window.header.state_label.text() == "No microphone"
    assert not window.composer.mute_button.isChecked()


def test_mute_holds_while_the_assistant_speaks(window, play, controls):
    play(StateChanged(state="listening"))
    window.composer.mute_button.click()
    play(StateChanged(state="muted"), StateChanged(state="speaking"))
    assert shown_text(window.composer.mute_button) == "Unmute"
    window.composer.mute_button.click()
    assert controls.commands == [("set_muted", True), ("set_muted", False)]


def test_unmute_shows_at_once(window, play):
    play(StateChanged(state="muted"))
    assert window.composer.mute_button.isChecked()
    window.composer.mute_button.click()
    assert shown_text(window.composer.mute_button) == "Mute"


def test_escape_stops_the_speech(window, controls, qtbot):
    qtbot.keyClick(window.composer.entry, Qt.Key.Key_Escape)
    assert controls.commands == [("stop",)]


def test_closing_is_announced(window, qtbot):
    with qtbot.waitSignal(window.closed):
        window.close()


def test_the_meter_follows_the_microphone(window, play, controls, qtbot):
    controls.level = 0.7
    play(StateChanged(state="hearing"))
    qtbot.waitUntil(lambda: window.header.meter.lit_bars == 7)


def test_no_timer_runs_while_muted_or_hidden(window, play):
    def running():
        return sum(timer.isActive() for timer in window.findChildren(QTimer))

    play(StateChanged(state="muted"))
    assert running() == 0
    play(StateChanged(state="listening"), started("a"))
    assert running() == 2
    window.hide()
    window.apply(UserSaid(text="Still there?"))
    assert running() == 0
    window.show()
    assert "Still there?" in shown_text(window.conversation)


def test_a_download_shows_its_size_and_then_the_model_in_use(window, play):
    model = {"role": "language", "name": "Small", "note": "Large did not fit"}
    play(ModelUpdated(stage="downloading", done_bytes=412e6, total_bytes=3.4e9, **model))
    assert "412 MB of 3.40 GB" in shown_text(window.downloads)
    play(ModelUpdated(stage="converting", **model))
    assert "Converting the language model" in shown_text(window.downloads)
    play(ModelUpdated(stage="ready", **model))
    assert not window.downloads.isVisible()
    assert shown_text(window.footer) == "Model: Small · Large did not fit"


def test_a_download_that_failed_is_not_left_showing(window, play):
    play(ModelUpdated(role="voice", name="amy", stage="downloading"))
    play(Problem(source="engine", message="The disk is full."))
    assert not window.downloads.isVisible()


def test_changes_to_plugins_are_told_and_listed(window, play):
    for status, news in [("loaded", "Loaded"), ("loaded", "Reloaded")]:
        play(PluginUpdated(plugin="dice", status=status, tools=("roll", "flip")))
        assert shown_text(window.footer) == f"{news} dice: roll, flip"
    assert "dice\n2 tools\nroll, flip" in shown_text(window.plugins)
    play(PluginUpdated(plugin="dice", status="removed"))
    assert shown_text(window.footer) == "Removed dice"
    assert "dice" not in shown_text(window.plugins)


def test_text_is_never_markup(window, play):
    markup = "<b>bold</b> &amp;"
    play(*everywhere(markup))
    for view in (window.conversation, window.panel, window.problems, window.plugins):
        assert markup in shown_text(view)
    formats_used = {label.textFormat() for label in window.findChildren(QLabel)}
    assert formats_used == {Qt.TextFormat.PlainText}


def test_long_words_wrap_and_nothing_is_clipped_at_the_smallest_size(window, play, qtbot):
    window.resize(window.minimumSize())
    play(*everywhere("W" * 300))

    def everything_fits():
        for view in (window.conversation, window.panel, window.problems):
            assert view.content.width() <= view.viewport().width()
            for text in filter(Paragraph.isVisible, view.findChildren(Paragraph)):
                assert text.document().size().height() <= text.height()

    qtbot.waitUntil(everything_fits)


def test_tab_reaches_every_button_and_each_has_a_name(window, play, qtbot):
    play(*everywhere("text"), started("b"))
    visited = []
    for _ in range(50):
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(window.focusWidget())
    assert set(filter(QAbstractButton.isVisible, window.findChildren(Button))) <= set(visited)
    assert all(widget.accessibleName() for widget in visited)
    top, below = window.panel.cards()
    assert visited[visited.index(top.copy_button) + 1] is below.cancel_button


def test_the_theme_follows_the_system(window, qapp, qtbot):
    def ground():
        return window.grab().toImage().pixelColor(2, 2).name()

    original = qapp.palette()
    try:
        for system, colours in (("#202020", theme.DARK), ("#f0f0f0", theme.LIGHT)):
            qapp.setPalette(QPalette(QColor(system)))
            qtbot.waitUntil(lambda colours=colours: ground() == colours["ground"])
    finally:
        qapp.setPalette(original)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(-1, "0.0 s"), (9.94, "9.9 s"), (9.99, "10 s"), (60, "1 min 00 s"), (3720, "1 h 02 min")],
)
def test_durations(seconds, words):
    assert formats.duration(seconds) == words
