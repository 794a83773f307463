"""The clipboard, the selection, media keys and volume, and opening files, apps and links."""

from . import clipboard, files, media, opening, selection
from .files import Settings
from .host import tools

__all__ = ["Settings", "clipboard", "files", "media", "opening", "selection", "tools"]
