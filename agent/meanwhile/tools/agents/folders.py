"""From the user's name for a project to its folder. Whatever is in doubt is asked."""

import difflib
import os
import re
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from meanwhile.core.conductor.wording import Wording, words_in
from meanwhile.spoken.numbers import with_digits
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools.context import RunContext

DEEPEST = 4
SEARCH_SECONDS = 2.0
MOST_OFFERED = 20
MOST_TRIES = 3
ANOTHER = "another folder"
WHICH = "Which project folder? Say its name, or type its path."

_NO_PROJECTS = {"node_modules", "venv", "__pycache__", "Library", "AppData", "Applications", "snap"}
_IN_A_PROJECT = re.compile(
    r"\.(?:git|hg|svn|jj)|pyproject\.toml|package\.json|Cargo\.toml|go\.mod|pom\.xml|Gemfile"
    r"|setup\.py|composer\.json|build\.gradle(?:\.kts)?|CMakeLists\.txt|Makefile|.*\.sln"
)
_SOURCE = re.compile(r".*\.(?:py|[jt]sx?|rs|go|java|kt|swift|rb|php|c|cpp|cs|html)")
_AROUND_A_NAME = re.compile(
    r"^(?:(?:in|the|my|our|project|folder) )+|(?: (?:project|folder|repo|repository|directory))+$"
)


async def choose(named: str, known: Sequence[Path], ctx: RunContext) -> Path:
    """`named` may be empty. `known` are the folders that the user has named before."""
    for tries in range(MOST_TRIES + 1):
        question = WHICH
        if named.strip():
            found, is_sure, fault = await in_thread(_candidates, named.strip(), known)
            if is_sure:
                return found[0]
            if not found:
                question = f"{fault} {WHICH}"
            elif picked := await pick(found, ctx):
                return picked
        if tries < MOST_TRIES:
            named = await ctx.ask(question)
    raise MeanwhileError("I found no such project folder. Ask again with its full path.")


async def pick(folders: Sequence[Path], ctx: RunContext) -> Path | None:
    """None if the user means another."""
    labels = {_label(each): each for each in folders[:MOST_OFFERED]}
    return labels.get(await ctx.ask("Which folder?", [*labels, ANOTHER]))


def mentioned_in(text: str, folders: Sequence[Path]) -> list[Path]:
    said = Wording(text)
    return [each for each in folders if (key := _key(each.name)) and said.spells(key)]


def is_name_for(named: str, folder: Path) -> bool:
    """Whether the words were meant as this folder's name, however badly they were heard."""
    is_close = any(difflib.get_close_matches(_key(folder.name), _keys(named), 1, 0.7))
    return is_close or _is_named(folder, _keys(named)) or _as_path(named) is not None


def _candidates(named: str, known: Sequence[Path]) -> tuple[list[Path], bool, str]:
    """The folders that may be meant, whether the first surely is, and else why none is."""
    if path := _as_path(named):
        if not os.path.isdir(path):  # noqa: PTH112 (never raises)
            return [], False, f"There is no folder {named}."
        if _holds_home(path.resolve()):
            return [], False, f"{named} holds all your files, and is no project."
        return [path.resolve()], True, ""
    keys, known = _keys(named), [each for each in known if each.is_dir()]
    if found := [each for each in known if _is_named(each, keys)]:
        return found, len(found) == 1, ""
    seen, deadline = dict.fromkeys(known, True), time.monotonic() + SEARCH_SECONDS
    seen |= dict(_folders(deadline))
    if found := [each for each in seen if _is_named(each, keys)]:
        is_whole = time.monotonic() < deadline  # or else there may be a namesake
        return found, len(found) == 1 and seen[found[0]] and is_whole, ""
    similar = (each for each in seen if seen[each] and is_name_for(named, each))
    return list(similar), False, f"I found no project called {named}."


def _folders(deadline: float) -> Iterator[tuple[Path, bool]]:
    """Those near the home and the current folder, and whether each looks like a project."""
    queue = deque([(Path.home().resolve(), DEEPEST), (Path(os.path.realpath(".")), 1)])
    while queue and time.monotonic() < deadline:
        folder, depth = queue.popleft()
        try:
            entries = list(os.scandir(folder))
            inner = [e for e in entries if e.name not in _NO_PROJECTS and e.name[0] != "."]
            subfolders = sorted(Path(each).resolve() for each in inner if each.is_dir())
        except (OSError, RuntimeError):
            continue
        names, is_top = [each.name for each in entries], _holds_home(folder)
        is_project = not is_top and any(map(_IN_A_PROJECT.fullmatch, names))
        if not is_top:
            yield folder, is_project or any(map(_SOURCE.fullmatch, names))
        if depth and not is_project:  # "the parser" is not some project's subfolder
            queue.extend((each, depth - 1) for each in subfolders)


def _as_path(named: str) -> Path | None:
    path = Path(os.path.expanduser(named.strip().strip("\"'")))  # noqa: PTH111 (never raises)
    return path if path.is_absolute() else None


def _holds_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)


def _is_named(folder: Path, keys: set[str]) -> bool:
    """By its own name, or with those above it: "work shop"."""
    return any(_key(" ".join(folder.parts[-count:])) in keys for count in (1, 2, 3))


def _keys(named: str) -> set[str]:
    said = re.sub(" (?:slash|dash|underscore|dot) ", " ", " ".join(words_in(named)))
    bare = _AROUND_A_NAME.sub("", said)
    return {_key(each) for each in (named, said, bare, with_digits(bare))} - {""}


def _key(text: str) -> str:
    return "".join(words_in(text))


def _label(folder: Path) -> str:
    home = Path.home().resolve()
    return str(folder.relative_to(home) if folder.is_relative_to(home) else folder)
