"""Builds the third-party Realtime server's environment, and runs the server."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parents[1] / ".tools" / "third-party-realtime"


def synced_environment(folder, requirements):
    """The Python of an environment in `folder` that has just those pinned packages."""
    uv = os.environ.get("UV") or shutil.which("uv")
    assert uv, "This needs uv. Put it on PATH, or name it in the variable UV."
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([uv, "venv", "-q", "--clear", "-p", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "sync", "-q", "-p", python, requirements], check=True)
    return python


@contextmanager
def third_party_server(*transcripts):
    # Apart from ours, since the server pins an old `openai`.
    python = synced_environment(ENVIRONMENT, HERE / "third_party_requirements.txt")
    # -P, or the modules beside the script would hide those of the same name.
    command = [python, "-P", HERE / "third_party_realtime_server.py", *transcripts]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"ws://127.0.0.1:{int(process.stdout.readline())}/v1/realtime"
        finally:
            process.kill()
