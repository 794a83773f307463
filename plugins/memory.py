"""Things to remember about you. They are kept in the plugin's storage."""

import re
from typing import Annotated

from meanwhile import MeanwhileError, RunContext, Storage, Tools

tools = Tools()

MAX_FACTS = 200
MAX_CHARACTERS = 300
MAX_READ_ALOUD = 10
ERRAND = re.compile(r"(?i)\b((have|need|got) to|must|tomorrow|tonight)\b")
FILLERS = re.compile(r"\b(a|an|the|my|me|myself|i|am|is|are|that|about|of|s|m)\b")


def topics(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", FILLERS.sub("", text.casefold()))}


def wording(text: str) -> str:
    """Its words in order, with a space at each end, blind to case, commas and plurals."""
    plain = re.sub(r'[,.;:!?]+(?= |$)|"', "", text.casefold().replace("\u2019", "'"))
    return f" {' '.join(re.sub(r'(?<=[a-z]{3})s$', '', word) for word in plain.split())} "


def quoted(some: list[str]) -> str:
    return " ".join(f'"{fact}."' for fact in some[-MAX_READ_ALOUD:])


@tools.action(
    "Remember a lasting fact about the user",
    sends_out=True,
    idempotent=True,
    undoable=True,
    phrases=["remember that {fact}"],
)
def memory_save(
    fact: Annotated[str, "In the user's words"], storage: Storage, ctx: RunContext
) -> str:
    fact = " ".join(fact.replace("\0", "").split()).rstrip(".")
    if not topics(fact):
        raise MeanwhileError("Say what to remember.")
    if len(fact) > MAX_CHARACTERS:
        raise MeanwhileError("That is too long to remember. Save it as a note.")
    with storage.editing("facts", []) as facts:
        if fact.casefold() in map(str.casefold, facts):
            return f"I already remember that you said: {quoted([fact])}"
        if len(facts) >= MAX_FACTS:
            raise MeanwhileError(
                f"I already remember {MAX_FACTS} things. Have me forget one first."
            )
        facts.append(fact)
    ctx.undo_with(memory_drop, {"fact": fact})
    caveat = " That sets no reminder." if ERRAND.search(fact) else ""
    return f"I'll remember that you said: {quoted([fact])}{caveat}"


@tools.action(
    "Recall what the user asked you to remember",
    read_only=True,
    idempotent=True,
    phrases=[
        "what do you (know|remember) about me",
        "what do you remember",
        "what (did I|have I) (tell|told|ask|asked) you to remember",
    ],
)
def memory_recall(
    storage: Storage, about: Annotated[str, "A topic. Leave out for everything"] = ""
) -> str:
    found = storage.get("facts", [])
    if wanted := topics(about):
        best = max((len(wanted & topics(fact)) for fact in found), default=0)
        found = [fact for fact in found if len(wanted & topics(fact)) == best > 0]
    if not found:
        return f"You have told me nothing {'about that' if wanted else 'to remember'}."
    if len(found) > MAX_READ_ALOUD:
        return f"You told me {len(found)} things. Name a topic for more than these: {quoted(found)}"
    return f"You told me: {quoted(found)}"


@tools.action(
    "Forget one remembered fact",
    destructive=True,
    undoable=True,
    phrases=["forget what I (said|told you) about {about}"],
)
def memory_forget(
    about: Annotated[str, "Words from the fact"], storage: Storage, ctx: RunContext
) -> str:
    wanted, run = topics(about), wording(about)
    known = storage.get("facts", [])
    found = [fact for fact in known if wording(fact) == run] or [
        fact for fact in known if wanted and run in wording(fact)
    ]
    if len(found) != 1:
        if not (near := found or [each for each in known if wanted and wanted <= topics(each)]):
            raise MeanwhileError("I remember nothing with those words.")
        question = "Which one?" if len(near) > 1 else "Is that the one?"
        found = [ctx.ask(f"You told me: {quoted(near)} {question}", near[-MAX_READ_ALOUD:])]
    with storage.editing("facts", []) as facts:
        if found[0] not in facts:
            raise MeanwhileError("I have forgotten that already.")
        ctx.undo_with(memory_restore, {"forgotten": found, "at": facts.index(found[0])})
        facts.remove(found[0])
    return f"I have forgotten: {quoted(found)}"


@tools.action(
    "Forget every remembered fact",
    confirm=True,
    destructive=True,
    undoable=True,
    phrases=["forget (everything|all) [you know|you remember|I told you] about me"],
)
def memory_clear(storage: Storage, ctx: RunContext) -> str:
    with storage.editing("facts", []) as facts:
        ctx.undo_with(memory_restore, {"forgotten": facts, "at": 0})
        facts.clear()
    return "I have forgotten everything that you asked me to remember."


@tools.action("Take back a fact that was just saved", hidden=True)
def memory_drop(fact: str, storage: Storage) -> str:
    with storage.editing("facts", []) as facts:
        facts[:] = [each for each in facts if each != fact]
    return f"I have forgotten: {quoted([fact])}"


@tools.action("Bring back forgotten facts", hidden=True)
def memory_restore(forgotten: list[str], at: int, storage: Storage) -> str:
    with storage.editing("facts", []) as facts:
        facts[at:at] = [fact for fact in forgotten if fact not in facts]
    return f"I remember {'that' if len(forgotten) == 1 else 'it all'} again."
