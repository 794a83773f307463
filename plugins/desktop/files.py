"""Finding and opening files by name."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from meanwhile import MeanwhileError, PluginSettings, ToolResult
from meanwhile.markup import table

from .host import system, tools
from .kinds import may_run_code
from .names import has_words, is_called, mentions, words

SEARCH_SECONDS = 5
MAX_READ_ALOUD = 5
MAX_SHOWN = 50
NOT_SEARCHED = {"node_modules", "__pycache__", "site-packages", "venv", "AppData", "Library"}
FILE = "(file|document|folder)"


class Settings(PluginSettings):
    folders: list[str] = Field(["~"], description="Where to look for files")


class Search:
    def __init__(self, name: str, settings: Settings) -> None:
        self._wanted = words(name)
        if not self._wanted:
            raise MeanwhileError("Say some of the file's name.")
        self._folders = [Path.home() / Path(folder).expanduser() for folder in settings.folders]
        self.caveat = ""

    def is_exact(self, path: Path) -> bool:
        return is_called(path.stem, self._wanted) or is_called(path.name, self._wanted)

    def is_close(self, path: Path) -> bool:
        return has_words(f"{path.name} in {path.parent.name}", self._wanted)

    def is_exact_in_folder(self, path: Path) -> bool:
        names = (f"{name} in {path.parent.name}" for name in (path.stem, path.name))
        return any(is_called(name, self._wanted) for name in names)

    def _matches(self, entry: os.DirEntry[str]) -> bool:
        """Also takes "budget in Documents", which tells two files of one name apart."""
        return mentions(entry.name, self._wanted) or (
            mentions(entry.name, self._wanted[:1])
            and mentions(f"{entry.name} in {Path(entry.path).parent.name}", self._wanted)
        )

    def levels(self) -> Iterator[list[Path]]:
        """The matches at each depth, so that the time limit cuts off only the deepest."""
        deadline = time.monotonic() + SEARCH_SECONDS
        folders = self._folders
        while folders and not self.caveat:
            found, deeper = [], []
            for entry in (entry for folder in folders for entry in _visible(folder)):
                if time.monotonic() > deadline:
                    self.caveat = " I had no time for the deepest folders."
                    break
                if self._matches(entry):
                    found.append(Path(entry.path))
                if entry.is_dir(follow_symlinks=False) and not _is_machinery(entry.name):
                    deeper.append(Path(entry.path))
            yield [path for path in found if os.access(path, os.F_OK)]
            folders = deeper


def _visible(folder: Path) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        yield from (entry for entry in entries if not entry.name.startswith((".", "~$")))


def _is_machinery(name: str) -> bool:
    return name in NOT_SEARCHED or name.endswith(".app")


def the_file(name: str, settings: Settings, *, whole_name: bool = False) -> Path:
    """Its errors hold no file's name, which would be outside text."""
    path = Path(name).expanduser() if name.startswith(("~/", "~\\")) else Path(name)
    if path.is_absolute():
        if not path.exists():
            raise MeanwhileError(f"There is no file at {name}.")
        return path.resolve()
    search, found = Search(name, settings), set()
    for level in search.levels():
        if exact := {path.resolve() for path in level if search.is_exact(path)}:
            found = exact
            break
        fits = search.is_exact_in_folder if whole_name else search.is_close
        found |= {path.resolve() for path in level if fits(path)}
    if not found:
        raise MeanwhileError(f"I found no file called {name}.{search.caveat}")
    if len(found) > 1:
        raise MeanwhileError(f"{len(found)} files match. Say more of the name, or have me find it.")
    return found.pop()


@tools.action(
    "Find a file or folder by name",
    read_only=True,
    reads_outside=True,  # strangers name the files that they send
    idempotent=True,
    phrases=[
        f"(find|look for|search for|where is) (the|a|my) {FILE} (called|named) {{name}}",
        f"(find|look for|where is) my {{name}} {FILE}",
    ],
)
def file_find(name: str, settings: Settings) -> ToolResult[str]:
    search = Search(name, settings)
    found = list(dict.fromkeys(path for level in search.levels() for path in level))
    if not found:
        return ToolResult(f"I found no file called {name}.{search.caveat}")
    found.sort(key=lambda path: (search.is_exact(path), path.lstat().st_mtime), reverse=True)
    places = "; ".join(f"{path.name} in {path.parent.name}" for path in found[:MAX_READ_ALOUD])
    count = f"{len(found)} matches, such as " if len(found) > MAX_READ_ALOUD else ""
    rows = ((path.name, path.parent) for path in found[:MAX_SHOWN])
    return ToolResult(f"I found {count}{places}.{search.caveat}", table(["Name", "Folder"], rows))


@tools.action(
    "Open a file or folder by its name or path",
    sends_out=True,
    phrases=[
        f"open (the|a|my) {FILE} (called|named) {{name}}",
        f"open my {{name}} {FILE}",
        *[
            (f"(open|show me) (my {folder}|{folder} folder)", {"name": folder})
            for folder in ("downloads", "documents")
        ],
    ],
)
def file_open(name: str, settings: Settings) -> str:
    path = the_file(name, settings)
    if may_run_code(path):
        raise MeanwhileError(
            "I did not open it, as it is a program or may start one. "
            "Tell me to run the file, and I will ask for your approval."
        )
    system.show(str(path))
    return "Opening it."


@tools.action(
    "Run a file that is a program or an installer",
    destructive=True,
    confirm=True,
    sends_out=True,
    phrases=[
        "(run|execute) the file [called|named] {name}",
    ],
)
def file_run(name: str, settings: Settings) -> str:
    system.launch(the_file(name, settings, whole_name=True))  # the user approved this name
    return "Started."
