"""`LiveAudio` on real PortAudio."""

import contextlib
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from tests.support import audio_child
from tests.support.acoustics import RATE, pause, spoken
from tests.support.virtual_audio import virtual_sound_card

LISTENING = "MicrophoneChanged(listening=True)"
ENDED = "PlaybackEnded(speech_id='reply', audible=True)"


@contextlib.contextmanager
def live_audio(card):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, audio_child.__file__]
    with subprocess.Popen(command, env=card.env, text=True, bufsize=1, **pipes) as child:
        try:
            yield child
            _, errors = child.communicate(timeout=30)
            assert (child.returncode, errors) == (0, "")
        finally:
            child.kill()


def read_until(child, *wanted):
    lines = []
    while not set(wanted) <= set(lines):
        lines.append(child.stdout.readline().strip())
        assert lines[-1], child.stderr.read()
    return lines


@pytest.fixture
def question(tmp_path):
    path = tmp_path / "question.wav"
    soundfile.write(path, np.concatenate([pause(1), spoken("What time is it?")]), RATE)
    return path


def test_it_plays_a_reply_and_hears_only_the_question_after_it(tmp_path, question):
    reply = spoken("It is a quarter past three in the afternoon.", "en-us+f3")
    soundfile.write(tmp_path / "reply.wav", reply, RATE)
    with virtual_sound_card(echo=0.33, echo_delay=150) as card, live_audio(card) as child:
        read_until(child, LISTENING)
        with card.record(tmp_path / "speaker.wav"):
            print(tmp_path / "reply.wav", file=child.stdin)
            assert read_until(child, ENDED) == [ENDED]
            card.speak(question)
        assert read_until(child, "VoiceEnded()") == ["VoiceBegan()", "VoiceEnded()"]
    recorded, rate = soundfile.read(tmp_path / "speaker.wav")
    assert np.sum(recorded**2) / rate == pytest.approx(np.sum(reply**2) / RATE, rel=0.2)


def test_it_waits_quietly_for_the_sound_server_and_then_listens(question):
    with virtual_sound_card() as card:
        card.unplug()
        with live_audio(card) as child:
            read_until(child, "problem microphone", "problem speaker")
            card.plug()
            read_until(child, "problem_solved microphone", "problem_solved speaker", LISTENING)
            card.speak(question)
            assert read_until(child, "VoiceEnded()") == ["VoiceBegan()", "VoiceEnded()"]


def test_it_exits_cleanly_while_it_is_still_starting():
    with virtual_sound_card() as card, live_audio(card):
        pass  # `live_audio` checks the exit status and standard error
