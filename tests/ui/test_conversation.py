import pytest
from PySide6.QtCore import Qt

from meanwhile.core.controls import MAX_TYPED
from meanwhile.core.events import AssistantSaid, AssistantSpeaking, UserSaid, UserSpeaking
from meanwhile_ui.views.conversation import PAGE
from tests.support.shown import shown_text


def said(window):
    return [(bubble.speaker, shown_text(bubble)) for bubble in window.conversation.bubbles()]


def test_a_caption_gives_way_to_what_was_heard(window, play):
    play(AssistantSpeaking(text="One two three", speech_id="s"))
    assert said(window) == [("assistant", "One two three\nSpeaking…")]
    play(UserSaid(text="Wait"), AssistantSaid(text="One", speech_id="s", interrupted=True))
    assert said(window) == [("assistant", "One\nInterrupted"), ("user", "Wait")]


def test_the_users_words_show_as_they_come_and_give_way_to_the_final_ones(window, play):
    play(UserSaid(text="Hello"), UserSpeaking(text="Set a"), UserSpeaking(text="Set a <b>time"))
    assert said(window) == [("user", "Hello"), ("user", "Set a <b>time\nHearing…")]
    play(UserSaid(text="Set a timer."), UserSpeaking(text=""))
    assert said(window) == [("user", "Hello"), ("user", "Set a timer.")]


def test_live_words_that_made_no_turn_leave_no_bubble(window, play):
    play(UserSpeaking(text="Um"), UserSpeaking(text=""))
    assert said(window) == []


def test_speech_of_which_nothing_was_heard_leaves_no_bubble(window, play):
    play(AssistantSpeaking(text="One", speech_id="s"))
    play(AssistantSaid(text="", speech_id="s", interrupted=True))
    assert said(window) == []


def test_enter_sends_what_was_typed_unless_it_is_blank(window, controls, qtbot):
    for text in ("  ", " hello "):
        qtbot.keyClicks(window.focusWidget(), text)
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Return)
    assert controls.commands == [("say", "hello")]
    assert window.composer.entry.text() == ""


@pytest.mark.parametrize(("length", "stays"), [(MAX_TYPED, False), (MAX_TYPED + 1, True)])
def test_a_text_that_is_too_long_stays_in_the_box(window, controls, length, stays):
    window.composer.entry.setText("x" * length)
    window.composer.send_button.click()
    assert controls.commands == [("say", "x" * length)]
    assert len(window.composer.entry.text()) == length * stays


def test_earlier_messages_are_a_click_away(window, play):
    play(*(UserSaid(text=str(n)) for n in range(PAGE + 5)))
    assert said(window)[0] == ("user", "5")
    window.conversation.more_button.click()
    assert said(window)[0] == ("user", "0")


def test_it_follows_the_end_unless_the_user_has_scrolled_up(window, play, qtbot):
    bar = window.conversation.verticalScrollBar()
    play(*(UserSaid(text=str(n)) for n in range(PAGE)))
    qtbot.waitUntil(lambda: bar.value() == bar.maximum() > 100)
    bar.setValue(100)
    end = bar.maximum()
    play(UserSaid(text="more"))
    qtbot.waitUntil(lambda: bar.maximum() > end)
    assert bar.value() == 100
    assert said(window)[0] == ("user", "0")
