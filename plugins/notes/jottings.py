"""Notes, one a line."""

from typing import Annotated

from meanwhile import MeanwhileError, RunContext, ToolResult, read_selection
from meanwhile.markup import bullets

from . import undo
from .document import Document
from .shelf import Settings, editing, folder, tools
from .wording import count, equals, one_line, quoting, resembling, sentence

FILE = "notes.md"
MAX_READ_ALOUD = 10
MAX_SELECTED = 50_000
QUOTED_WORDS = 8
THIS = "(this [text|paragraph|passage|part|bit]|(the|my) (selection|(selected|highlighted) text))"


@tools.action(
    "Write something down as a note",
    sends_out=True,
    undoable=True,
    phrases=[
        "(make|take|add|save|write) [me] a [new|quick] note",
        "(make|take|add|save|write) a [new|quick] note (that|saying|that says) {text}",
        "(write|jot|note) down that {text}",
        "note (that|to self) {text}",
        "(add|put|save) {text} (to|in|into) my notes",
    ],
)
def note_add(text: str, settings: Settings, ctx: RunContext) -> str:
    if not (text := one_line(text)):
        raise MeanwhileError("The note is empty. Say what to write down.")
    _append(text, settings, ctx)
    return f"Noted: {sentence(text)}"


@tools.action(
    "Save the text selected on the screen as a note",
    reads_outside=True,
    sends_out=True,
    undoable=True,
    phrases=[
        f"(add|put|save|copy) {THIS} (to|in|into) [my|the] notes",
        f"(save|add|keep) {THIS} as a note",
        f"(make|take) a note of {THIS}",
    ],
)
def note_selection(settings: Settings, ctx: RunContext) -> ToolResult[str]:
    """It reads the text itself, because a model that retypes a text shortens or changes it."""
    selection = read_selection()
    if len(text := one_line(selection.text)) > MAX_SELECTED:
        raise MeanwhileError(f"That is over {MAX_SELECTED:,} characters. Select less for a note.")
    stored = _append(text, settings, ctx)
    start = " ".join(stored.split()[:QUOTED_WORDS])[:100]
    say = f"Noted: {sentence(start)}" if start == stored else f"Noted the text that begins: {start}"
    if selection.is_clipboard:
        say = f"This desktop does not show the selection, so I used the clipboard. {say}"
    return ToolResult(say, bullets([stored]), data=stored)


def _append(text: str, settings: Settings, ctx: RunContext) -> str:
    """Returns the note as it will be read back."""
    with editing(settings) as place:
        document = Document(place / FILE)
        document.add([text])
        undo.save(document, ctx, "I removed that note.")
    return document.items()[-1].text


@tools.action(
    "Read the saved notes",
    read_only=True,
    idempotent=True,
    phrases=[
        "(read|show|list) [me] [out|back] [all] my notes [back] [to me]",
        "what (are|is in) my notes",
        "what notes (do I have|have I got)",
        "(do I have|have I got) any notes",
    ],
)
def note_list(settings: Settings) -> ToolResult[str]:
    notes = [note.text for note in Document(folder(settings) / FILE).items() if not note.done]
    if not notes:
        return ToolResult("You have no notes.")
    some = f" The last {MAX_READ_ALOUD} are:" if len(notes) > MAX_READ_ALOUD else ""
    latest = " ".join(map(sentence, notes[-MAX_READ_ALOUD:]))
    return ToolResult(f"You have {count(len(notes), 'note')}.{some} {latest}", bullets(notes))


@tools.action(
    "Delete one saved note",
    confirm=True,
    destructive=True,
    undoable=True,
    phrases=[
        "(delete|remove|erase) (the|my) note (about|saying|that says) {text}",
        "(delete|remove|erase) {text} from my notes",
    ],
)
def note_delete(
    text: Annotated[str, "Words from the note"], settings: Settings, ctx: RunContext
) -> str:
    if not (text := one_line(text)):
        raise MeanwhileError("Say some words from the note.")
    with editing(settings) as place:
        texts = [note.text for note in Document(place / FILE).items()]
    found = [texts[at] for at in equals(texts, text) or quoting(texts, text)]
    if not (near := (found or resembling(texts, text))[:MAX_READ_ALOUD]):
        raise MeanwhileError(f"No note has the words: {sentence(text)}")
    choices = " or ".join(f'"{each}"' for each in near)
    meant = found[0] if len(found) == 1 else ctx.ask(f"Do you mean {choices}?", near)
    with editing(settings) as place:
        document = Document(place / FILE)
        if not (notes := [note for note in document.items() if note.text == meant]):
            raise MeanwhileError("That note is gone already.")
        document.remove(notes[:1])
        undo.save(document, ctx, "That note is back.")
    return f"Deleted the note: {sentence(meant)}"
