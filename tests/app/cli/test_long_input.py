import re
import time

import numpy as np
import pytest
import soundfile

from meanwhile.core.conductor import floor
from tests.fakes.scripted_model import Reply
from tests.support.acoustics import RATE, spoken


def recording(path, seconds):
    soundfile.write(path, np.resize(spoken("What time is it?"), seconds * RATE), RATE)
    return path


@pytest.mark.parametrize("command", ["ask", "route"])
def test_ten_minutes_are_refused_before_the_engine_starts(meanwhile, parts, home, command):
    parts.failures.append(AssertionError("The engine was started"))
    outcome = meanwhile(command, "--audio", recording(home / "long.wav", 600))
    assert (outcome.status, outcome.out, len(parts.failures)) == (1, "", 1)
    assert "long.wav is longer than 5 minutes" in outcome.err


def test_a_text_past_the_limit_fails_the_command_before_any_input_runs(meanwhile, parts):
    outcome = meanwhile("ask", "Set a timer for five minutes", "x" * 50_001)
    assert (outcome.status, outcome.out) == (1, "")
    assert "50,001 characters" in outcome.err


def test_the_wait_for_a_transcript_grows_with_the_recording(meanwhile, parts, home, monkeypatch):
    monkeypatch.setattr(floor, "TRANSCRIPT_PATIENCE", 0)
    parts.transcribe = lambda sound, *_: time.sleep(0.3) or f"{sound.seconds:.0f} seconds"
    parts.script.answers.append(Reply("Noted."))
    outcome = meanwhile("--no-builtins", "ask", "--audio", recording(home / "long.wav", 20))
    assert re.fullmatch(r"You: 2[01] seconds\nMeanwhile: Noted.\n", outcome.out)
    assert not outcome.err


def test_a_voice_that_gives_no_words_is_reported(meanwhile, parts, home):
    parts.script.transcripts.append("")
    outcome = meanwhile("--no-builtins", "ask", "--audio", recording(home / "mumble.wav", 2))
    assert "no request was made out in" in outcome.err
