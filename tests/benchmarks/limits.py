"""Tries each stated limit at a usual size, at ten times that, at the limit and past it.

    python -m tests.benchmarks.limits

Each try is `meanwhile ask` with the built-ins and a scripted model, in a process of its own
that has caps on memory and time. It runs on Linux.
"""

import contextlib
import io
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile

from meanwhile.engines.local.engine import LocalEngine
from meanwhile_app import main
from meanwhile_app.wiring import assembly
from tests.fakes.key_stores import no_real_keys
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.acoustics import RATE, spoken

MEMORY_CAP = 2**30
SECONDS_CAP = 60


def typed(characters, model):
    model.answers.append(Reply("Noted."))
    return [("Make a note that " + "the van comes and then we load it " * characters)[:characters]]


def audio(seconds, model):
    path = Path(os.environ["MEANWHILE_HOME"], "speech.wav")
    speech = spoken("What time is it?")
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for left in range(seconds * RATE, 0, -len(speech)):
            file.write(np.asarray(speech[:left]))
    model.transcripts.append("Hello.")
    model.answers.append(Reply("Noted."))
    return ["--audio", str(path)]


def calls(count, model):
    sums = [("calculator_evaluate", f'{{"expression": "{n} + 1"}}') for n in range(count)]
    model.answers.append(Reply(calls=tuple(sums)))
    return ["Go through my sums."]


def nesting(levels, model):
    nested = '{"expression": ' + "[" * (levels - 1) + "1" + "]" * (levels - 1) + "}"
    model.answers.append(Reply(calls=(("calculator_evaluate", nested),)))
    return ["Go through my sums."]


SIZES = {
    typed: (100, 1_000, 50_000, 500_000),
    audio: (5, 50, 300, 3_000),
    calls: (2, 20, 50, 1_000),
    nesting: (2, 20, 32, 100_000),
}


def try_once(limit, size):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    parts, said = FakeParts(ScriptedModel()), io.StringIO()
    arguments = limit(size, parts.script)
    with (
        no_real_keys(),
        patch.object(assembly, "create_engine", lambda *_: LocalEngine(parts)),
        contextlib.redirect_stdout(said),
        contextlib.redirect_stderr(said),
    ):
        began = time.process_time()
        status = main.run(["ask", *arguments])
    seconds = time.process_time() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    last = said.getvalue().strip().rpartition("\n")[2][:110]
    print(
        f"{limit.__name__} {size:,}: {seconds:.1f} s, {megabytes:.0f} MB, status {status}: {last}"
    )


def try_all():
    for limit, sizes in SIZES.items():
        for size in sizes:
            with tempfile.TemporaryDirectory() as home:
                command = [sys.executable, "-m", __spec__.name, limit.__name__, str(size)]
                environment = os.environ | {"MEANWHILE_HOME": home}
                subprocess.run(command, env=environment, timeout=SECONDS_CAP, check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        try_once(globals()[sys.argv[1]], int(sys.argv[2]))
    else:
        try_all()
