"""Copying a plugin, or a file of MCP servers or agents, into the user's folder."""

import os
import shutil
import tempfile
from pathlib import Path

from meanwhile.tools.plugins.files import PluginError, is_ignored

_LEFT_BEHIND = ("__pycache__", ".git", ".venv")


class AlreadyInstalledError(PluginError):
    """The name is taken. The user may choose to replace what is there."""


def copy_in(source: Path, folder: Path, *, replace: bool) -> Path:
    """The copy appears whole. If that fails, what it was to replace stays."""
    source = Path(os.path.abspath(source))  # noqa: PTH100 (a link keeps its own name)
    target = folder / source.name
    try:
        _check(source, folder)
        taken = [each for each in _namesakes(source, folder) if os.path.lexists(each)]
        if taken and not replace:
            raise AlreadyInstalledError(
                f"{taken[0].name} is already in {folder}. Replace it, or rename yours."
            )
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            _copy(source, draft := Path(scratch, "new"))
            _swap(draft, target, taken)
    except OSError as error:
        cause = error.args[0][0][2] if isinstance(error, shutil.Error) else error.strerror
        raise PluginError(f"{source} cannot be copied to {folder}: {cause}.") from error
    return target


def _check(source: Path, folder: Path) -> None:
    if not source.exists():
        raise PluginError(f"{source} does not exist.")
    if source.is_dir():
        if not (source / "__init__.py").is_file():
            raise PluginError(f"{source}: a folder is a plugin only if it has an __init__.py.")
        if folder.resolve().is_relative_to(source.resolve()):
            raise PluginError(f"{source} holds the plugin folder, so it cannot be copied into it.")
    elif source.suffix.lower() not in (".py", ".json", ".jsonc") or not source.is_file():
        raise PluginError(
            f"{source.name} is not a plugin. That is a .py file, a folder with an __init__.py, "
            "or a .json file of MCP servers or agents. Unpack an archive first."
        )
    if is_ignored(source.name):
        raise PluginError(
            f"{source.name} would be ignored: its name is that of a hidden file or a backup. "
            "Rename it."
        )
    if source.parent.resolve() == folder.resolve():
        raise PluginError(f"{source.name} is in the plugin folder already.")


def _namesakes(source: Path, folder: Path) -> list[Path]:
    """x.py and the folder x are both the plugin x."""
    if source.is_dir():
        return [folder / source.name, folder / f"{source.name}.py"]
    package = folder / source.stem
    is_rival = source.suffix.lower() == ".py" and (package / "__init__.py").exists()
    return [folder / source.name, package] if is_rival else [folder / source.name]


def _copy(source: Path, draft: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, draft, ignore=shutil.ignore_patterns(*_LEFT_BEHIND))
    else:
        shutil.copy(source, draft)


def _swap(draft: Path, target: Path, old: list[Path]) -> None:
    moved: list[tuple[Path, Path]] = []
    try:
        for number, each in enumerate(old):
            moved.append((each.rename(draft.with_name(f"old{number}")), each))
        draft.rename(target)
    except OSError:
        for aside, home in moved:
            aside.rename(home)
        raise
