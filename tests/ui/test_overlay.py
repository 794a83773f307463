from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QTextEdit

from meanwhile.core.events import AssistantSpeaking, Problem, StateChanged, UserSaid, UserSpeaking
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.overlay import click_guard
from meanwhile_ui.overlay.floating import placed
from meanwhile_ui.overlay.view import Overlay
from meanwhile_ui.widgets.icons import use_icons
from meanwhile_ui.widgets.markdown import MarkdownView
from meanwhile_ui.window_state import WindowState
from tests.support.shown import shown_text
from tests.ui.conftest import ICONS
from tests.ui.stream import replied, started, updated

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(click_guard, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def session():
    return SessionModel()


@pytest.fixture
def overlay(qtbot, session, controls, clock):
    use_icons(ICONS)
    QCursor.setPos(0, 0)
    overlay = Overlay(session, controls, lambda: clock.now)
    qtbot.addWidget(overlay, before_close_func=lambda _: overlay.allow(False))
    overlay.allow(True)
    return overlay


@pytest.fixture
def play(overlay, session, clock):
    def play(*stream, after=0):
        clock.now += after
        for event in stream:
            session.apply(event)
            overlay.apply(event)
        overlay.refresh()
        return shown_text(overlay) if overlay.isVisible() else None

    play(StateChanged(state="listening"))
    return play


def asks(call_id, **arguments):
    waits = updated(call_id, "waiting", "May I?", reason="approval")
    return started(call_id, "command_run", **arguments), waits


def button(overlay, name):
    buttons = overlay.findChildren(QAbstractButton)
    return next(each for each in buttons if each.isVisible() and each.accessibleName() == name)


def test_it_shows_the_words_the_reply_the_calls_and_the_state_as_text(play):
    assert play(UserSpeaking(text="Back <b>up")) == "Back <b>up\nListening"
    assert play(
        UserSaid(text="Back <b>up</b>"),
        started("a", folder="<i>photos"),
        updated("a", "running", "<img src=x> copied", progress=0.34),
        StateChanged(state="speaking"),
        AssistantSpeaking(text="On <u>it", speech_id="s"),
        Problem(source="reply", message="It <s>failed"),
    ).splitlines() == [
        "Back <b>up</b>",
        "On <u>it",
        "It <s>failed",
        "Back up · <i>photos",
        "<img src=x> copied",
        "34%",
        "Speaking",
    ]


def test_in_quiet_mode_a_result_stands_for_the_reply(play, session):
    session.is_quiet = True
    shown = play(UserSaid(text="Time?"), started("a", "time_now"), updated("a", "done", "Ten."))
    assert shown == "Time?\nTen.\nTime now\nDone\nListening"


def test_it_stays_small_whatever_there_is_to_show(play, overlay):
    long = "word " * 5000
    shown = play(
        UserSaid(text=f"{long}last"),
        AssistantSpeaking(text=f"First {long}", speech_id="s"),
        *(started(str(number)) for number in range(50)),
    )
    assert "word last\nFirst word" in shown
    assert "and 47 others" in shown
    assert overlay.height() < overlay.width()
    play(*asks("a", command=long))
    assert overlay.screen().availableGeometry().contains(overlay.geometry())


def test_it_goes_by_itself_and_then_no_timer_runs(play, overlay, clock, qtbot):
    play(UserSaid(text="Hello"))
    assert play(after=4.99)
    clock.now += 1
    qtbot.waitUntil(overlay.isHidden)
    overlay.apply(StateChanged(state="hearing"))
    qtbot.waitUntil(lambda: not any(each.isActive() for each in overlay.findChildren(QTimer)))


def test_it_goes_when_a_window_of_meanwhile_comes_to_the_front(play, overlay, qtbot):
    play(*asks("a"))
    qtbot.addWidget(own := QLineEdit())
    own.show()
    qtbot.waitUntil(overlay.isHidden)


def test_it_never_shows_on_wayland(play, overlay, monkeypatch):
    monkeypatch.setattr(QGuiApplication, "platformName", lambda: "wayland-egl")
    overlay.allow(True)
    assert play(*asks("a")) is None


def test_an_approval_has_its_exact_values_and_takes_no_early_click(play, overlay, controls, qtbot):
    start, request = asks("a", command="rm \u202e<b>x")
    shown = play(start, request)
    assert 'command_run\nMay I?\ncommand: "rm \\u202e<b>x"\nDeny\nApprove' in shown
    qtbot.mouseClick(button(overlay, "Deny"), LEFT)
    assert controls.commands == []
    play(after=0.6)
    qtbot.mouseClick(button(overlay, "Deny"), LEFT)
    assert controls.commands == [("approve", request.update.id, False)]


def test_each_request_of_a_running_call_has_its_own_text_and_its_diff(play, overlay):
    diff = updated("a", "running", show="```diff\n-a - b\n+a + b\n```")
    edit = updated("a", "waiting", "It wants to edit.\n/shop/cart.py", reason="approval")
    assert "-a - b\n+a + b\nIt wants to edit.\n/shop/cart.py\n" in play(started("a"), diff, edit)
    play(after=1)
    shown = play(updated("a", "waiting", "It wants to run this.\nrm -r x", reason="approval"))
    assert "It wants to run this.\nrm -r x\nDeny" in shown
    assert not button(overlay, "Approve").isEnabled()


def test_a_long_diff_is_shown_from_its_first_line(play, overlay):
    play(UserSaid(text="Fix it"))
    diff = updated("a", "running", show="**cart.py**\n\n```diff\n" + "+a\n" * 50 + "```")
    play(started("a"), diff, updated("a", "waiting", "Edit?\ncart.py", reason="approval"))
    assert overlay.findChild(MarkdownView).verticalScrollBar().value() == 0


def test_a_button_that_appears_under_the_pointer_waits_for_it_to_move(play, overlay):
    play(*asks("a"))
    QCursor.setPos(spot := button(overlay, "Deny").mapToGlobal(QPoint(10, 10)))
    play(updated("a", "cancelled"), *asks("b"))
    play(after=60)
    assert (button(overlay, "Deny").isEnabled(), button(overlay, "Hide").isEnabled()) == (0, 1)
    QCursor.setPos(spot + QPoint(8, 0))
    play()
    assert button(overlay, "Deny").isEnabled()


def test_a_click_on_a_question_that_was_just_replaced_answers_none(
    play, overlay, session, controls, qtbot
):
    first = updated("a", "waiting", "Keep it?", reason="question", choices=("Yes", "No"))
    second = updated("a", "waiting", "Erase it?", reason="question", choices=("Yes", "No"))
    play(started("a"), first)
    play(after=1)
    qtbot.mousePress(pressed := button(overlay, "Yes"), LEFT)
    session.apply(second)
    overlay.apply(second)
    qtbot.mouseRelease(pressed, LEFT)
    qtbot.mouseClick(button(overlay, "Yes"), LEFT)
    assert controls.commands == []
    play(after=1)
    qtbot.mouseClick(button(overlay, "Yes"), LEFT)
    assert controls.commands == [("answer", second.update.id, "Yes")]


@pytest.mark.parametrize("choices", [(), tuple("abcdefg")])
def test_a_question_that_needs_the_keyboard_is_answered_elsewhere(play, choices):
    asked = updated("a", "waiting", "Which?", reason="question", choices=choices)
    aloud = replied("a", "s", "question", "scheduled")
    shown = play(started("a"), asked, aloud, AssistantSpeaking(text="Which?", speech_id="s"))
    assert shown == "Back up\nback_up\nWhich?\nSay your answer, or open the window.\nListening"


def test_its_text_cannot_become_the_selection(play, overlay):
    play(UserSaid(text="Hello"), *asks("a"))
    flags = {each.textInteractionFlags() for each in overlay.findChildren(QTextEdit)}
    assert flags == {Qt.TextInteractionFlag.NoTextInteraction}


def test_the_place_that_it_is_dragged_to_is_kept(play, overlay, controls, qtbot, tmp_path):
    WindowState(tmp_path / "window.ini").attend_overlay(overlay)
    play(UserSaid(text="Hello"))
    wanted = overlay.geometry().translated(-100, -200)
    qtbot.mousePress(overlay, LEFT, pos=QPoint(20, 20))
    qtbot.mouseMove(overlay, QPoint(-80, -180))
    qtbot.mouseRelease(overlay, LEFT, pos=QPoint(20, 20))
    assert overlay.geometry() == wanted
    qtbot.addWidget(later := Overlay(SessionModel(), controls))
    WindowState(tmp_path / "window.ini").attend_overlay(later)
    later.place(wanted.size())
    assert later.geometry() == wanted


@pytest.mark.parametrize(
    ("anchor", "corner"),
    [
        (None, (299, 652)),
        (QPoint(-500, 399), (-700, 300)),
        (QPoint(5000, 399), (299, 652)),  # its screen has gone
        (QPoint(999, 10), (600, 0)),
        (QPoint(-1, 599), (-400, 500)),
    ],
)
def test_it_lies_whole_on_a_screen_that_exists(anchor, corner):
    screens = [QRect(0, 0, 1000, 800), QRect(-800, 0, 800, 600)]
    assert placed(QSize(400, 100), anchor, screens) == QRect(*corner, 400, 100)
