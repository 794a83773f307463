import asyncio
import json

import numpy as np
import pytest
import soundfile

from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.audio.files import FileAudio, read_sound
from meanwhile.audio.samples import from_pcm, power, to_sound
from meanwhile.core.conductor.facts import MicrophoneChanged, PlaybackEnded, PlaybackMoved
from meanwhile.system.errors import MeanwhileError
from tests.support.acoustics import (
    SHARED_DATA,
    length_and_pitch,
    needs_shared_data,
    pause,
    spoken,
    tone,
)


async def started(save_to=None):
    audio, outputs = FileAudio(save_to), []
    await audio.start(outputs.append)
    await asyncio.sleep(0)
    assert outputs == [MicrophoneChanged(True)]
    outputs.clear()
    return audio, outputs


async def utterance_of(sound):
    audio, outputs = await started()
    assert await audio.speak(sound)
    assert (outputs[0], outputs[-1]) == (VoiceBegan(), VoiceEnded())
    return b"".join(frame.pcm for frame in outputs[1:-1])


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 8_000, 1), ("a.flac", 44_100, 2), ("a.ogg", 48_000, 6), ("a.mp3", 22_050, 2)],
)
def test_any_recording_is_read_as_16_khz_mono(tmp_path, name, rate, channels):
    soundfile.write(tmp_path / name, np.tile(from_pcm(tone(1, rate).pcm), (channels, 1)).T, rate)
    sound = read_sound(tmp_path / name)
    assert sound.rate == 16_000
    assert length_and_pitch(from_pcm(sound.pcm), 16_000) == pytest.approx((1, 440), rel=0.02)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "as sound"), (b"words" * 99, "as sound")]
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.wav"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(MeanwhileError, match=rf"bad\.wav.*{cause}"):
        read_sound(path)


@pytest.mark.parametrize("gain", [1, 0.01])
async def test_a_recording_with_a_long_pause_is_one_whole_utterance(gain):
    words = gain * np.concatenate([spoken("Remind me to"), pause(2), spoken("water the plants")])
    pcm = await utterance_of(to_sound(np.concatenate([pause(3), words, pause(3)])))
    assert to_sound(words).pcm in pcm
    assert len(pcm) / 2 < len(words) + 1.5 * 16_000


@needs_shared_data
async def test_real_recordings_come_through_uncut():
    folder = SHARED_DATA / "speech"
    for line in (folder / "cases.jsonl").read_text().splitlines():
        sound = read_sound(folder / json.loads(line)["file"])
        kept = await utterance_of(sound)
        # From 0.3 s on, since some begin with the pop of their microphone.
        tenths = [sound.pcm[at : at + 3200] for at in range(9600, len(sound.pcm), 3200)]
        loud = max(power(from_pcm(tenth)) for tenth in tenths) / 4
        assert all(tenth in kept for tenth in tenths if power(from_pcm(tenth)) > loud), line


@pytest.mark.parametrize(
    "samples", [pause(0), pause(2), np.random.default_rng(0).normal(0, 0.01, 32_000)]
)
async def test_a_recording_with_no_voice_is_no_utterance(samples):
    audio, outputs = await started()
    assert not await audio.speak(to_sound(samples))
    assert outputs == []


async def test_only_what_passes_the_gate_is_played_and_saved(tmp_path):
    audio, outputs = await started(tmp_path / "out.wav")
    audio.add("held", tone(3, 16_000, pitch=900))
    audio.add("dropped", tone(3, 16_000, pitch=900))
    audio.open_gate("dropped")
    audio.discard("dropped")
    audio.add("a", tone(0.5, 22_050))
    audio.open_gate("a")
    assert outputs == []
    await asyncio.sleep(0)
    audio.add("a", tone(0.5, 22_050))
    audio.finish("a")
    await asyncio.sleep(0)
    assert outputs == [PlaybackMoved("a", 0.5), PlaybackMoved("a", 1), PlaybackEnded("a")]
    assert (audio.played("a"), audio.played("held")) == (1, 0)
    await audio.close()
    saved = soundfile.read(tmp_path / "out.wav")
    assert length_and_pitch(*saved) == pytest.approx((1, 440), rel=0.01)


async def test_the_file_is_valid_when_nothing_was_said(tmp_path):
    await FileAudio(tmp_path / "out.wav").close()
    assert soundfile.info(tmp_path / "out.wav").frames == 0


async def test_a_file_that_cannot_be_saved_is_named(tmp_path):
    with pytest.raises(MeanwhileError, match=r"out\.wav: No such file"):
        await FileAudio(tmp_path / "absent" / "out.wav").close()
