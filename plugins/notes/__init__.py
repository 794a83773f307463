"""Notes and lists, as Markdown files that you may edit: notes.md, and one file a list in lists/."""

from . import jottings, lists, undo
from .shelf import Settings, tools

__all__ = ["Settings", "jottings", "lists", "tools", "undo"]
