"""A launch agent."""

import plistlib
from pathlib import Path


def add(name: str, command: list[str], home: Path | None) -> None:
    path = _path(name)
    agent = {
        "Label": path.stem,
        "ProgramArguments": command,
        "EnvironmentVariables": {"MEANWHILE_HOME": str(home)} if home else {},
        "RunAtLoad": True,
        "ProcessType": "Interactive",
        "LimitLoadToSessionType": "Aqua",
    }
    content = plistlib.dumps(agent)
    if not (path.is_file() and path.read_bytes() == content):  # macOS announces each change
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def remove(name: str) -> None:
    _path(name).unlink(missing_ok=True)


def _path(name: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"app.{name}.plist"
