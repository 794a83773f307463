"""What notes and lists share: their folder, their tool set, and how words are compared."""

import os
import re
import threading
import unicodedata
from pathlib import Path

import platformdirs
from pydantic import Field

from meanwhile import PluginSettings, Tools

from .document import Item

tools = Tools()
editing = threading.Lock()

FILLERS = {"a", "an", "the", "my", "our", "some"}
PLURAL_ENDING = re.compile(r"(?<=\w{3})(ies|ie|y|(?<!s)s)$|(?<=\w{2}[xo]|\w[cs]h|\wss)es?$")


class Settings(PluginSettings):
    """Where notes and lists are kept."""

    folder: str = Field("", description="Where notes.md and lists/ are. Empty: the data folder.")


def folder(settings: Settings) -> Path:
    chosen = settings.folder or os.environ.get("MEANWHILE_DATA_DIR")
    return Path(chosen or platformdirs.user_data_path("meanwhile", appauthor=False)).expanduser()


def words(text: str) -> list[str]:
    """Blind to case, accents, articles and plurals, in which speech and writing differ."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    found = re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    meant = [word for word in found if word not in FILLERS] or found
    return [PLURAL_ENDING.sub("", word) for word in meant]


def matching(items: list[Item], text: str) -> list[Item]:
    """The first item that is exactly these words, or else all that contain them."""
    wanted = words(text)
    exact = [item for item in items if same(item.text, text)]
    return exact[:1] or [item for item in items if wanted and {*wanted} <= {*words(item.text)}]


def same(one: str, other: str) -> bool:
    return one == other or "".join(words(one)) == "".join(words(other)) != ""


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", ":")) else f"{text}."


def series(texts: list[str], joiner: str = "and") -> str:
    *first, last = texts
    return f"{', '.join(first)} {joiner} {last}" if first else last


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
