"""What "Copy diagnostics" copies. Like the log, it has no keys and nobody's words."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import psutil
from PySide6.QtCore import qVersion

from meanwhile.system.folders import Folders
from meanwhile_app.config.settings import Settings
from meanwhile_app.host.log_file import log_path, without_keys

_LOG_LINES = 200


def diagnostics(settings: Settings, folders: Folders, screen: str) -> str:
    """Blocks. `screen` names Qt's platform."""
    path = log_path(folders)
    try:
        latest = path.read_text(encoding="utf-8", errors="replace").splitlines()[-_LOG_LINES:]
    except OSError as error:
        latest = [f"It cannot be read: {error.strerror}."]
    memory = psutil.virtual_memory().total / 1e9
    shown = replace(settings, instructions=f"({len(settings.instructions)} characters)")
    lines = (
        f"Meanwhile {version('meanwhile-assistant')}",
        f"{platform.platform()}, {psutil.cpu_count()} cores, {memory:.0f} GB",
        f"Python {platform.python_version()}, Qt {qVersion()} on {screen}",
        without_keys(repr(shown)),  # --url may hold one
        "",
        f"The end of {path}:",
        *latest,
    )
    home = Path.home()
    return "\n".join(lines).replace(str(home), "~") if home.name else "\n".join(lines)
