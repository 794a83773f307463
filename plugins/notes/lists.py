"""Lists: shopping, to-do, or any other."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from meanwhile import MeanwhileError, RunContext, Storage, ToolResult
from meanwhile.markup import bullets

from . import undo
from .catalogue import Catalogue, bare, entries, is_shopping, title
from .document import Document, Item
from .shelf import Settings, editing, tools
from .wording import count, equals, one_line, resembling, sentence, series, words

MAX_READ_ALOUD = 30
MAX_AT_ONCE = 100
ONE_THING = re.compile(
    r"(?i)\b(mac(aroni)? and cheese|fish and chips|half and half|salt and vinegar|sweet and sour"
    r"|\w+ and (a|one|two|three) (half|third|quarter)s?|(hundred|thousand) and \w+)\b"
)
ListName = Annotated[str, "Leave out if the user named no list"]
Phrase = tuple[str, dict[str, object]]


def about_a_list(*templates: str) -> list[Phrase]:
    """Fills in LIST. "The mailing list" and "the branch list" are seldom the user's own."""
    lists: list[Phrase] = [
        ("((my|our) [{list_name}]|[the]) list", {}),
        ("[the] {list_name} list", {"list_name": ["shopping", "grocery"]}),
        ("[the|my|our] (to do|todo) list", {"list_name": "to-do"}),
    ]
    return [(each.replace("LIST", said), fixed) for each in templates for said, fixed in lists]


def things(text: str) -> list[str]:
    """Splits "milk, eggs and bread" in three."""
    text = ONE_THING.sub(lambda pair: pair[0].replace(" ", "\0"), text)
    parts = [part.replace("\0", " ") for part in re.split(r"(?i),? and |, ", text) if part.strip()]
    if len(parts) > MAX_AT_ONCE:
        raise MeanwhileError(f"That is over {MAX_AT_ONCE} items. Give me fewer at a time.")
    return parts


def open_items(document: Document, path: Path) -> list[Item]:
    return [item for item in entries(document, path) if not item.done]


class NearMissError(Exception):
    """No item is called `thing`, but these come near."""

    def __init__(self, thing: str, near: list[str]) -> None:
        super().__init__(thing, near)
        self.thing, self.near = thing, near


@contextmanager
def located(
    text: str, list_name: str, settings: Settings, storage: Storage, ctx: RunContext
) -> Iterator[tuple[Path, Document, list[Item]]]:
    """Yields the items while the folder is locked. It is not locked while the user is asked."""
    meant: dict[str, str] = {}
    while True:
        try:
            with editing(settings):
                yield locate(Catalogue(settings, storage), text, list_name, meant)
                return
        except NearMissError as miss:
            meant[miss.thing] = ctx.ask(f"Do you mean {series(miss.near, 'or')}?", miss.near)


def locate(
    catalogue: Catalogue, text: str, list_name: str, meant: dict[str, str]
) -> tuple[Path, Document, list[Item]]:
    """The items that `text` names whole, or that the user has said were `meant`."""
    if not (text := one_line(text)):
        raise MeanwhileError("Say which item.")
    path = catalogue.existing(list_name)
    document = Document(path)
    items = sorted(entries(document, path), key=lambda item: item.done)
    texts, found = [item.text for item in items], []
    for thing in [text] if equals(texts, text) else things(text):
        matches = [texts.index(meant[thing])] if meant.get(thing) in texts else equals(texts, thing)
        if len(matches) == 1:
            found += matches
        elif near := [texts[at] for at in matches] or resembling(texts, thing):
            raise NearMissError(thing, list(dict.fromkeys(near))[:MAX_READ_ALOUD])
        else:
            hint = _elsewhere(catalogue, thing)
            raise MeanwhileError(f"I found no {thing} on your {title(path)} list.{hint}")
    catalogue.choose(path)
    return path, document, [items[at] for at in dict.fromkeys(found)]


def _elsewhere(catalogue: Catalogue, text: str) -> str:
    for path in catalogue.paths:
        with suppress(MeanwhileError):  # a list that cannot be read is no concern of this one
            if equals([item.text for item in entries(Document(path), path)], text):
                return f" Do you mean your {title(path)} list?"
    return ""


@tools.action(
    "Add an item to a list, such as shopping or to-do",
    sends_out=True,
    undoable=True,
    phrases=about_a_list("(add|put|stick) {item} (to|on|onto|on to) LIST"),
)
def list_add(
    item: str, settings: Settings, storage: Storage, ctx: RunContext, list_name: ListName = ""
) -> str:
    if not (item := one_line(item).strip(", ")):
        raise MeanwhileError("Say what to add.")
    with editing(settings):
        catalogue = Catalogue(settings, storage)
        path = catalogue.find(list_name) or catalogue.new(list_name)
        document, name = Document(path), f"{title(path)} list"
        items = entries(document, path)
        listed = {(*words(each.text),): each for each in sorted(items, key=lambda x: not x.done)}
        # A task such as "call Bob and Alice" is one item.
        texts = things(item) if is_shopping(title(path)) else [item]
        wanted = {(*words(text),): text for text in texts}
        added = {key: text for key, text in wanted.items() if key not in listed or listed[key].done}
        catalogue.choose(path)
        if not added:
            return f"Your {name} already has {sentence(item)}"
        for key in added.keys() & listed.keys():
            document.tick(listed[key], done=False)
        if new := [text for key, text in added.items() if key not in listed]:
            document.add(new, after=open_items(document, path))
        said = series([*added.values()])
        undo.save(document, ctx, f"I took {said} off your {name} again.")
    others = [text for key, text in wanted.items() if key not in added]
    already = f" It already has {series(others)}." if others else ""
    return f"Added {said} to {'your' if path in catalogue.paths else 'a new'} {name}.{already}"


@tools.action(
    "Read what is on a list",
    read_only=True,
    idempotent=True,
    phrases=[
        *about_a_list(
            "[tell me] (what is|what else is|what do I have|what have I got) [left|still] on LIST",
            "(read|show) [me] [out|back] LIST [to me]",
        ),
        ("what do (I|we) need (to buy|from the shop|from the store)", {"list_name": "shopping"}),
    ],
)
def list_read(settings: Settings, storage: Storage, list_name: ListName = "") -> ToolResult[str]:
    catalogue = Catalogue(settings, storage)
    path = catalogue.existing(list_name)
    document, name = Document(path), f"Your {title(path)} list"
    catalogue.choose(path)
    if texts := [item.text.rstrip(".") for item in open_items(document, path)]:
        more = [f"{len(texts) - MAX_READ_ALOUD} more"] if len(texts) > MAX_READ_ALOUD else []
        spoken = series(texts[:MAX_READ_ALOUD] + more)
        return ToolResult(
            f"{name} has {count(len(texts), 'item')}: {sentence(spoken)}", bullets(texts)
        )
    if entries(document, path):
        return ToolResult(f"{name} is all ticked off.")
    if document.items():
        return ToolResult(
            f"{name} has text but no items. In the file, start each item with a dash."
        )
    return ToolResult(f"{name} is empty.")


@tools.action(
    "Remove an item from a list",
    destructive=True,
    undoable=True,
    phrases=about_a_list("(remove|delete|take) {item} (from|off|off of) LIST"),
)
def list_remove(
    item: str, settings: Settings, storage: Storage, ctx: RunContext, list_name: ListName = ""
) -> str:
    with located(item, list_name, settings, storage, ctx) as (path, document, items):
        said = series([each.text for each in items])
        document.remove(items)
        undo.save(document, ctx, f"I put {said} back on your {title(path)} list.")
    return f"Removed {said} from your {title(path)} list."


@tools.action(
    "Tick off an item on a list as done",
    idempotent=True,
    undoable=True,
    phrases=[
        "(tick|cross) off {item}",
        *about_a_list(
            "(tick|cross|check) off {item} (on|from) LIST",
            "(tick|cross|check) {item} off [on|of] LIST",
        ),
    ],
)
def list_tick(
    item: str, settings: Settings, storage: Storage, ctx: RunContext, list_name: ListName = ""
) -> str:
    with located(item, list_name, settings, storage, ctx) as (path, document, items):
        said = series([each.text for each in items])
        if all(each.done for each in items):
            return f"You have already ticked off {said}."
        for each in items:
            document.tick(each)
        undo.save(document, ctx, f"I took the tick off {said}.")
    return f"Ticked off {said} on your {title(path)} list."


@tools.action(
    "Say which lists there are",
    read_only=True,
    idempotent=True,
    phrases=[
        "(what|which) lists (do I have|have I got)",
        "(what are|show me|show|list) [all] my lists",
    ],
)
def list_names(settings: Settings, storage: Storage) -> str:
    catalogue = Catalogue(settings, storage)
    if not catalogue.paths:
        return "You have no lists."
    return f"You have {count(len(catalogue.paths), 'list')}: {catalogue.titles()}."


@tools.action(
    "Start a new, empty list",
    sends_out=True,
    idempotent=True,
    undoable=True,
    phrases=[
        "(start a [new]|(create|make) a new) [{list_name}] list",
        "(create|make|start) a [new] list (called|named) {list_name}",
    ],
)
def list_create(
    list_name: Annotated[str, "What to call the list"],
    settings: Settings,
    storage: Storage,
    ctx: RunContext,
) -> str:
    if not bare(list_name):
        raise MeanwhileError("Say what to call the list.")
    with editing(settings):
        catalogue = Catalogue(settings, storage)
        path = catalogue.find(list_name) or catalogue.new(list_name)
        catalogue.choose(path)
        if path in catalogue.paths:
            return f"You already have your {title(path)} list."
        undo.save(Document(path), ctx, f"Your {title(path)} list is gone again.")
    return f"Started your {title(path)} list."


@tools.action(
    "Empty a list of all its items",
    confirm=True,
    destructive=True,
    undoable=True,
    phrases=about_a_list(
        "(clear|empty) [out] LIST",
        "(remove|delete|take) (everything|all [the] items) (from|off) LIST",
    ),
)
def list_clear(
    settings: Settings, storage: Storage, ctx: RunContext, list_name: ListName = ""
) -> str:
    with editing(settings):
        path = Catalogue(settings, storage).named(list_name)
        document = Document(path)
        items = entries(document, path)
        if not items:
            return f"Your {title(path)} list is already empty."
        said = count(len(items), "item")
        document.remove(items)
        undo.save(document, ctx, f"I put {said} back on your {title(path)} list.")
    return f"Cleared {said} from your {title(path)} list."


@tools.action(
    "Delete a whole list",
    confirm=True,
    destructive=True,
    undoable=True,
    phrases=[
        *about_a_list("(delete|get rid of) LIST"),
        "delete (my|the) list (called|named) {list_name}",
    ],
)
def list_delete(
    settings: Settings, storage: Storage, ctx: RunContext, list_name: ListName = ""
) -> str:
    with editing(settings):
        path = Catalogue(settings, storage).named(list_name)
        undo.discard(path, ctx, f"Your {title(path)} list is back.")
    return f"Deleted your {title(path)} list."
