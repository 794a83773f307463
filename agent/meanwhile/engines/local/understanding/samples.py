"""The sentences that stand for a tool: its description, and some made from its phrases."""

import random
import re
from functools import partial
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken.words import plain
from meanwhile.tools.phrases.schemas import alternatives, choices, fields
from meanwhile.tools.phrases.templates import template

SAMPLES_PER_TOOL = 90
SAMPLES_PER_PHRASE = 10
MAX_VALUES = 30
MAX_SENTENCES = 3
_LIMIT = re.compile(r"\b(?:not|cannot|never)\b", re.IGNORECASE)

# Every tool draws on the same words, so that what fills a slot says nothing about the tool.
_FILLERS = {
    r"spoken-duration": "ten minutes,an hour,20 seconds,3 minutes,two hours,half an hour",
    r"spoken-time": "7 am,tomorrow,six thirty,Friday at noon,tonight,May third,next week,4 pm,"
    "this afternoon,the twelfth,Monday morning,today,eight o'clock,the weekend",
    r"integer|number": "5,twelve,40,three,sixty",
    r"boolean": "on,off",
    r"place|city|location|zone": "Paris,Tokyo,Chicago,India,London,California,Australia,Egypt",
    r"url|address|link": "example.com,news.org,github.com,shop.co.uk",
    r"expression": "12 times 4,ninety plus seven,15 percent of 80,six hundred divided by 3,"
    "fifty minus eight,the square root of 81,half of 70",
    r"unit": "miles,kilograms,cups,celsius,feet,litres",
    r"name|label|title": "work,holiday,shopping,pasta,school,to do,grocery,garden,party,travel",
    r"": "milk,the report,call Sam,pay the rent,batteries,the meeting,water the plants,my keys,"
    "potatoes,pick up the kids,soap,Mum's birthday,orange juice,the appointment,fix the door,"
    "onions,lunch with Jo,stamps,the game,chicken,buy flowers,paper towels,the bill,cereal",
}


def purposes(tool: ToolSpec) -> list[str]:
    """Its name, and the first sentences that say what it does."""
    summary, *more = sentences_of(tool)
    uses = [each for each in more[:MAX_SENTENCES] if not _LIMIT.search(each)]
    return [each for each in (summary, readable(tool.name) or tool.name, *uses) if each]


def described(tool: ToolSpec) -> list[str]:
    """What the author wrote about `tool`, and the values that it takes."""
    name, summary = readable(tool.name), sentences_of(tool)[0]
    details = [
        " ".join(filter(None, [readable(key), _description(schema)]))
        for key, schema, _ in fields(tool.parameters)
    ]
    values = [
        f"{summary}: {readable(value)}"
        for _, schema, _ in fields(tool.parameters)
        for value in choices(schema)
        if isinstance(value, str)
    ]
    whole = f"{name}: {tool.description.strip()} {', '.join(details)}"
    return list(dict.fromkeys([*purposes(tool), whole, *values[:MAX_VALUES]]))


def sentences_of(tool: ToolSpec) -> list[str]:
    return re.split(r"(?<=[a-z]{2})[.!?](?:\s+|$)", tool.description.strip())


def sampled(tool: ToolSpec, *, filled: bool = True) -> list[str]:
    """The same each time, so that their vectors can be kept."""
    schemas = {name: schema for name, schema, _ in fields(tool.parameters)}
    rounds: list[list[str]] = [[] for _ in range(SAMPLES_PER_PHRASE)]
    for source, _ in tool.phrases:
        chance = random.Random(source)
        fill = partial(_filler, chance, schemas) if filled else lambda _: ""
        for each in rounds:
            each.append(template(source).sample(chance, fill))
    unique = list(dict.fromkeys(sentence.lower() for each in rounds for sentence in each))
    return unique[: max(SAMPLES_PER_TOOL, 2 * len(tool.phrases))]


def examples(tool: ToolSpec, most: int) -> list[str]:
    """A few phrases to show a model, with their slots' names. Those with most slots teach most."""
    sentences = [
        template(source).sample(random.Random(seed), lambda name: f"{{{name}}}")
        for source, fixed in tool.phrases
        for seed in range(3)
        if fixed.keys() <= template(source).slots
    ]
    by_start: dict[str, str] = {}
    for sentence in sorted(sentences, key=lambda each: -each.count("{")):
        by_start.setdefault(plain(sentence).partition(" ")[0], sentence)
    return list(by_start.values())[:most]


def readable(name: str) -> str:
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", name))


def _description(schema: Any) -> str:
    return str(schema.get("description", "")) if isinstance(schema, dict) else ""


def _filler(chance: random.Random, schemas: dict[str, Any], name: str) -> str:
    if values := choices(schemas[name]):
        return readable(str(chance.choice(values)))
    kinds = [f"{each.get('format')} {each.get('type')}" for each in alternatives(schemas[name])]
    clues = " ".join([name, *kinds])
    words = next(words for clue, words in _FILLERS.items() if re.search(clue, clues))
    own = schemas[name].get("examples") if isinstance(schemas[name], dict) else None
    return str(chance.choice(words.split(",") + (own if isinstance(own, list) else [])))


def fixed_values(tool: ToolSpec) -> list[tuple[str, Any]]:
    """Each argument that a phrase fixes, and its value."""
    return [
        (name, value)
        for source, fixed in tool.phrases
        for name, value in fixed.items()
        if name not in template(source).slots
    ]
