"""An entry of the freedesktop.org autostart specification."""

import re
from pathlib import Path

import platformdirs


def add(name: str, command: list[str], home: Path | None) -> None:
    words = ["env", f"MEANWHILE_HOME={home}", *command] if home else command
    line, path = f"Exec={' '.join(map(_quoted, words))}\n", _path(name)
    if path.is_file() and line in path.read_text(encoding="utf-8", errors="replace"):
        return  # the desktop keeps the user's own changes in this file
    path.parent.mkdir(parents=True, exist_ok=True)
    entry = f"[Desktop Entry]\nType=Application\nName=Meanwhile\nIcon=meanwhile\n{line}"
    path.write_text(entry, encoding="utf-8", errors="surrogateescape")


def remove(name: str) -> None:
    if _path(name).exists():
        _path(name).unlink()


def _path(name: str) -> Path:
    return platformdirs.user_config_path() / "autostart" / f"{name}.desktop"


def _quoted(word: str) -> str:
    """Escaped twice: as an argument, and then as a value of the file."""
    if re.fullmatch(r"[\w/.=-]+", word):
        return word
    argument = re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%")
    return '"' + argument.replace("\\", "\\\\").replace("\n", "\\n") + '"'
