"""Notes, one a line, in a Markdown file that you may edit: notes.md in the data folder."""

import codecs
import os
import re
import shutil
import threading
from pathlib import Path
from typing import Annotated

import platformdirs

from meanwhile import MeanwhileError, Tools

tools = Tools()

MAX_READ_ALOUD = 10
MARKER = re.compile(r"^\s*(?:(?:[-*+•]|\d+[.)])(?:\s+|$))?(?:\[ \]\s*)?")
NOT_A_NOTE = re.compile(r"\s*(#+\s.*|[-=*_\s]*)")
editing = threading.Lock()


@tools.action("Save a note", sends_out=True)
def note_add(text: Annotated[str, "What to write down"]) -> str:
    text = " ".join(text.split())
    if not text:
        raise MeanwhileError("The note is empty. Say what to write down.")
    with editing:
        write([*read(), f"- {text}"])
    return f"Noted: {sentence(text)}"


@tools.action("Read the saved notes", idempotent=True)
def note_list() -> str:
    notes = list(notes_in(read()).values())
    if not notes:
        return "You have no notes."
    count = "1 note" if len(notes) == 1 else f"{len(notes)} notes"
    some = f" The last {MAX_READ_ALOUD} are:" if len(notes) > MAX_READ_ALOUD else ""
    return f"You have {count}.{some} {' '.join(map(sentence, notes[-MAX_READ_ALOUD:]))}"


@tools.action("Delete one saved note", confirm=True)
def note_delete(text: Annotated[str, "Words from the note"]) -> str:
    wanted = words(text)
    with editing:
        lines = read()
        notes = notes_in(lines)
        matches = [at for at, note in notes.items() if words(note) == wanted][:1] or [
            at for at, note in notes.items() if wanted <= words(note)
        ]
        if not wanted or not matches:
            raise MeanwhileError(f"No note has the words: {sentence(text)}")
        if len(matches) > 1:
            choices = " ".join(sentence(notes[at]) for at in matches[:MAX_READ_ALOUD])
            return f"I deleted nothing, as {len(matches)} notes match. {choices} Which one?"
        del lines[matches[0]]
        write(lines)
    return f"Deleted the note: {sentence(notes[matches[0]])}"


def notes_in(lines: list[str]) -> dict[int, str]:
    return {
        at: " ".join(MARKER.sub("", line).split())
        for at, line in enumerate(lines)
        if not NOT_A_NOTE.fullmatch(line)
    }


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def notes_file() -> Path:
    default = platformdirs.user_data_path("meanwhile", appauthor=False)
    return (Path(os.environ.get("MEANWHILE_DATA_DIR") or default) / "notes.md").resolve()


def read() -> list[str]:
    file = notes_file()
    data = file.read_bytes() if file.exists() else b""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise MeanwhileError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def write(lines: list[str]) -> None:
    """Replaces the file in one step, so that a crash or a full disk loses no note."""
    file = notes_file()
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8") as stream:
            stream.writelines(f"{line}\n" for line in lines)
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
