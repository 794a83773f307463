import numpy as np
import pytest

from meanwhile.audio.front_end import FrontEnd
from meanwhile.audio.samples import Format, to_pcm
from tests.support.acoustics import (
    RATE,
    echo_of,
    likeness,
    mixed,
    needs_shared_data,
    pause,
    recording,
    spoken,
    utterances,
)


def reply():
    words = "The backup is still running, and I will tell you when it has finished."
    return np.concatenate([pause(0.3), spoken(words, "en-us+f3")])


def question():
    return spoken("What time is it?")


@pytest.mark.parametrize(
    ("gain", "delay", "harsh"),
    [
        (0.33, 0.15, False),
        (0.33, 0.45, False),
        (1, 0.1, False),
        (0.33, 0.23, True),
        (1, 0.15, True),
    ],
)
def test_the_first_reply_makes_no_turn_and_the_next_question_does(gain, delay, harsh):
    asked_at = len(reply()) / RATE + 1
    played = np.concatenate([reply(), pause(3)])
    heard = mixed(echo_of(played, gain, delay, harsh=harsh), question(), asked_at)
    [(noticed, samples)] = utterances(heard, played)
    assert asked_at < noticed < asked_at + 0.3
    assert likeness(question(), samples) > 0.95


@pytest.mark.parametrize("offset", range(0, 512, 64))
def test_nor_do_the_first_words_wherever_they_fall_in_a_frame(offset):
    played = np.concatenate([pause(0.3 + offset / RATE), reply()[: 3 * RATE // 2]])
    assert utterances(echo_of(played, 0.33, 0.23, harsh=True), played) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [((0.33, 0.2), (0.33, 0.35)), ((0.1, 0.2), (0.5, 0.2)), ((0, 0.2), (0.33, 0.2))],
    ids=["samples dropped", "volume raised", "headphones pulled out"],
)
def test_an_echo_that_changes_makes_no_turn(before, after):
    played, change = np.concatenate([reply(), pause(0.7)]), 2 * RATE
    heard = np.concatenate([echo_of(played, *before)[:change], echo_of(played, *after)[change:]])
    assert utterances(heard, played) == []


@pytest.mark.parametrize("gain", [0, 0.1, 0.33])
def test_an_interruption_is_noticed_soon_and_keeps_its_first_word(gain):
    played = reply()
    heard = mixed(echo_of(played, gain, 0.15), question(), 1.6)
    [(noticed, samples)] = utterances(heard, played)
    assert 1.6 < noticed < 1.9
    assert likeness(question()[: RATE // 4], samples) > 0.85


def suspected_at(heard, played):
    """When speech would be held back, in seconds."""
    front_end, form, block = FrontEnd(), Format(RATE, 1), RATE // 125
    for start in range(0, len(heard), block):
        front_end.played(to_pcm(played[start : start + block]), form)
        front_end.heard(to_pcm(heard[start : start + block]), form)
        if front_end.suspects_voice:
            return (start + block) / RATE
    return None


@pytest.mark.parametrize(("gain", "sooner"), [(0, 0.01), (0.33, 0)])
def test_speech_yields_to_a_voice_before_its_frame_is_whole(gain, sooner, monkeypatch):
    played, moments = np.tile(reply(), 2), np.arange(3.5, 6.5, 0.5)
    rooms = [mixed(echo_of(played, gain, 0.15), question(), at) for at in moments]
    early = np.array([suspected_at(heard, played) for heard in rooms])
    monkeypatch.setattr(FrontEnd, "_look_ahead", lambda _: None)
    assert all(early > moments)
    assert np.mean([suspected_at(heard, played) for heard in rooms] - early) > sooner


def test_quick_answers_to_short_replies_keep_their_first_words():
    okay = np.concatenate([spoken("Okay", "en-us+f3")[: RATE // 4], pause(2.25)])
    played = np.concatenate([reply(), pause(1), *[okay] * 8])
    heard = np.zeros_like(played)
    for turn in range(8):
        heard = mixed(heard, question(), len(reply()) / RATE + 1.5 + 2.5 * turn)
    found = utterances(heard, played)
    assert [likeness(question()[: RATE // 4], each) > 0.9 for _, each in found] == [True] * 8


@pytest.mark.parametrize("harsh", [False, True])
def test_an_interruption_is_heard_through_an_echo_that_is_as_loud(harsh):
    played = np.tile(reply(), 2)
    heard = mixed(echo_of(played, 1, 0.12, harsh=harsh), question(), 6)
    [(noticed, samples)] = utterances(heard, played)
    assert 6 < noticed < 6.4
    assert likeness(question(), samples) > 0.8


def fan(random, count):
    rumble = np.convolve(random.normal(size=count), np.hanning(40), "same")
    return 0.01 * rumble + 0.02 * np.sin(2 * np.pi * 120 * np.arange(count) / RATE)


def key_clicks(random, count):
    click = random.normal(size=400) * np.exp(-np.arange(400) / 60)
    return np.convolve(0.2 * (random.random(count) < 6 / RATE), click, "same")


def test_noise_makes_no_turn_and_the_words_after_it_make_one():
    random, minute = np.random.default_rng(0), 60 * RATE
    noises = [pause(60), fan(random, minute), key_clicks(random, minute)]
    [(noticed, _)] = utterances(np.concatenate([*noises, spoken("Thank you"), pause(1)]))
    assert noticed > 180


@needs_shared_data
def test_a_real_kitchen_makes_no_turn():
    assert utterances(recording("speech/noise/kitchen.wav")) == []


@needs_shared_data
@pytest.mark.parametrize("name", ["turn-taking", "double-talk"])
def test_a_recorded_echo_adds_no_turn_and_hides_none(name):
    heard, played, voice = (
        recording(f"echo/{name}_{track}.wav") for track in ("mic", "loopback", "near_end")
    )
    expected = [noticed for noticed, _ in utterances(voice)]
    assert expected
    assert [noticed for noticed, _ in utterances(heard, played)] == pytest.approx(expected, abs=0.3)
