"""The source that is being packaged, and what every step of a build needs."""

import os
import shutil
import subprocess
import tomllib
from collections.abc import Mapping
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PACKAGING = SOURCE / "packaging"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "meanwhile-packaging"

_PROJECT = tomllib.loads((SOURCE / "pyproject.toml").read_text("utf-8"))["project"]
VERSION: str = _PROJECT["version"]
SUMMARY: str = _PROJECT["description"]
DEPENDENCIES: list[str] = _PROJECT["dependencies"]
UV = os.environ.get("UV", "uv")


class BuildError(Exception):
    """Its text says what stopped the build."""


def run(program: str, *arguments: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Returns standard output."""
    if not (path := shutil.which(program)):
        raise BuildError(f"This needs {program} on PATH. See docs/contributing/packaging.md.")
    result = subprocess.run(
        [path, *arguments],
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        raise BuildError(f"{program} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def remove(folder: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def place(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
