"""Ways of listening, notifications, the guide's fit, and the remembered layout."""

from itertools import groupby

import pytest
from PySide6.QtWidgets import QAbstractButton

from meanwhile.core.events import ModelUpdated, Notification, Problem, StateChanged
from meanwhile_ui import theme
from meanwhile_ui.models.session import WayOfListening
from meanwhile_ui.tray import Tray
from meanwhile_ui.views.timeline import Timeline
from meanwhile_ui.widgets.lists import FittedScroller
from meanwhile_ui.window import MainWindow
from meanwhile_ui.window_state import WindowState
from tests.support.shown import shown_text
from tests.ui.conftest import ICONS
from tests.ui.stream import started, updated


def test_waiting_for_a_key_or_a_wake_word_says_how_to_talk(window, play):
    play(StateChanged(state="muted"))
    assert not window.composer.talk_button.isVisible()
    window.show_choices(WayOfListening("push-to-talk", "F9"), quiet=False)
    assert "Waiting\nHold F9 to talk" in shown_text(window.header)
    assert window.composer.talk_button.isVisible()
    play(Problem(source="hotkey", message="Taken"))
    assert "Hold the button to talk" in shown_text(window.header)
    window.show_choices(WayOfListening("wake-word", wake_word="Alexa"), quiet=False)
    assert "Say “Alexa” to talk" in shown_text(window.header)
    window.composer.mute_button.click()
    play(StateChanged(state="muted"))
    assert window.header.state_label.text() == "Muted"


def test_window_and_tray_show_when_a_conversation_is_over_and_start_another(window, play, controls):
    tray = Tray(window)
    window.show_choices(WayOfListening("conversation", "F9", "Alexa"), quiet=False)
    play(StateChanged(state="listening"))
    assert tray.toolTip() == "Meanwhile: Listening"
    play(StateChanged(state="muted"))
    assert "Waiting\nSay “Alexa”, or press F9" in shown_text(window.header)
    assert tray.toolTip() == "Meanwhile: Waiting. Say “Alexa”, or press F9"
    window.hide()
    next(action for action in tray.menu.actions() if action.text() == "Talk").trigger()
    assert controls.commands == [("set_muted", False)]


def test_a_notification_stays_until_dismissed_and_is_no_problem(window, play):
    play(*(Notification(title="Timer", text=text) for text in ("<b>Tea</b>", "Eggs", "<b>Tea</b>")))
    tea, eggs = window.problems.banners()
    assert shown_text(tea).endswith("Timer · <b>Tea</b>")
    assert not window.header.problems_button.isVisible()
    tea.dismiss_button.click()
    assert window.problems.banners() == [eggs]


@pytest.mark.parametrize("step", range(4))
def test_the_guide_fits_the_smallest_window_beside_a_download(window, play, qtbot, step):
    window.resize(window.minimumSize())
    window.guide.engine.show_download(10**9)
    window.guide.present(step)
    play(ModelUpdated(role="voice", name="amy", stage="downloading"))

    def fits():
        assert window.guide.findChild(FittedScroller).verticalScrollBar().maximum() == 0
        for button in filter(QAbstractButton.isVisible, window.guide.findChildren(QAbstractButton)):
            assert button.size().expandedTo(button.sizeHint()) == button.size()
        assert window.panel.height() > 0

    qtbot.waitUntil(fits)


def test_the_panels_share_is_remembered_and_damage_is_not(window, controls, tmp_path, qtbot):
    def reopened():
        again = MainWindow(controls, plugin_folder=tmp_path, icons=ICONS)
        qtbot.addWidget(again)
        WindowState(path).attend(again)
        return again

    WindowState(path := tmp_path / "window.ini").attend(window)
    window.body.moveSplitter(450, 1)
    window.close()
    assert reopened().body.side_percent == 55
    (path := tmp_path / "damaged.ini").write_bytes(b"geometry=@ByteArray(\xff)\nside_percent=900")
    assert reopened().body.side_percent == 40


def test_notifications_do_not_push_the_engines_problem_out_of_sight(window, play):
    problems = (Problem(source=source, message=source) for source in ("engine", "speaker"))
    play(*problems, Notification(text="Tea"))
    assert [each.source for each in window.problems.banners()] == ["engine", "notice 1", "speaker"]


@pytest.mark.parametrize(("width", "is_one_line"), [(1000, True), (420, False)])
def test_a_problems_buttons_are_stacked_only_for_lack_of_room(
    window, play, qtbot, width, is_one_line
):
    window.resize(width, 560)
    play(Problem(source="engine", message="There is no key."))
    [banner] = window.problems.banners()
    qtbot.waitUntil(lambda: (banner.retry_button.y() == banner.settings_button.y()) == is_one_line)


def test_an_open_cards_rail_runs_from_its_start_to_its_end(window, play, qtbot):
    def rails():
        [card] = window.panel.cards()
        picture = card.findChild(Timeline).viewport().grab().toImage()
        pixels = (picture.pixelColor(9, y).name() for y in range(picture.height()))
        runs = [(colour, len(list(run))) for colour, run in groupby(pixels)]
        return sum(colour == theme.colours()["line"] and length > 2 for colour, length in runs)

    play(started("c"), updated("c", "running", "Copying"))
    qtbot.waitUntil(lambda: rails() == 1)
    play(updated("c", "done", "12 files"))
    qtbot.waitUntil(lambda: rails() == 2)
