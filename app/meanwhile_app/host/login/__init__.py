"""Starting at login, hidden. Each system's way is in a module of its own."""

import hashlib
import os
import sys
from pathlib import Path

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders

if sys.platform == "win32":
    from meanwhile_app.host.login import windows as system
elif sys.platform == "darwin":
    from meanwhile_app.host.login import macos as system
else:
    from meanwhile_app.host.login import linux as system


def set_start_at_login(wanted: bool) -> None:
    """Blocks. It may be repeated, and then follows a program that has moved."""
    name, home = "meanwhile", None
    if os.environ.get("MEANWHILE_HOME"):  # each home folder has an entry of its own
        home = Folders.find().settings
        name += f"-{hashlib.sha256(os.fsencode(home)).hexdigest()[:8]}"
    try:
        if wanted:
            system.add(name, _command(), home)
        else:
            system.remove(name)
    except OSError as error:
        raise MeanwhileError(
            f"Starting at login could not be turned {'on' if wanted else 'off'}: {error}. "
            "Use the system's own list of programs that start at login."
        ) from error


def _command() -> list[str]:
    launcher = Path(sys.prefix, "../../MacOS/meanwhile").resolve()
    if launcher.is_file():  # in Meanwhile.app, the leave to use the microphone belongs to it
        return [str(launcher), "--hidden"]
    without_console = Path(sys.executable).with_name("pythonw.exe")
    python = str(without_console) if without_console.exists() else sys.executable
    return [python, "-P", "-m", "meanwhile_app", "--hidden"]
