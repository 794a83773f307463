"""Typing text into the app in front, or copying it where the system allows no typing."""

import os
import re
import shutil
import subprocess
import sys
import time

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.selection import is_wayland

if sys.platform == "win32":
    from meanwhile_app.host.keyboard.windows import opened_keyboard
elif sys.platform == "darwin":
    from meanwhile_app.host.keyboard.macos import may_type, opened_keyboard
else:
    from meanwhile_app.host.keyboard.x11 import opened_keyboard

HELD_KEY_PATIENCE = 10.0
_KEY_SECONDS = 0.004  # an input method reorders keys that come all at once
_COPY_SECONDS = 10
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def why_no_typing() -> str | None:
    """With a reason, `copy` stands in. Raises `MeanwhileError` if that cannot work either."""
    if sys.platform == "darwin" and not may_type():
        return "Typing needs the Accessibility permission, in System Settings"
    if is_wayland() and not shutil.which("wl-copy"):
        raise MeanwhileError(
            "Wayland lets no program type into another, and using the clipboard in its place "
            "needs the package wl-clipboard. Install it first."
        )
    return "Wayland lets no program type into another" if is_wayland() else None


def type_text(text: str) -> str:
    """Blocks, and returns what is left because the user holds a key down for too long.

    Line breaks and other control characters become spaces, as Enter would send or run the text.
    """
    text = _CONTROLS.sub(" ", text)
    with opened_keyboard() as keyboard:
        for at, character in enumerate(text):
            deadline = time.monotonic() + HELD_KEY_PATIENCE
            while not keyboard.type(character):  # with Ctrl down, a letter would be a command
                if time.monotonic() > deadline:
                    return text[at:]
                time.sleep(5 * _KEY_SECONDS)
            time.sleep(_KEY_SECONDS)
    return ""


def copy(text: str) -> None:
    """Blocks. For macOS and Wayland."""
    command = ["pbcopy"] if sys.platform == "darwin" else ["wl-copy", "--type", "text/plain"]
    try:
        subprocess.run(
            command,
            input=text.encode(),
            stdout=subprocess.DEVNULL,  # wl-copy stays behind to serve the text
            stderr=subprocess.DEVNULL,
            env=os.environ | {"LC_ALL": "en_US.UTF-8"},  # an app from the Finder has no locale
            timeout=_COPY_SECONDS,
            start_new_session=True,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise MeanwhileError(f"{command[0]} could not copy the text.") from error
