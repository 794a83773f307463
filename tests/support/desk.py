"""A virtual screen with a window manager, and other programs' windows on it."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.end_to_end.driver import virtual_screen

ROOT = Path(__file__).parents[2]
PATIENCE = 60


def wait_for(read, expected):
    deadline = time.monotonic() + PATIENCE
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert found == expected, found


@contextlib.contextmanager
def managed_screen():
    """Yields the variables that put a Qt program on it."""
    with virtual_screen() as variables:
        command = ["openbox", "--sm-disable", "--startup", "echo started"]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=os.environ | variables, **streams) as manager:
            try:
                manager.stdout.readline()
                yield variables
            finally:
                manager.kill()


class OtherApp:
    """Another program, with one text box that has the focus. Use it in a `with`."""

    def __init__(self, variables, name="Editor"):
        self._env = os.environ | variables
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tests.fakes.text_box", name],
            cwd=ROOT,
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        self.raise_window()
        return self

    def __exit__(self, *exception):
        with self._process:
            self._process.kill()

    def do(self, action, text=""):
        """Returns its `text`, `focused`, `focus_losses`, `control_keys` and `clipboard`."""
        print(json.dumps([action, text]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def raise_window(self):
        wait_for(lambda: self.do("raise")["focused"], True)
        wait_for(self._active_window, f"{self.do('look')['window']}\n")  # the manager may lag

    def _active_window(self):
        command = ["xdotool", "getactivewindow"]
        return subprocess.run(command, env=self._env, capture_output=True, text=True).stdout

    def shows(self, text):
        wait_for(lambda: self.do("look")["text"], text)
