import sys
import threading
from unittest.mock import Mock

import numpy as np
import pytest

from meanwhile.audio import dead_microphone, front_end
from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.audio.choices import AudioChoices
from meanwhile.audio.live import DeviceCheck, check_devices
from meanwhile.audio.portaudio import SoundCard
from meanwhile.audio.samples import Format
from meanwhile.core.conductor.facts import MicrophoneChanged, PlaybackEnded, PlaybackMoved
from meanwhile.core.events import Problem, ProblemSolved
from meanwhile.core.sound import Sound
from meanwhile.system.errors import MeanwhileError
from tests.fakes.sound_devices import FakeDevice, FakeSoundDevice
from tests.support.acoustics import length_and_pitch, spoken


async def test_each_device_opens_in_its_own_format(rig, monkeypatch):
    await rig.start()
    await rig.check_tones(monkeypatch)
    assert rig.all(Problem) == []


async def test_a_headset_changes_its_format_when_its_microphone_opens(rig, monkeypatch):
    rig.microphone.format = Format(24_000, 1)
    rig.microphone.on_open = lambda: setattr(rig.speaker, "format", Format(24_000, 1))
    await rig.start()
    await rig.check_tones(monkeypatch)
    assert rig.all(Problem) == []


@pytest.mark.parametrize("with_error", [True, False])
@pytest.mark.parametrize("is_default", [True, False])
async def test_a_lost_microphone_is_found_under_another_index(rig, with_error, is_default):
    rig.card = SoundCard(lambda: rig.library, lambda: None)  # the system gives no hint
    await rig.start()
    rig.library.unplug(rig.microphone, with_error=with_error)
    await rig.until(MicrophoneChanged(False))
    assert "“Desk mic” has stopped working" in rig.all(Problem)[0].message
    rig.microphone.is_default = is_default
    webcam = FakeDevice("Webcam", "input", rig.microphone.format, is_default=False)
    rig.library.devices = [webcam, rig.speaker, rig.microphone]
    await rig.hear_words()
    assert [solved.source for solved in rig.all(ProblemSolved)] == ["microphone"]
    assert [change.listening for change in rig.all(MicrophoneChanged)] == [True, False, True]


async def test_a_microphone_that_is_lost_in_mid_utterance_ends_it(rig):
    await rig.start()
    rig.say(np.tile(spoken("What time is it?"), 30))
    await rig.until(VoiceBegan())
    rig.library.unplug(rig.microphone)
    await rig.until(MicrophoneChanged(False))
    assert rig.all(VoiceEnded) == [VoiceEnded()]


async def test_a_microphone_that_gives_only_zeros_is_reported_until_its_first_sound(
    rig, monkeypatch
):
    monkeypatch.setattr(dead_microphone, "PATIENCE_SECONDS", 1)
    await rig.start()
    await rig.run(lambda: rig.all(Problem))
    await rig.hear_words()
    await rig.wait(2)
    [problem] = rig.all(Problem)
    assert "“Desk mic” gives only silence" in problem.message
    assert [solved.source for solved in rig.all(ProblemSolved)] == ["microphone"]
    assert rig.all(MicrophoneChanged) == [MicrophoneChanged(True)]


async def test_a_microphone_that_opens_but_never_delivers_is_a_problem(rig):
    rig.microphone.stalled = True
    await rig.start(expect=False)
    assert [problem.source for problem in rig.all(Problem)] == ["microphone"]


async def test_without_a_microphone_it_says_so_once_and_speaks_undisturbed(rig):
    rig.library = FakeSoundDevice(rig.speaker)
    await rig.start(expect=False)
    await rig.run(lambda: rig.library.scans > 3)
    rig.play()
    await rig.until(PlaybackEnded("a"))
    assert length_and_pitch(rig.speaker.samples, 44_100) == pytest.approx((1, 440), rel=0.01)
    assert len(rig.all(Problem)) == 1


async def test_without_a_speaker_it_listens_and_speech_ends_unheard(rig):
    rig.library = FakeSoundDevice(rig.microphone)
    await rig.start()
    await rig.hear_words()
    rig.play()
    await rig.until(PlaybackEnded("a", audible=False))
    assert [problem.source for problem in rig.all(Problem)] == ["speaker"]
    assert rig.audio.played("a") == 0


@pytest.mark.parametrize("with_error", [True, False])
async def test_a_speaker_that_dies_in_mid_speech_ends_it_unheard(rig, with_error):
    await rig.start()
    rig.play(60)
    await rig.run(lambda: rig.all(PlaybackMoved))
    rig.library.unplug(rig.speaker, with_error=with_error)
    await rig.until(PlaybackEnded("a", audible=False))


async def test_muting_ends_the_utterance_and_nothing_is_heard_until_unmuted(rig):
    await rig.start()
    rig.say(np.tile(spoken("What time is it?"), 5))
    await rig.until(VoiceBegan())
    assert rig.audio.level > 0
    rig.outputs.clear()
    rig.audio.set_muted(True)
    assert rig.outputs == []  # never from within the call
    await rig.run(lambda: not rig.microphone.pcm and len(rig.outputs) >= 2)
    assert [o for o in rig.outputs if not isinstance(o, Sound)] == rig.outputs[-2:]
    assert rig.outputs[-2:] == [VoiceEnded(), MicrophoneChanged(False)]
    assert rig.audio.level == 0
    rig.outputs.clear()
    rig.audio.set_muted(False)
    await rig.hear_words()
    assert rig.outputs[:2] == [MicrophoneChanged(True), VoiceBegan()]


async def test_a_missing_portaudio_is_explained(rig, monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    rig.card = SoundCard()
    await rig.start(expect=False)
    await rig.run(lambda: len(rig.all(Problem)) == 2)
    assert all("PortAudio sound library is missing" in p.message for p in rig.all(Problem))


async def test_a_detector_that_cannot_load_is_a_problem_and_speech_still_plays(rig, monkeypatch):
    def fail():
        raise MeanwhileError("Damaged.")

    monkeypatch.setattr(front_end, "VoiceDetector", fail)
    await rig.start(expect=False)
    rig.play(0.1)
    await rig.until(PlaybackEnded("a"))
    assert [problem.message for problem in rig.all(Problem)] == ["Damaged."]
    assert rig.all(MicrophoneChanged)[-1] == MicrophoneChanged(False)


async def test_a_hung_sound_system_is_a_problem_and_does_not_hold_up_closing(rig):
    released = threading.Event()
    rig.microphone.on_open = released.wait
    try:
        await rig.start(expect=False)
        await rig.audio.close()
    finally:
        released.set()
    assert "does not answer" in rig.all(Problem)[0].message


async def test_closing_releases_the_devices(rig):
    await rig.start()
    await rig.audio.close()
    await rig.run(lambda: not rig.library.streams)
    assert rig.all(Problem) == []


def test_the_check_names_each_device_or_what_is_wrong():
    library = FakeSoundDevice(FakeDevice("Desk mic", "input", Format(48_000, 2)))
    microphone, speaker = check_devices(SoundCard(lambda: library))
    assert microphone == DeviceCheck("microphone", True, "Desk mic, 48000 Hz")
    assert not speaker.ok
    assert speaker.detail.startswith("No speaker was found.")
    assert library.streams == []


@pytest.mark.parametrize("form", [Format(8_000, 1), Format(22_050, 2), Format(96_000, 2)])
async def test_any_rate_keeps_its_length_and_pitch(rig, monkeypatch, form):
    rig.microphone.format = rig.speaker.format = form
    await rig.start()
    await rig.check_tones(monkeypatch)


async def test_the_default_stands_in_for_a_chosen_device_until_it_returns(rig):
    headset = FakeDevice("Headset (hw:1,0)", "input", Format(16_000, 1), is_default=False)
    rig.library = FakeSoundDevice(rig.microphone, rig.speaker, headset)
    await rig.start(microphone=headset.name)
    assert await rig.audio.devices() == (["Desk mic", headset.name], ["Monitor"])
    assert rig.in_use() == [headset.name, "Monitor"]
    rig.library.unplug(headset)
    await rig.run(lambda: any("so “Desk mic” is in use" in p.message for p in rig.all(Problem)))
    await rig.hear_words()
    headset.name = "Headset (hw:2,0)"
    rig.library.devices.append(headset)
    await rig.run(lambda: rig.all(ProblemSolved))
    assert rig.in_use() == [headset.name, "Monitor"]


async def test_the_default_stands_in_for_a_chosen_device_that_will_not_open(rig):
    busy = FakeDevice("Headset", "input", Format(16_000, 1), is_default=False)
    busy.on_open = Mock(side_effect=FakeSoundDevice.PortAudioError("Device unavailable"))
    rig.library = FakeSoundDevice(rig.microphone, rig.speaker, busy)
    await rig.start(microphone="Headset")
    assert "could not be opened, so “Desk mic” is in use" in rig.all(Problem)[0].message
    await rig.hear_words()


@pytest.mark.parametrize("by", ["the user", "the system"])
async def test_speech_goes_on_when_the_speaker_is_switched(rig, by):
    other = FakeDevice("Headphones", "output", Format(16_000, 1), is_default=False)
    rig.library.devices.append(other)
    rig.library._initialize()
    await rig.start()
    rig.play(5)
    await rig.run(lambda: rig.all(PlaybackMoved))
    if by == "the user":
        rig.audio.configure(AudioChoices(speaker="Headphones"))
    else:
        rig.speaker.is_default, other.is_default = False, True
    await rig.until(PlaybackEnded("a"))
    parts = [length_and_pitch(d.samples, d.format.rate)[0] for d in (rig.speaker, other)]
    assert sum(parts) == pytest.approx(5, rel=0.01)
    assert rig.all(Problem) == []


async def test_a_speaker_that_keeps_running_dry_gets_a_larger_buffer_after_the_speech(rig):
    await rig.start()
    first = rig.library.streams[1].settings.latency
    rig.speaker.runs_dry = True
    rig.play()
    await rig.until(PlaybackEnded("a"))
    await rig.run(lambda: any(s.settings.latency == 2 * first for s in rig.library.streams[1:]))
    assert length_and_pitch(rig.speaker.samples, 44_100) == pytest.approx((1, 440), rel=0.01)


@pytest.mark.parametrize(("kind", "sounds"), [("turn", False), ("alert", True)])
async def test_a_chime_sounds_while_muted_unless_it_is_turned_off(rig, kind, sounds):
    await rig.start(turn_sound=False)
    rig.play(0.02)
    await rig.until(PlaybackEnded("a"))
    rig.audio.set_muted(True)
    rig.speaker.pcm.clear()
    rig.audio.chime(kind)
    await rig.wait(0.1)
    assert rig.speaker.samples.any() == sounds


async def test_a_sample_is_played_at_the_speakers_rate(rig):
    await rig.start()
    rig.play(0.02)
    await rig.until(PlaybackEnded("a"))
    rig.speaker.pcm.clear()
    tone = 8000 * np.sin(2 * np.pi * 440 * np.arange(12_000) / 24_000)
    rig.audio.play_sample(Sound(tone.astype("<i2").tobytes(), 24_000))
    await rig.wait(0.7)
    assert length_and_pitch(rig.speaker.samples, 44_100) == pytest.approx((0.5, 440), rel=0.01)


async def test_a_front_end_that_falls_behind_keeps_both_devices_in_step(rig, monkeypatch):
    await rig.start()
    calls, released = [], threading.Event()
    await rig.wait(0.1)
    monkeypatch.setattr(front_end.FrontEnd, "played", lambda *_: calls.append("s"))
    monkeypatch.setattr(front_end.FrontEnd, "heard", lambda *_: calls.append("m"))
    rig.audio._listener.front_end.order(lambda _: released.wait(30) and None)
    for _ in range(50):
        rig.library.run_block()
    released.set()
    rig.let_the_ear_catch_up()
    assert calls.count("s") >= 49
    assert "sss" not in "".join(calls)
