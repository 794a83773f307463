import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "code",
    [
        "from meanwhile.audio.detector import VoiceDetector; VoiceDetector()",
        "import meanwhile.engines.local.voice",
    ],
)
def test_onnxruntime_keeps_no_device_id(code, tmp_path):
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
