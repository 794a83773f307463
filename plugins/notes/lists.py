"""Lists: shopping, to-do, or any other."""

import re
from pathlib import Path
from typing import Annotated

from meanwhile import MeanwhileError, Storage

from .catalogue import Catalogue, bare, entries, is_shopping, title
from .document import Document, Item
from .shelf import Settings, count, editing, matching, same, sentence, series, tools

MAX_READ_ALOUD = 30
ONE_THING = re.compile(
    r"(?i)\b(mac(aroni)? and cheese|fish and chips|half and half|salt and vinegar|sweet and sour)\b"
)
LIST = "[my|the|our] [{list_name}] list"
ListName = Annotated[str, "Such as shopping. Leave out if the user named no list."]


def things(text: str) -> list[str]:
    """Splits "milk, eggs and bread" in three."""
    text = ONE_THING.sub(lambda pair: pair[0].replace(" ", "\0"), text)
    parts = re.split(r"(?i),? and |, ", text)
    return [part.replace("\0", " ") for part in parts if part.strip()]


def open_items(document: Document, path: Path) -> list[Item]:
    return [item for item in entries(document, path) if not item.done]


def locate(catalogue: Catalogue, text: str, list_name: str) -> tuple[Path, Document, list[Item]]:
    """With no list named, any list that has the item will do, the current one first."""
    first = catalogue.existing(list_name)
    others = [] if bare(list_name) else [path for path in catalogue.paths if path != first]
    for path in [first, *others]:
        document = Document(path)
        items = sorted(entries(document, path), key=lambda item: item.done)
        whole = matching(items, text)
        found = [whole] if whole else [matching(items, thing) for thing in things(text)]
        if found and all(found):
            if unclear := next((each for each in found if len(each) > 1), None):
                choices = series([item.text for item in unclear[:MAX_READ_ALOUD]], "or")
                raise MeanwhileError(f"I changed nothing. Do you mean {choices}?")
            catalogue.choose(path)
            return path, document, [item for (item,) in found]
    where = "any list" if others else f"your {title(first)} list"
    raise MeanwhileError(f"I found no {text} on {where}.")


@tools.action(
    "Add an item to a list, such as the shopping or to-do list",
    sends_out=True,
    phrases=[
        f"(add|put|stick|pop|throw|write|include|append) {{item}} (to|on|onto|on to|in) {LIST}",
        f"add [something|an item|a new item|this] to {LIST}",
        f"(update|edit) {LIST} (with|to include|and add) {{item}}",
        f"(on|to) {LIST} (add|put) {{item}}",
        f"{{item}} (needs to|should|has to) (go|be) on {LIST}",
        f"{{item}} ((goes|belongs) on|(is|are) missing from) {LIST}",
        f"(I|we) need {{item}} (added to|put on|on) {LIST}",
        f"(insert|enter|place|save|jot down|write down) {{item}} (in|into|on|to) {LIST}",
        f"{LIST} (add|needs|should have|should include) {{item}}",
        f"(make sure|remember to put) {{item}} [is] on {LIST}",
        f"(update|edit|add more to) {LIST}",
        "add (an|a new|another|this) item",
        ("(we're|we are|I'm|I am) out of {item} add it to the list", {"list_name": "shopping"}),
        ("add {item} to [my|the] (groceries|shopping)", {"list_name": "shopping"}),
        ("(add|put) {item} (to|on) [my] (to do list|to dos|todos|tasks)", {"list_name": "to-do"}),
    ],
)
def list_add(
    item: Annotated[str, "What to add"],
    settings: Settings,
    storage: Storage,
    list_name: ListName = "",
) -> str:
    if not (item := " ".join(item.split()).strip(", ")):
        raise MeanwhileError("Say what to add.")
    with editing:
        catalogue = Catalogue(settings, storage)
        path = catalogue.find(list_name) or catalogue.new(list_name)
        document, added = Document(path), []
        # A task such as "call Bob and Alice" is one item.
        for text in things(item) if is_shopping(title(path)) else [item]:
            listed = [each for each in entries(document, path) if same(each.text, text)]
            if not listed:
                document.add(text, after=open_items(document, path))
            elif all(each.done for each in listed):
                document.tick(listed[0], done=False)
            else:
                continue
            added.append(text)
        catalogue.choose(path)
        if not added:
            return f"Your {title(path)} list already has {sentence(item)}"
        document.save()
    which = "your" if path in catalogue.paths else "a new"
    return f"Added {series(added)} to {which} {title(path)} list."


@tools.action(
    "Read what is on a list",
    idempotent=True,
    phrases=[
        f"(what's|what is|what else is|what do I have|what have I got) [left|still] on {LIST}",
        f"(what|which) (items|things) are [left] (on|in) {LIST}",
        f"(tell|show|read) me (what's|what is|everything|the items) on {LIST}",
        f"how many (items|things) are [there] (on|in) {LIST}",
        f"(is there|do I have|have I got) anything [left] on {LIST}",
        "(read|recite|repeat|say|display|view|see|hear|review|go over|look at|let me (see|hear)) "
        "[me] (my|our) [{list_name}] list [again|aloud]",
        "(read|show|give|tell) [me] (my|the) list (for|called|named) {list_name}",
        f"what (is|comes) (next|first|last|remaining) on {LIST}",
        f"what (is in|did I put on|have I put on|is listed on) {LIST}",
        f"what does {LIST} (say|have|contain|look like) [on it]",
        f"[list|what are] [all] the (items|things|contents) (on|in|of) {LIST}",
        "what is my {list_name} list",
        f"(is (anything|milk|bread|that)|did I put (anything|eggs|that)) [already] on {LIST}",
        "(read|show|check|open|give|tell|display|go through|bring up|pull up) [me] [out|back] "
        "(my|our) [{list_name}] list [to me|back to me|out loud]",
        "(read|show|check|open) [me] [out|back] the [{list_name}] list",
        ("what do (I|we) need (to buy|from the shop|from the store)", {"list_name": "shopping"}),
        ("what are my (to dos|todos|tasks)", {"list_name": "to-do"}),
    ],
)
def list_read(settings: Settings, storage: Storage, list_name: ListName = "") -> str:
    catalogue = Catalogue(settings, storage)
    path = catalogue.existing(list_name)
    catalogue.choose(path)
    document, name = Document(path), f"Your {title(path)} list"
    if texts := [item.text.rstrip(".") for item in open_items(document, path)]:
        more = [f"{len(texts) - MAX_READ_ALOUD} more"] if len(texts) > MAX_READ_ALOUD else []
        spoken = series(texts[:MAX_READ_ALOUD] + more)
        return f"{name} has {count(len(texts), 'item')}: {sentence(spoken)}"
    if entries(document, path):
        return f"{name} is all ticked off."
    if document.items():
        return f"{name} has text but no items. In the file, start each item with a dash."
    return f"{name} is empty."


@tools.action(
    "Remove one item from a list",
    phrases=[
        f"(remove|delete|take|drop|erase|scratch|get rid of) {{item}} (from|off|off of) {LIST}",
        f"(remove|delete|take) (something|an item) (from|off) {LIST}",
        f"(take out|take off|take away|strike|cancel|cut|eliminate) {{item}} (from|on) {LIST}",
        f"(remove|delete|erase) {{item}} (on|in) {LIST}",
        f"take {{item}} out of {LIST}",
        f"(I|we) (don't|no longer) (need|want) {{item}} on {LIST} [any more|anymore]",
        f"{{item}} (can|should) (come off|be removed from|be taken off) {LIST}",
        "(remove|delete|erase) (an|the|this|that) item",
    ],
)
def list_remove(
    item: Annotated[str, "What to remove"],
    settings: Settings,
    storage: Storage,
    list_name: ListName = "",
) -> str:
    with editing:
        path, document, items = locate(Catalogue(settings, storage), item, list_name)
        document.remove(items)
        document.save()
    return f"Removed {series([each.text for each in items])} from your {title(path)} list."


@tools.action(
    "Tick off an item on a list as done",
    idempotent=True,
    phrases=[
        f"(tick|cross) off {{item}} [(on|from) {LIST}]",
        f"check off {{item}} (on|from) {LIST}",
        f"(tick|cross|check) {{item}} off [on|of] {LIST}",
        f"mark {{item}} [as] (done|complete|completed|bought|finished) [on {LIST}]",
    ],
)
def list_tick(
    item: Annotated[str, "What is done"],
    settings: Settings,
    storage: Storage,
    list_name: ListName = "",
) -> str:
    with editing:
        path, document, items = locate(Catalogue(settings, storage), item, list_name)
        for each in items:
            document.tick(each)
        document.save()
    return f"Ticked off {series([each.text for each in items])} on your {title(path)} list."


@tools.action(
    "Say which lists there are",
    idempotent=True,
    phrases=[
        "(what|which) lists (do I have|have I got|have I made|are there|are available|exist)",
        "(what are|tell me|show me|show|list|read|name|check) [the names of] [all] [of] my lists",
        "(do I have|have I got|are there) any lists",
        "how many lists (do I have|have I got|are there)",
        "(show|tell|give|read|display|list|open|bring up|let me see) [me] [all] [of] (my|the) "
        "[current|available|saved|existing] lists",
        "what are (my|the) (current|available|saved|existing) lists",
        "[tell me] (what|which) lists I (have|made|have made|have saved|created)",
        "what (kind|kinds|sort) of lists do I have",
        "(do I have|have I got|did I make|have I made|is there) a (shopping|grocery|to do) list",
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
    phrases=[
        "(create|make|start|begin|set up) [me] a [new] [{list_name}] list [for me]",
        "(create|make|start|begin|set up) [me] a [new] list (called|named|for) {list_name}",
        "(create|make|start) a new list of {list_name}",
        "new list [(called|named|for) {list_name}]",
        "(create|make|add|open|prepare|generate) [a] (new|fresh|blank|empty) [{list_name}] list",
        "I (need|want) a [new|fresh] [{list_name}] list",
        "(I need|I want|add|prepare|put together) a [new|fresh] list (for|called) {list_name}",
        "(create|make|start) [{list_name}] list",
    ],
)
def list_create(
    list_name: Annotated[str, "What to call the list"], settings: Settings, storage: Storage
) -> str:
    if not bare(list_name):
        raise MeanwhileError("Say what to call the list.")
    with editing:
        catalogue = Catalogue(settings, storage)
        path = catalogue.find(list_name) or catalogue.new(list_name)
        catalogue.choose(path)
        if path in catalogue.paths:
            return f"You already have your {title(path)} list."
        Document(path).save()
    return f"Started your {title(path)} list."


@tools.action(
    "Empty a list of all its items",
    confirm=True,
    phrases=[
        "(clear|empty|wipe|reset|clean) [out|up] [my|the|our|this] [{list_name}] list",
        f"(remove|delete|clear|take|erase) (everything|all [the] items) (from|off|on|in) {LIST}",
    ],
)
def list_clear(settings: Settings, storage: Storage, list_name: ListName = "") -> str:
    with editing:
        path = Catalogue(settings, storage).named(list_name)
        document = Document(path)
        items = entries(document, path)
        document.remove(items)
        document.save()
    return f"Cleared {count(len(items), 'item')} from your {title(path)} list."


@tools.action(
    "Delete a whole list",
    confirm=True,
    phrases=[
        "(delete|remove|erase|discard|trash|get rid of|throw away) (my|the|our|this|that|a) "
        "[whole|entire] [{list_name}] list",
        "(delete|remove|erase|get rid of) (my|the) list (called|named|of|for) {list_name}",
        "(cancel|scrap|ditch|drop|destroy|throw out|do away with) (my|the|this) [{list_name}] list",
        "(delete|remove|erase) list [(called|named) {list_name}]",
        "I (don't|no longer) (need|want) (my|the|this) [{list_name}] list [any more|anymore]",
    ],
)
def list_delete(settings: Settings, storage: Storage, list_name: ListName = "") -> str:
    with editing:
        path = Catalogue(settings, storage).named(list_name)
        path.unlink()
    return f"Deleted your {title(path)} list."
