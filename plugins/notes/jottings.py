"""Notes, one a line."""

from typing import Annotated

from meanwhile import MeanwhileError

from .document import Document
from .shelf import Settings, count, editing, folder, matching, sentence, tools

MAX_READ_ALOUD = 10


def notebook(settings: Settings) -> Document:
    return Document(folder(settings) / "notes.md")


@tools.action(
    "Save a note",
    sends_out=True,
    phrases=[
        "(make|take|add|save|write|create|leave) [me] a [new|quick] note",
        "(make|take|add|save|write|create) a [new|quick] note [that|saying|that says|of] {text}",
        "(write|jot|note) down [that] {text}",
        "(write|jot|note) (this|something) down [for me]",
        "note (that|to self) {text}",
        "new note [{text}]",
        "(add|put|save) {text} (to|in|into) my notes",
        "(put|write|save) in my notes [that] {text}",
        "(keep|leave) a note [that|of|saying] {text}",
    ],
)
def note_add(text: Annotated[str, "What to write down"], settings: Settings) -> str:
    text = " ".join(text.split())
    if not text:
        raise MeanwhileError("The note is empty. Say what to write down.")
    with editing:
        document = notebook(settings)
        document.add(text)
        document.save()
    return f"Noted: {sentence(text)}"


@tools.action(
    "Read the saved notes",
    idempotent=True,
    phrases=[
        "(read|show|list|check|tell|give) [me] [out|back] [all] (my|the) notes [back] [to me]",
        "what (are|is in|did I write in|did I put in) my notes",
        "what's in my notes",
        "what notes (do I have|have I got|have I saved|are there)",
        "(do I have|have I got|are there) any notes",
        "what (did I|have I) (write|written|note|noted|jot|jotted) down",
    ],
)
def note_list(settings: Settings) -> str:
    notes = [note.text for note in notebook(settings).items() if not note.done]
    if not notes:
        return "You have no notes."
    some = f" The last {MAX_READ_ALOUD} are:" if len(notes) > MAX_READ_ALOUD else ""
    latest = " ".join(map(sentence, notes[-MAX_READ_ALOUD:]))
    return f"You have {count(len(notes), 'note')}.{some} {latest}"


@tools.action(
    "Delete one saved note",
    confirm=True,
    phrases=[
        "(delete|remove|erase|get rid of) (the|my) note (about|on|saying|that says) {text}",
        "(delete|remove|erase) a note",
        "(delete|remove|erase) {text} from my notes",
    ],
)
def note_delete(text: Annotated[str, "Words from the note"], settings: Settings) -> str:
    with editing:
        document = notebook(settings)
        matches = matching(document.items(), text)
        if not matches:
            raise MeanwhileError(f"No note has the words: {sentence(text)}")
        if len(matches) > 1:
            choices = " ".join(sentence(note.text) for note in matches[:MAX_READ_ALOUD])
            return f"I deleted nothing, as {len(matches)} notes match. {choices} Which one?"
        document.remove(matches)
        document.save()
    return f"Deleted the note: {sentence(matches[0].text)}"
