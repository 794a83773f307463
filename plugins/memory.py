"""Things to remember about you. They are kept in the plugin's storage."""

import re
from typing import Annotated

from meanwhile import MeanwhileError, Storage, Tools

tools = Tools()

MAX_FACTS = 200
MAX_CHARACTERS = 300
MAX_READ_ALOUD = 10
ERRAND = re.compile(r"(?i)\b((have|need|got) to|must|tomorrow|tonight)\b")
FILLERS = re.compile(r"\b(a|an|the|my|me|myself|i|am|is|are|that|about|of|s|m)\b")


def words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", FILLERS.sub("", text.casefold()))}


def facts(storage: Storage) -> list[str]:
    return list(storage.get("facts", []))


def quoted(some: list[str]) -> str:
    return " ".join(f'"{fact}."' for fact in some[-MAX_READ_ALOUD:])


@tools.action(
    "Remember a lasting fact about the user. Not for reminders",
    sends_out=True,
    idempotent=True,
    phrases=[
        "(remember|memorise|memorize|keep in mind|bear in mind) that {fact}",
        "for future reference {fact}",
        "(don't forget|you should know) that {fact}",
        "remember (this|something) about me [{fact}]",
    ],
)
async def memory_save(
    fact: Annotated[str, "In the user's words, such as: I am vegetarian"], storage: Storage
) -> str:
    fact = " ".join(fact.split()).rstrip(".")
    others = [each for each in facts(storage) if each.casefold() != fact.casefold()]
    if not words(fact):
        raise MeanwhileError("Say what to remember.")
    if len(fact) > MAX_CHARACTERS:
        raise MeanwhileError("That is too long to remember. Save it as a note.")
    if len(others) >= MAX_FACTS:
        raise MeanwhileError(f"I already remember {MAX_FACTS} things. Have me forget one first.")
    storage["facts"] = [*others, fact]
    caveat = " That sets no reminder." if ERRAND.search(fact) else ""
    return f"I'll remember that you said: {quoted([fact])}{caveat}"


@tools.action(
    "Recall what the user asked you to remember about them",
    idempotent=True,
    phrases=[
        "what do you (know|remember) about me",
        "what do you remember [about {about}]",
        "what do you know about my {about}",
        "what (did I|have I) (tell|told|ask|asked) you to remember",
        "what (did I tell|have I told) you about {about}",
        "do you remember my {about}",
        "(list|show|tell) [me] (your memories|what you remember|everything you remember)",
    ],
)
async def memory_recall(
    storage: Storage, about: Annotated[str, "A topic. Leave out for everything."] = ""
) -> str:
    found = facts(storage)
    if wanted := words(about):
        best = max((len(wanted & words(fact)) for fact in found), default=0)
        found = [fact for fact in found if len(wanted & words(fact)) == best > 0]
    if not found:
        return f"You have told me nothing {'about that' if wanted else 'to remember'}."
    if len(found) > MAX_READ_ALOUD:
        return f"You told me {len(found)} things. Name a topic for more than these: {quoted(found)}"
    return f"You told me: {quoted(found)}"


@tools.action(
    "Forget one remembered fact about the user",
    phrases=[
        "forget (what I (said|told you)|what you know|the fact|the memory) about {about}",
        "forget (that I|my) {about}",
        "(delete|remove|erase) (the|your) memory (about|of|that) {about}",
    ],
)
async def memory_forget(about: Annotated[str, "Words from the fact"], storage: Storage) -> str:
    known, wanted = facts(storage), words(about)
    found = [fact for fact in known if fact.casefold() == about.casefold().rstrip(".")] or [
        fact for fact in known if wanted and wanted <= words(fact)
    ]
    if not found:
        raise MeanwhileError("I remember nothing with those words.")
    if len(found) > 1:
        return f"I forgot nothing, as {len(found)} things match. {quoted(found)} Which one?"
    storage["facts"] = [fact for fact in known if fact not in found]
    return f"I have forgotten: {quoted(found)}"


@tools.action(
    "Forget everything remembered about the user",
    confirm=True,
    phrases=[
        "forget (everything|all|what) [you know|you remember|I told you] about me",
        "(clear|wipe|erase|delete) [all] your (memory|memories) [of me|about me]",
    ],
)
async def memory_clear(storage: Storage) -> str:
    storage["facts"] = []
    return "I have forgotten everything that you asked me to remember."
