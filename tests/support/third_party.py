"""Builds the third-party Realtime server's environment, and runs the server."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parents[1] / ".tools" / "third-party-realtime"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def build_environment():
    """Apart from ours, since the server pins an old `openai`."""
    uv = os.environ.get("UV") or shutil.which("uv")
    assert uv, "This test needs uv. Put it on PATH, or name it in the variable UV."
    if not PYTHON.exists():
        subprocess.run([uv, "venv", "-q", "--clear", "-p", sys.executable, ENVIRONMENT], check=True)
    requirements = HERE / "third_party_requirements.txt"
    subprocess.run([uv, "pip", "sync", "-q", "-p", PYTHON, requirements], check=True)


@contextmanager
def third_party_server(*transcripts):
    build_environment()
    # -P, or the modules beside the script would hide those of the same name.
    command = [PYTHON, "-P", HERE / "third_party_realtime_server.py", *transcripts]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"ws://127.0.0.1:{int(process.stdout.readline())}/v1/realtime"
        finally:
            process.kill()
