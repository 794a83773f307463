"""Has the model write a call's values, and keeps those that came from the conversation."""

import logging
import re
from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.conductor.evidence import Evidence
from meanwhile.core.model_history import AssistantWords, Entry, ModelCall, Note, UserWords
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.completer import Completer
from meanwhile.engines.local.understanding.grammar import arguments_grammar
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.syntax import (
    UNKNOWN,
    read_arguments,
    tool_line,
    write_call,
)
from meanwhile.engines.local.understanding.transcript import CALL, TOOL, line
from meanwhile.spoken import with_digits, words
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.phrases.schemas import choices, fields

RECENT_ENTRIES = 8
LISTED_VALUE_FROM = 0.85
"""The odds from which an optional listed value is kept though nobody said that very word."""

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WANTS_NOTATION = re.compile(r'"format": "date|"pattern"|YYYY|\bISO\b', re.IGNORECASE)

logger = logging.getLogger(__name__)


async def fill(model: Completer, text: str, tool: ToolSpec, history: Sequence[Entry]) -> Draft:
    """The call to `tool` that follows `text`, less any value that was made up."""
    if not fields(tool.parameters):
        return Draft(tool, {})
    if tool.live:
        text += line(TOOL, tool_line(tool))
    arguments = await _written(model, text, tool)
    if dates := [name for name, value in arguments.items() if _is_made_up_date(value, history)]:
        # It does not know the year. It is told the day only if the tool needs that notation.
        schemas = tool.parameters["properties"]
        in_words = [name for name in dates if not _WANTS_NOTATION.search(as_json(schemas[name]))]
        if in_words != dates:
            text += line("Today", f"{date.today():%A, %Y-%m-%d}")
        arguments = await _written(model, text, tool, in_words)
    evidence = _evidence(history)
    arguments = {
        name: value for name, value in arguments.items() if value not in ("", UNKNOWN, None)
    }
    given = {
        n: value for n, value in arguments.items() if not evidence.has_invented(tool, {n: value})
    }
    lost_a_value = given != arguments
    # The evidence passes any listed value, and a small model likes to pick one unasked.
    recent = [e for e in history[-RECENT_ENTRIES:] if isinstance(e, UserWords | AssistantWords)]
    said = words.stems(with_digits(" ".join(entry.text for entry in recent)))
    for name, schema, required in fields(tool.parameters):
        value = given.get(name)
        if (
            not required
            and choices(schema)
            and isinstance(value, str)
            and words.stems(with_digits(value)) - said
        ):
            before = dict(list(arguments.items())[: list(arguments).index(name)])
            begun = write_call(tool.name, before | {name: ""}).removesuffix('")')
            tokens = await model.next_tokens(f"{text}{CALL}: {begun}")
            if sum(p for token, p in tokens.items() if value.startswith(token)) < LISTED_VALUE_FROM:
                del given[name]
    logger.debug("Values: %s, of which %s were given", arguments, list(given))
    return Draft(tool, given, lost_a_value)


async def _written(
    model: Completer, text: str, tool: ToolSpec, in_words: Collection[str] = ()
) -> dict[str, Any]:
    pieces = model.complete(f"{text}{CALL}: {tool.name}", grammar=arguments_grammar(tool, in_words))
    try:
        return read_arguments("".join([piece async for piece in pieces]))
    except ValueError as error:
        raise MeanwhileError("That is too long for the built-in model to pass on.") from error


def _is_made_up_date(value: object, history: Sequence[Entry]) -> bool:
    day = _ISO_DATE.match(value) if isinstance(value, str) else None
    texts = (entry.text for entry in history if not isinstance(entry, ModelCall))
    return day is not None and not any(day[0] in text for text in texts)


def _evidence(history: Sequence[Entry]) -> Evidence:
    evidence = Evidence()
    for entry in history:
        if isinstance(entry, UserWords):
            evidence.hear(entry.text)
        elif not isinstance(entry, ModelCall | Note):
            evidence.read(entry.text)
    return evidence
