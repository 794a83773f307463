"""When the overlay is wanted, on virtual time."""

import math

import pytest

from meanwhile.core.events import (
    AssistantSaid,
    AssistantSpeaking,
    DictationUpdated,
    Problem,
    StateChanged,
    UserSaid,
    UserSpeaking,
)
from meanwhile_ui.models.session import SessionModel, WayOfListening
from meanwhile_ui.overlay.exchange import Exchange
from tests.ui.stream import replied, started, updated


class Story:
    def __init__(self, way, state):
        self.session = SessionModel()
        self.session.way = WayOfListening(way)
        self.exchange = Exchange(self.session)
        self.at(-100, state)

    def at(self, now, *stream):
        """A string is a state. Returns until when the overlay is wanted, or None if it is not."""
        for each in stream:
            event = StateChanged(state=each) if isinstance(each, str) else each
            self.session.apply(event)
            self.exchange.apply(event, now)
        return self.exchange.wanted_until if self.exchange.wanted_until > now else None


@pytest.fixture
def always_on():
    return Story("open", "listening")


def approval(call_id, **fields):
    return started(call_id, **fields), updated(call_id, "waiting", reason="approval")


def test_an_open_microphone_a_cough_a_problem_and_a_call_do_not_bring_it_up(always_on):
    assert always_on.exchange.wanted_until == -math.inf
    noise = ("hearing", "thinking", UserSpeaking(text=""), "listening", "reconnecting", "listening")
    work = (started("a"), updated("a", "running", "Copying"), updated("a", "done"))
    for event in (*noise, *work, Problem(source="speaker", message="Gone")):
        assert always_on.at(0, event) is None


def test_it_stays_from_the_first_word_until_the_reply_has_been_read(always_on):
    assert always_on.at(0, "hearing", UserSpeaking(text="What"))
    assert always_on.at(2, "thinking", UserSaid(text="What time?"), UserSpeaking(text="")) == 47
    assert always_on.at(20, "listening") == 21, "a gap between two states is bridged"
    assert always_on.at(20.5, "speaking", AssistantSpeaking(text="Ten", speech_id="s")) == math.inf
    assert always_on.at(90, AssistantSaid(text="Ten past.", speech_id="s"), "listening") == 95
    assert (always_on.exchange.words, always_on.exchange.reply) == ("What time?", "Ten past.")


def test_noise_cannot_keep_it_up(always_on):
    always_on.at(0, UserSaid(text="Hello"))
    shown = [now for now in range(1, 600) if always_on.at(now, "hearing", "thinking")]
    assert shown == list(range(1, 45))


@pytest.mark.parametrize("way", ["conversation", "push-to-talk", "wake-word"])
def test_it_shows_while_the_microphone_is_open_for_a_while_and_with_nothing_old(way):
    story = Story(way, "muted")
    story.at(-50, UserSaid(text="Earlier"), AssistantSaid(text="Old", speech_id="s"))
    assert story.at(0, "listening") == 45
    assert (story.exchange.words, story.exchange.reply) == ("", "")
    assert story.at(30, "muted") == 31


def test_live_words_that_made_no_turn_are_taken_away(always_on):
    always_on.at(0, UserSpeaking(text="Um"), UserSpeaking(text=""))
    assert always_on.exchange.words == ""


def test_dictation_keeps_it_up_through_any_pause(always_on):
    assert always_on.at(0, DictationUpdated(stage="listening"), "dictating") == math.inf
    always_on.at(100, DictationUpdated(stage="transcribing", text="Dear Ada,"))
    assert always_on.at(200, DictationUpdated(stage="ended", text="Dear Ada,"), "listening") == 201
    assert always_on.exchange.words == "Dear Ada,"


def test_once_hidden_by_the_user_only_news_brings_it_back(always_on):
    always_on.at(0, *approval("a"), "speaking", AssistantSpeaking(text="May", speech_id="s"))
    always_on.exchange.dismiss()
    more = AssistantSpeaking(text="May I?", speech_id="s")
    assert always_on.at(1, more, AssistantSaid(text="May I?", speech_id="s"), "listening") is None
    assert always_on.at(2, UserSaid(text="What time is it?")) == 7
    assert always_on.at(9, updated("a", "waiting", reason="approval")) == math.inf
    assert always_on.at(500, updated("a", "cancelled")) == 505


def test_it_shows_the_question_that_is_asked_aloud(always_on):
    def shown(*stream):
        always_on.at(0, *stream)
        return always_on.exchange.asking.call_id

    asks = updated("q", "waiting", reason="question")
    assert shown(started("job", job_id="j"), started("q"), asks) == "q"
    assert shown(*approval("step", job_id="j", parent_id="job")) == "q"
    assert shown(replied("step", "1", "approval", "scheduled")) == "step"
    assert shown(replied("q", "0", "question", "skipped")) == "step"
    assert shown(updated("step", "running")) == "q"
