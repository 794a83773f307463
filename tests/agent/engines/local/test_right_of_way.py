"""With a real child process."""

import os
import subprocess
import sys

import pytest

from meanwhile.engines.local import right_of_way as module
from meanwhile.engines.local.cached_voice import CachedVoice
from meanwhile.engines.local.right_of_way import give_way, right_of_way

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="no process is held elsewhere")


@pytest.fixture
def child(monkeypatch):
    monkeypatch.setattr(module, "has_spare_cores", lambda: False)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        give_way(process)
        yield process
        process.kill()


def is_held(process):
    """Waits for its next change of state."""
    return os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WCONTINUED).si_code == os.CLD_STOPPED


def test_it_is_held_until_the_last_speech_model_is_done(child):
    with right_of_way():
        assert is_held(child)
        with right_of_way():
            pass
        assert os.waitid(os.P_PID, child.pid, os.WCONTINUED | os.WNOHANG) is None
    assert not is_held(child)
    assert child.communicate(b"on")[0] == b"on"


def test_a_voice_that_fails_lets_it_go_on(child):
    def fail(text):
        assert is_held(child)
        raise RuntimeError(text)

    with pytest.raises(RuntimeError):
        CachedVoice(fail).speak("Hello.")
    assert not is_held(child)
