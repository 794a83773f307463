"""The figures of docs/benchmarks.md: python -m tests.benchmarks.speed [PART...] [--turns N]

Each part runs in a process of its own, so that one that fails or hangs loses no other.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from tests.benchmarks.speed.contestants import EVERYONE, ended_with_its_children
from tests.benchmarks.speed.tones import MOST_RESULTS

PATIENCE = 60 * 60
_ENDING = (signal.SIGINT, signal.SIGTERM)


def _part(name):
    return import_module(f"{__package__}.{name}")


PARTS = {
    "delay": lambda options: _part("delay").run(options.turns, options.programs),
    "load": lambda options: _part("delay").run_under_load(options.turns),
    "idle": lambda options: _part("idle").run(options.turns),
    "window": lambda options: _part("window").run(options.turns),
    "once": lambda options: _part("once").run(options.interruptions, options.programs),
    "local": lambda options: _part("local").run(options.turns, options.released),
    "tokens": lambda options: _part("tokens").run(options.llama_bench),
}
SEPARATE = ("soak", "panel")
"""Benchmarks with a command of their own."""


def parse():
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    names = [*PARTS, *SEPARATE]
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(names)}; default all")
    parser.add_argument("--turns", type=int, default=30, metavar="N")
    parser.add_argument("--interruptions", type=int, default=100, metavar="N", help="for once")
    parser.add_argument("--programs", nargs="+", choices=EVERYONE, default=EVERYONE)
    parser.add_argument(
        "--released",
        type=lambda text: Path(text).absolute(),
        metavar="FOLDER",
        help="for local: a checkout of the released version, with its .venv; default one from git",
    )
    parser.add_argument(
        "--llama-bench",
        type=lambda text: Path(text).absolute(),
        metavar="PROGRAM",
        help="for tokens: llama.cpp's benchmark, built for this processor",
    )
    parser.add_argument("--here", choices=PARTS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.parts if name not in names]:
        parser.error(f"There is no part {unknown[0]}. Choose from: {', '.join(names)}.")
    if options.turns < 1 or not 0 < options.interruptions < MOST_RESULTS:
        parser.error(f"It takes at least 1 turn, and 1 to {MOST_RESULTS - 1} interruptions.")
    if options.released and not (options.released / ".venv/bin/python").exists():
        parser.error(f"{options.released} has no .venv. Run ./run --version there first.")
    if options.llama_bench and not options.llama_bench.is_file():
        parser.error(f"There is no {options.llama_bench}.")
    options.parts = options.parts or names
    return options


def succeeds(name):
    own = [__package__, *sys.argv[1:], "--here", name]
    module = [f"tests.benchmarks.{name}"] if name in SEPARATE else own
    screen = {"QT_QPA_PLATFORM": "offscreen"} if name == "panel" else {}
    process = subprocess.Popen(
        [sys.executable, "-u", "-m", *module],
        cwd=Path(__file__).parents[3],
        env=os.environ | screen,
    )
    with ended_with_its_children(process, patience=10), suppress(subprocess.TimeoutExpired):
        process.wait(PATIENCE)
    return process.returncode == 0


def cut_short(*_):
    """Only once, so that no second signal interrupts the figures that a part then prints."""
    for number in _ENDING:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main():
    options = parse()
    for number in _ENDING:
        signal.signal(number, cut_short)
    if options.here:
        PARTS[options.here](options)
        return 0
    failed = []
    for name in options.parts:
        print(f"\n## {name}", flush=True)
        began = time.monotonic()
        if not succeeds(name):
            failed.append(name)
        print(f"({name} took {time.monotonic() - began:.0f} s)", flush=True)
    return f"These parts did not finish: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Cut short.")
