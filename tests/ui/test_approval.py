import pytest
from PySide6.QtCore import Qt

from meanwhile.core.events import Problem
from meanwhile_ui.models.formats import exact_arguments
from meanwhile_ui.views.panel import PAGE
from tests.support.shown import shown_text
from tests.ui.stream import replied, started, updated

WHY = "This needs your approval, because I have read text from outside."


def asks(call_id, **arguments):
    return started(call_id, "send", **arguments), updated(
        call_id, "waiting", WHY, reason="approval", id=f"asks {call_id}"
    )


@pytest.fixture
def click(qtbot):
    return lambda button: qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


@pytest.fixture
def question(window, play, qtbot):
    play(*asks("a", to="Ada"))
    box = window.panel.cards()[0].approval
    qtbot.waitUntil(lambda: box.approve_button.is_settled)
    return box


def test_a_question_has_its_reason_arguments_and_buttons(window, play, controls, question, click):
    play(replied("a", "s", "approval", "completed", "Do you allow that?"))
    (card,) = window.panel.cards()
    shown = shown_text(card)
    assert f'{WHY}\nto: "Ada"\nDeny\nApprove' in shown
    assert shown.endswith(card.call.name), "what is approved is named exactly"
    assert "Approval request · completed\nDo you allow that?" in shown
    click(question.approve_button)
    click(question.deny_button)
    assert controls.commands == [("approve", "asks a", True), ("approve", "asks a", False)]
    play(updated("a", "running"))
    card.set_open(False)
    assert (card.approval, shown_text(card).splitlines()[2:]) == (None, ["Cancel"])


def test_each_request_of_a_running_call_has_its_own_box_with_its_own_command(window, play, qtbot):
    def wants(command):
        return updated("a", "waiting", f"It wants to run this.\n{command}", reason="approval")

    play(started("a", "claude_ask", task="Tidy up"), wants("ls"))
    (card,) = window.panel.cards()
    qtbot.waitUntil(lambda: card.approval.approve_button.is_settled)
    play(updated("a", "running"), wants("cd ..\nrm -r\u3164shop"))
    assert "It wants to run this.\ncd ..\nrm -r\\u3164shop\nDeny" in shown_text(card)
    assert not card.approval.approve_button.is_settled


def test_enter_never_approves_and_space_does(controls, question, qtbot):
    question.approve_button.setFocus()
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
        qtbot.keyClick(question.approve_button, key)
    assert controls.commands == []
    qtbot.keyClick(question.approve_button, Qt.Key.Key_Space)
    assert controls.commands == [("approve", "asks a", True)]


def test_a_button_that_has_just_moved_takes_no_click(
    window, play, controls, question, qtbot, click
):
    button = question.approve_button
    qtbot.mousePress(button, Qt.MouseButton.LeftButton)
    play(Problem(source="a", message="This banner pushes everything down."))
    qtbot.waitUntil(lambda: not button.is_settled)
    qtbot.mouseRelease(button, Qt.MouseButton.LeftButton)
    click(button)
    assert controls.commands == []
    qtbot.waitUntil(lambda: button.is_settled)
    click(button)
    assert controls.commands == [("approve", "asks a", True)]


def test_a_second_press_does_not_approve_the_next_call(
    window, play, controls, question, qtbot, click
):
    question.approve_button.setFocus()
    play(*asks("b"), updated("a", "running"))
    following = window.panel.cards()[0].approval.approve_button
    assert window.focusWidget() is window.panel.cards()[1].fold_button
    click(following)
    qtbot.keyClick(following, Qt.Key.Key_Space)
    assert controls.commands == []


def test_a_question_comes_into_view_and_takes_no_focus(window, play):
    window.tabs.setCurrentWidget(window.plugins)
    play(*asks("a"), *asks("b"), *(started(str(number)) for number in range(PAGE)))
    first, second, *_ = window.panel.cards()
    first.set_open(False)
    assert (first.call.call_id, second.call.call_id) == ("a", "b")
    assert first.approval.approve_button.isVisible()
    assert window.tabs.tabText(0) == "Activity · 2 to approve"
    assert window.focusWidget() is window.composer.entry


def test_long_arguments_are_whole_and_hide_no_short_one(window, play, qtbot):
    body = "x" * 1_000_000
    play(*asks("a", body=body, to="Eve"))
    (card,) = window.panel.cards()
    first, *rest = card.approval.arguments.toPlainText().split("\n")
    assert (first, "".join(rest)) == ('to: "Eve"', f'body: "{body}"')
    qtbot.waitUntil(lambda: "Scroll to see all 1,000,018 characters." in shown_text(card))


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ({"to": "é日本😀"}, 'to: "é日本😀"'),
        ({"to": "a\u202eb\u200b\u2028\xa0\x7f"}, r'to: "a\u202eb\u200b\u2028\xa0\x7f"'),
        ({"to": ["\U000e0041\ufe0f\u3164\ud800"]}, r'to: ["\U000e0041\ufe0f\u3164\ud800"]'),
        ({"to": "\\u202e\n"}, r'to: "\\u202e\n"'),
        ({"a: 1\nb": 2}, r'"a: 1\nb": 2'),
    ],
)
def test_nothing_in_the_arguments_is_invisible(values, shown):
    assert exact_arguments(values) == shown
