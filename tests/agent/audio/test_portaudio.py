import subprocess
import sys

SCRIPT = """
import ctypes, sys
from meanwhile.audio.native_stderr import quiet

with quiet():
    ctypes.CDLL(None).perror(b"from C")
    print("from Python", file=sys.stderr, flush=True)
ctypes.CDLL(None).perror(b"afterwards")
"""


def test_silencing_portaudio_loses_none_of_the_programs_own_messages():
    printed = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True).stderr
    assert [line.split(":")[0] for line in printed.splitlines()] == ["from Python", "afterwards"]
