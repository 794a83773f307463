import pytest

from meanwhile.audio import dictated
from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.audio.live import LiveAudio
from meanwhile.core.conductor.facts import MicrophoneChanged
from meanwhile.core.sound import Sound
from meanwhile.system.errors import MeanwhileError
from tests.agent.audio.test_listener import hear
from tests.support.acoustics import RATE, spoken


def dictate(rig):
    taken = []
    rig.audio.begin_dictation(taken.append)
    return taken


@pytest.mark.parametrize("way", ["conversation", "open", "push-to-talk", "wake-word"])
async def test_dictated_speech_is_cut_only_at_long_pauses_and_reaches_no_session(rig, way):
    await rig.start(expect=way == "open", listening=way)
    taken = dictate(rig)
    await hear(rig, 0.5, "Dear Ann", 0.7, "thank you", 1.6, "See you soon")
    rig.audio.end_dictation()
    await hear(rig, 1)
    assert [type(each) for each in taken] == [Sound, Sound, type(None)]
    assert rig.all(Sound | VoiceBegan | VoiceEnded) == []
    assert rig.all(MicrophoneChanged) == [MicrophoneChanged(way == "open")]


async def test_a_muted_microphone_takes_the_last_word_whole_and_is_muted_again(rig):
    await rig.start(listening="open")
    rig.audio.set_muted(True)
    taken = dictate(rig)
    await hear(rig, 0.5)
    rig.say(words := spoken("See you tomorrow"))
    await rig.wait(len(words) / RATE - 0.2)
    rig.audio.end_dictation()
    await hear(rig, 1, "Not for you", 1)
    assert (taken[0].seconds >= len(words) / RATE, taken[1:]) == (True, [None])
    assert rig.all(Sound) == []


@pytest.mark.parametrize("by", ["muting", "talking", "toggling", "silence"])
async def test_what_else_ends_a_dictation(rig, monkeypatch, by):
    await rig.start(expect=False, listening="conversation")
    monkeypatch.setattr(dictated, "SILENCE_SECONDS", 0 if by == "silence" else 600)
    taken = dictate(rig)
    match by:
        case "muting":
            rig.audio.set_muted(True)
        case "talking":
            rig.audio.set_talking(True)
        case "toggling":
            rig.audio.toggle()
    await rig.run(lambda: taken)
    assert taken == [None]


async def test_a_turn_that_is_under_way_ends_where_dictation_begins(rig):
    await rig.start(listening="open")
    rig.say(spoken("What time is it in the south of France?"))
    await rig.until(VoiceBegan())
    taken = dictate(rig)
    await rig.run(lambda: taken)
    assert rig.outputs[-1] == VoiceEnded()


async def test_with_no_microphone_it_says_so():
    with pytest.raises(MeanwhileError, match="no microphone"):
        LiveAudio().begin_dictation(print)


async def test_speech_with_no_pause_is_cut_for_the_recogniser_and_nothing_is_lost(rig):
    await rig.start(listening="open")
    taken, words = dictate(rig), spoken("We went down to the sea and back again " * 16)
    await hear(rig, 0.5)
    rig.say(words)
    await rig.wait(len(words) / RATE + 2)
    seconds = [each.seconds for each in taken]
    assert (len(seconds), max(seconds) < 30, sum(seconds) >= len(words) / RATE) == (2, True, True)
