import sys

import numpy as np
import pytest

from meanwhile.audio.base import VoiceBegan, VoiceEnded, VoicePaused
from meanwhile.audio.choices import AudioChoices
from meanwhile.audio.samples import from_pcm
from meanwhile.core.conductor.facts import MicrophoneChanged, PlaybackEnded, PlaybackMoved
from meanwhile.core.events import Problem, ProblemSolved
from meanwhile.core.sound import Sound
from meanwhile.system.errors import MeanwhileError
from tests.support.acoustics import RATE, length_and_pitch, likeness, pause, spoken

WAKE_WORD = {"listening": "wake-word", "wake_word": "Okay Nabu"}
ONE_TURN = [MicrophoneChanged(True), VoiceBegan(), VoiceEnded(), MicrophoneChanged(False)]


async def hear(rig, *parts):
    """Gives the turns and the changes of the microphone that came of it."""
    samples = np.concatenate([spoken(p) if isinstance(p, str) else pause(p) for p in parts])
    rig.say(samples)
    await rig.wait(len(samples) / RATE)
    return story(rig)


def story(rig):
    return rig.all(MicrophoneChanged | VoiceBegan | VoiceEnded)[1:]


async def run_out_of_time(rig):
    listener = rig.audio._listener
    assert listener._awake
    listener.doze()
    listener._time_is_up()
    await rig.wait(0)


async def test_a_held_key_makes_one_turn_whatever_the_pauses_and_the_judgement(rig):
    await rig.start(expect=False, listening="push-to-talk")
    assert await hear(rig, "Not for you", 1) == []
    rig.audio.set_talking(True)
    await hear(rig, "Remind me to", 0.5)
    rig.audio.end_after(0)
    assert await hear(rig, 1, "water the plants") == ONE_TURN[:2]
    rig.audio.set_talking(False)
    assert await hear(rig, 0.3, "Not for you", 1) == ONE_TURN


async def test_a_key_pressed_in_silence_holds_the_speech_and_makes_no_turn(rig):
    await rig.start(expect=False, listening="push-to-talk")
    rig.play()
    await rig.run(lambda: rig.all(PlaybackMoved))
    rig.audio.set_talking(True)
    await rig.wait(2)
    assert not rig.speaker.samples[-44_100:].any()
    rig.audio.set_talking(False)
    await rig.until(PlaybackEnded("a"))
    assert story(rig) == [MicrophoneChanged(True), MicrophoneChanged(False)]


async def test_toggling_mutes_an_open_microphone(rig):
    await rig.start()
    rig.audio.toggle()
    await hear(rig, "Not for you", 1)
    rig.audio.toggle()
    assert await hear(rig, "Hello", 1) == [MicrophoneChanged(False), *ONE_TURN[:3]]


@pytest.mark.parametrize("ended_by", ["silence", "toggle"])
async def test_toggling_starts_one_turn_in_place_of_the_key(rig, ended_by):
    await rig.start(expect=False, listening="push-to-talk")
    rig.audio.toggle()
    await hear(rig, 1, "What time is it?")
    if ended_by == "toggle":
        rig.audio.toggle()
    assert await hear(rig, 0.3 if ended_by == "toggle" else 1) == ONE_TURN


@pytest.mark.parametrize("blocks", range(8))  # every way in which the words can lie across frames
async def test_a_wake_word_is_cut_from_the_request_that_follows_in_the_same_breath(rig, blocks):
    await rig.start(expect=False, **WAKE_WORD)
    await rig.wait(blocks / 50)
    assert await hear(rig, 1, "Not for you", 2) == []
    assert await hear(rig, "Okay Nabu", 0.05, "What time is it?", 1) == ONE_TURN[:3]
    turn = from_pcm(b"".join(sound.pcm for sound in rig.all(Sound)))
    request = spoken("What time is it?")
    assert likeness(request[: RATE // 2], turn) > 0.9
    assert length_and_pitch(turn, RATE)[0] < len(request) / RATE + 0.1
    assert rig.speaker.samples.any()  # the chime


async def test_a_wake_word_alone_is_no_turn_and_it_listens_only_for_a_while(rig):
    await rig.start(expect=False, **WAKE_WORD)
    assert await hear(rig, 2, "Okay Nabu", 2) == [MicrophoneChanged(True)]
    await run_out_of_time(rig)
    assert await hear(rig, "Not for you", 1) == [MicrophoneChanged(True), MicrophoneChanged(False)]


async def test_an_answer_to_the_assistant_needs_no_wake_word(rig):
    await rig.start(expect=False, **WAKE_WORD)
    rig.play(0.1)
    await rig.until(PlaybackEnded("a"))
    assert await hear(rig, 1, "Yes please", 1) == ONE_TURN[:3]


@pytest.mark.parametrize("opened_by", ["window", "click", "hotkey", "toggle", "wake word"])
async def test_a_conversation_has_many_turns_and_no_sound_passes_before_or_after(rig, opened_by):
    await rig.start(expect=False, listening="conversation", wake_word="Okay Nabu")
    assert await hear(rig, 1, "Not for you", 2) == rig.all(Sound) == []
    match opened_by:
        case "window":
            rig.audio.set_shown(True)
        case "click":
            rig.audio.set_muted(False)
        case "hotkey":
            rig.audio.set_talking(True)
            rig.audio.set_talking(False)
        case "toggle":
            rig.audio.toggle()
        case "wake word":
            await hear(rig, "Okay Nabu")
    assert await hear(rig, 1, "Hello", 1.5, "Thank you", 1) == ONE_TURN[:3] + ONE_TURN[1:3]
    await run_out_of_time(rig)
    sounds = len(rig.all(Sound))
    assert (await hear(rig, "Not for you", 1))[5:] == [MicrophoneChanged(False)]
    assert len(rig.all(Sound)) == sounds


async def test_a_conversation_outlasts_a_slow_answer_but_not_the_window(rig):
    await rig.start(expect=False, listening="conversation")
    rig.audio.set_shown(True)
    rig.audio.set_busy(True)
    await run_out_of_time(rig)
    assert story(rig) == [MicrophoneChanged(True)]
    rig.audio.set_shown(False)
    assert await hear(rig, "Not for you", 1) == [MicrophoneChanged(True), MicrophoneChanged(False)]


async def test_neither_a_timers_speech_nor_a_muted_window_opens_a_conversation(rig):
    await rig.start(expect=False, listening="conversation")
    rig.audio.set_busy(True)
    rig.play(0.1)
    await rig.until(PlaybackEnded("a"))
    rig.audio.set_busy(False)
    assert await hear(rig, 1, "Not for you", 1) == []
    rig.audio.set_muted(True)
    rig.audio.set_shown(True)
    assert await hear(rig, 1, "Not for you", 1) == [MicrophoneChanged(False)]


async def test_a_wake_word_that_cannot_load_is_a_problem_until_another_way_is_chosen(
    rig, monkeypatch
):
    monkeypatch.setitem(sys.modules, "pymicro_wakeword", None)
    await rig.start(expect=False, **WAKE_WORD)
    await rig.run(lambda: rig.all(Problem))
    assert "choose push-to-talk" in rig.all(Problem)[0].message
    rig.audio.configure(AudioChoices())
    assert await hear(rig, "Hello", 1) == ONE_TURN[:3]
    assert [solved.source for solved in rig.all(ProblemSolved)] == ["wake word"]


async def test_a_pause_that_is_judged_unfinished_does_not_end_the_turn(rig):
    await rig.start()
    await hear(rig, "Remind me to", 0.45)
    assert VoicePaused() in rig.outputs
    rig.audio.end_after(1.6)
    assert await hear(rig, 0.55, "water the plants", 1) == [VoiceBegan(), VoiceEnded()]


async def test_speech_yields_to_a_voice_while_the_event_loop_is_busy(rig):
    await rig.start()
    rig.audio.add("a", Sound(np.tile(np.int16([3000, 0, -3000, 0]), 40_000).tobytes(), RATE))
    rig.audio.open_gate("a")
    await rig.wait(2)
    rig.say(spoken("Wait a moment"))
    for _ in range(15):  # with no turn for the loop
        rig.library.run_block()
        rig.let_the_ear_catch_up()
    assert story(rig) == []
    assert rig.speaker.samples[-44_100:].any()
    assert not rig.speaker.samples[-4410:].any()


def test_an_unknown_wake_word_is_refused_with_the_choices():
    with pytest.raises(MeanwhileError, match="Hey Jarvis, Okay Nabu"):
        AudioChoices(wake_word="Computer")
