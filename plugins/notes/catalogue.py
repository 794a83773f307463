"""Which lists there are, and which one the user means."""

import re
import sys
from itertools import groupby
from pathlib import Path

from meanwhile import MeanwhileError, Storage

from .document import Document, Item
from .shelf import Settings, folder
from .wording import alike, one_line, series

FIRST_LIST = "to-do"
SHOPPING = ("shopping", "grocery")
MAX_NAME = 60
NOT_A_FILE_NAME = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")  # on Windows


def bare(name: str) -> str:
    """Of "my shopping list" this leaves "shopping", and of "my list" nothing."""
    name = one_line(re.sub(r'[<>:"/\\|?*]', " ", name)).strip(" .#~")
    return re.sub(r"(?i)^(my|the|our|an?|this|that)( |$)|(^|[ _-])list$", "", name).strip(" .#~")


def title(path: Path) -> str:
    return bare(path.stem) or path.stem


def same_name(one: str, other: str) -> bool:
    """As are "to do", "to-do" and "todo", which speech cannot tell apart."""
    return alike(*(re.sub(r"(?<=[^\W\d])[ _-](?=[^\W\d])", "", name) for name in (one, other)))


def is_shopping(name: str) -> bool:
    return any(alike(name, each) for each in SHOPPING)


def entries(document: Document, path: Path) -> list[Item]:
    """A line with no bullet is an item too, unless it is the title or prose."""
    found: list[Item] = []
    items = [each for each in document.items() if each.marked or not _is_label(each.text, path)]
    # Lines with no bullet and no gap make a run, which is prose only if each ends a sentence.
    runs = groupby(
        enumerate(items), key=lambda pair: (pair[1].marked, pair[1].lines.start - pair[0])
    )
    for (marked, _), pairs in runs:
        run = [item for _, item in pairs]
        if marked or not all(item.text.endswith((".", "!", "?")) for item in run):
            found += run
    return found


def _is_label(text: str, path: Path) -> bool:
    return bool(re.search(r"^[>|]|:$", text)) or same_name(bare(text), title(path))


class Catalogue:
    """Finds the user's lists by their spoken names."""

    def __init__(self, settings: Settings, storage: Storage) -> None:
        self._folder = folder(settings) / "lists"
        self._storage = storage
        self.paths = [
            path
            for path in sorted(self._folder.glob("*"))
            if path.suffix.lower() == ".md" and path.name[0] not in ".#~" and path.is_file()
        ]

    def find(self, name: str) -> Path | None:
        """With no name: the list that was last spoken of, or else last changed."""
        if not (name := bare(name)):
            last = self._storage.get("last_list")
            return max(self.paths, key=lambda p: (p.name == last, p.stat().st_mtime), default=None)
        found = (
            [path for path in self.paths if title(path).casefold() == name.casefold()]
            or [path for path in self.paths if same_name(title(path), name)]
            or [path for path in self.paths if is_shopping(name) and is_shopping(title(path))]
        )
        return found[0] if found else None

    def existing(self, name: str) -> Path:
        if path := self.find(name):
            return path
        if not self.paths:
            raise MeanwhileError("You have no lists yet.")
        raise MeanwhileError(f"There is no {bare(name)} list. You have: {self.titles()}.")

    def named(self, name: str) -> Path:
        """For what takes a whole list, so it never guesses."""
        if not bare(name) and len(self.paths) > 1:
            raise MeanwhileError(f"Say which list: {self.titles('or')}.")
        return self.existing(name)

    def new(self, name: str) -> Path:
        name = bare(name) or FIRST_LIST
        encoding = sys.getfilesystemencoding()
        spellable = name.encode(encoding, "ignore").decode(encoding) == name
        if len(name) > MAX_NAME or NOT_A_FILE_NAME.fullmatch(name) or not spellable:
            raise MeanwhileError(
                "That name does not suit a file on this computer. Give the list another."
            )
        self._folder.mkdir(0o700, exist_ok=True)
        return self._folder / f"{name}.md"

    def choose(self, path: Path) -> None:
        """From now on, "my list" means this one."""
        self._storage["last_list"] = path.name

    def titles(self, joiner: str = "and") -> str:
        return series([title(path) for path in self.paths], joiner)
