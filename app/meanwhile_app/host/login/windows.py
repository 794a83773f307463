"""A value in the user's Run key."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

assert sys.platform == "win32"

import winreg  # noqa: E402

_RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"


def add(name: str, command: list[str], home: Path | None) -> None:
    line = subprocess.list2cmdline(command)
    if home:
        line = f'cmd /c set "MEANWHILE_HOME={home}" && start "" {line}'
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
        winreg.SetValueEx(key, name, 0, winreg.REG_SZ, line)


def remove(name: str) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN) as key, suppress(FileNotFoundError):
        winreg.DeleteValue(key, name)
