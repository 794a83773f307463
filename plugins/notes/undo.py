"""The ways back. Each restores what one call changed, and leaves what has changed since."""

import time
from pathlib import Path

from meanwhile import MeanwhileError, RunContext

from .document import Document, Edit
from .shelf import Settings, editing, tools

KEPT_LISTS = 10


def save(document: Document, ctx: RunContext, undone: str) -> None:
    """Saves with a way back, which will say `undone`."""
    is_new = not document.path.exists()
    document.save()
    arguments = {"file": str(document.path), "edits": document.edits, "is_new": is_new}
    ctx.undo_with(notes_revert, {**arguments, "say": undone})


def discard(path: Path, ctx: RunContext, undone: str) -> None:
    """Moves a list aside, as it is, so that even one that cannot be read can come back."""
    kept = path.with_name(".deleted") / str(time.time_ns())
    kept.parent.mkdir(0o700, exist_ok=True)
    for old in sorted(kept.parent.iterdir())[: 1 - KEPT_LISTS]:
        old.unlink()
    path.rename(kept)
    ctx.undo_with(list_restore, {"file": str(path), "kept_as": kept.name, "say": undone})


@tools.action("Take back an edit to the notes or a list", hidden=True)
def notes_revert(file: str, edits: list[Edit], is_new: bool, say: str, settings: Settings) -> str:
    with editing(settings) as place:
        path = _inside(place, file)
        if not path.exists():
            raise MeanwhileError(f"I cannot undo that, as {path.name} has gone.")
        document = Document(path)
        document.revert(edits)
        if is_new and document.is_blank():
            path.unlink()
        elif not edits:
            raise MeanwhileError("That list has items now, so I have left it.")
        else:
            document.save()
    return say


@tools.action("Bring back a deleted list", hidden=True)
def list_restore(file: str, kept_as: str, say: str, settings: Settings) -> str:
    with editing(settings) as place:
        path = _inside(place, file)
        kept = path.with_name(".deleted") / Path(kept_as).name
        if path.exists():
            raise MeanwhileError(f"There is a new list of that name. The old one is in {kept}.")
        if not (kept.is_file() or kept.is_symlink()):
            raise MeanwhileError(f"I keep only the last {KEPT_LISTS} deleted lists.")
        kept.rename(path)
    return say


def _inside(place: Path, file: str) -> Path:
    if Path(file).parent not in (place, place / "lists"):
        raise MeanwhileError("I cannot undo that, as the notes are in another folder now.")
    return Path(file)
