from PySide6.QtCore import Qt

from tests.support.shown import shown_text
from tests.ui.stream import started, updated


def ask(window, play, *choices):
    asked = updated("a", "waiting", "Which <b>branch</b>?", reason="question", choices=choices)
    play(started("a", "merge"), asked)
    (card,) = window.panel.cards()
    return card, asked.update.id


def test_a_click_on_a_choice_answers_and_the_question_goes_with_its_wait(window, play, controls):
    card, update_id = ask(window, play, "main", "R&D")
    assert "Which <b>branch</b>?" in shown_text(card)
    assert "Waiting for your answer" in shown_text(card)
    card.question.inputs[1].click()
    assert controls.commands == [("answer", update_id, "R&D")]
    play(updated("a", "running", ""))
    assert card.question is None


def test_words_are_typed_on_the_card(window, play, controls, qtbot):
    card, update_id = ask(window, play)
    box = card.question.inputs[0]
    qtbot.keyClick(box, Qt.Key.Key_Return)
    qtbot.keyClicks(box, "Heron")
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert controls.commands == [("answer", update_id, "Heron")]


def test_many_choices_make_a_list_with_none_chosen(window, play, controls):
    card, update_id = ask(window, play, *"abcdefg")
    picker, send = card.question.inputs
    send.click()
    picker.setCurrentIndex(6)
    send.click()
    assert controls.commands == [("answer", update_id, "g")]
