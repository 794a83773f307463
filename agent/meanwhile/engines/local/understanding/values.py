"""Has the model write a call's values, and keeps those that came from the conversation."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from meanwhile.core.conductor.evidence import Evidence
from meanwhile.core.conductor.wording import FUNCTION_WORDS, label, words_in
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    Entry,
    LateResult,
    ModelCall,
    Note,
    UserWords,
)
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language.llama import Token
from meanwhile.engines.local.understanding import moments
from meanwhile.engines.local.understanding.completer import Completer
from meanwhile.engines.local.understanding.grammar import (
    QUOTE_GRAMMAR,
    arguments_grammar,
    settled_key,
)
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.syntax import (
    UNKNOWN,
    read_arguments,
    tool_line,
    write_call,
)
from meanwhile.engines.local.understanding.transcript import CALL, TOOL, latest_request, line
from meanwhile.spoken import with_digits, words
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import choices, fields

RECALLED_VALUE_FROM = 0.25
"""The odds from which a value is kept that is in the conversation, but not in this request."""
LOOSE_VALUE_FROM = 0.9
"""The same for a number or an optional listed value, which a small model likes to pick unasked."""
COMPOSED_BELOW = 0.002
"""With such odds and new words, the model has written a text by itself."""
MORE_VALUES_FROM = 0.12
"""The odds of a comma at the end, from which it writes on. Of that, only what was said is kept."""

_LOOP = re.compile(r"(.{4,40}?)\1\1")

logger = logging.getLogger(__name__)

_Text = UserWords | AssistantWords | CallAnswer | LateResult | Note


class _Said(NamedTuple):
    """The telling words of a request, and those of them that it denies."""

    stems: set[str]
    denied: set[str]

    def has(self, listed: object) -> bool:
        """In "not large" the user has not asked for `large`, but would have for `not_large`."""
        wording = telling(str(listed))
        return wording <= self.stems and wording & self.denied <= _denied(str(listed))


async def fill(
    model: Completer, text: str, tool: ToolSpec, history: Sequence[Entry], bracket: str = ""
) -> Draft:
    """The call to `tool` that follows `text`, less any value that was made up."""
    schemas = {name: schema for name, schema, _ in fields(tool.parameters)}
    if not schemas:
        return Draft(tool, {})
    if tool.live:
        text += line(TOOL, tool_line(tool))
    request, _ = latest_request(history)
    this_request = " ".join(entry.text for entry in _this_request(history))
    said = _Said(telling(this_request), _denied(request))
    arguments, odds = await _with_moments_as_said(model, text, tool, bracket, said, history)
    evidence = _evidence(history)
    known = telling(" ".join(e.text for e in history if not isinstance(e, ModelCall)))
    required = {name for name, _, is_required in fields(tool.parameters) if is_required}
    given, lost, is_composed = {}, [], False
    for name, value in arguments.items():
        is_optional = name not in required
        is_listed = is_optional and choices(schemas[name])
        wording = telling(str(value))
        is_said = said.has(value) if is_listed else wording & said.stems
        if wording - known and odds[name] < COMPOSED_BELOW and not (is_optional or tool.read_only):
            is_composed, is_said = True, len(wording & said.stems - telling(tool.name)) > 1
        # The evidence passes any 0 or 1, and a listed value.
        is_loose = is_listed or (type(value) in (int, float) and not wording & known)
        if evidence.has_invented(tool, {name: value}) or _is_a_loop(value, history):
            lost.append(name)
        elif is_said or odds[name] >= (LOOSE_VALUE_FROM if is_loose else RECALLED_VALUE_FROM):
            given[name] = value
    users_words = " ".join(e.text for e in _this_request(history) if isinstance(e, UserWords))
    given = {n: v for n, v in given.items() if not _is_a_copy(n, given, required, users_words)}
    logger.debug("Values: %s, %s, of which %s were given", arguments, odds, list(given))
    own = telling(request)
    unsaid = [odds[name] for name, value in given.items() if not telling(str(value)) & own]
    return Draft(
        tool,
        given,
        # Without its value, "cancel the dentist reminder" might cancel another, or all.
        lost_a_value=is_composed or (bool(lost) and (tool.destructive or not given)),
        odds=min(unsaid, default=1),
        has_users_words=len(unsaid) < len(given),
        has_new_words=any(telling(str(value)) - known for value in given.values()),
    )


async def with_quote(model: Completer, text: str, draft: Draft, since: Sequence[Entry]) -> Draft:
    """With its missing text, if the model quotes one from what was looked up. It is never sure.

    Left to itself, the model may write a name for the result, as in `url=clipboard`.
    """
    name = draft.missing or ""
    if not slots.is_free(draft.tool.parameters["properties"][name]):
        return draft
    begun = write_call(draft.tool.name, draft.arguments | {name: ""}).removesuffix('")')
    tokens = await model.write(f"{text}{CALL}: {begun}", QUOTE_GRAMMAR, stop='"')
    quote = "".join(token.text for token in tokens).partition('"')[0].strip()
    found = [e.text for e in since if isinstance(e, CallAnswer | LateResult) and e.status == "done"]
    is_likely = math.prod(token.odds for token in tokens[:-1]) >= LOOSE_VALUE_FROM
    if not (is_likely and telling(quote) and any(quote in each for each in found)):
        return draft
    return replace(draft, arguments=draft.arguments | {name: quote}, lost_a_value=True)


async def _with_moments_as_said(
    model: Completer, text: str, tool: ToolSpec, bracket: str, said: _Said, history: Sequence[Entry]
) -> tuple[dict[str, Any], dict[str, float]]:
    """The values and their odds, with no day or time left to the model's idea of it."""
    arguments, odds = await _written(model, text, tool, bracket, said, {})
    schemas = {name: schema for name, schema, _ in fields(tool.parameters) if not choices(schema)}
    free = {name: value for name, value in arguments.items() if name in schemas}
    own = [entry.text for entry in _this_request(history) if isinstance(entry, UserWords)]
    as_said = moments.in_users_words(free, schemas, own)
    known = [entry.text for entry in history if not isinstance(entry, ModelCall)]
    if dates := [n for n, v in (free | as_said).items() if moments.is_reworded_date(v, known)]:
        # It is told the day only if the tool needs a notation. Else it must quote the user.
        quoted = [name for name in dates if not moments.wants_notation(schemas[name])]
        if quoted != dates:
            text += line("Today", f"{date.today():%A, %Y-%m-%d}")
        recent = [entry.text for entry in history if isinstance(entry, UserWords)][-4:]
        limited = {name: moments.quotes_for(free[name], recent) for name in quoted}
        arguments, odds = await _written(model, text, tool, bracket, said, limited)
    return arguments | as_said, odds | dict.fromkeys(as_said, 1.0)


async def _written(
    model: Completer,
    text: str,
    tool: ToolSpec,
    bracket: str,
    said: _Said,
    limited: Mapping[str, Sequence[str]],
) -> tuple[dict[str, Any], dict[str, float]]:
    """The values, and the odds of each. A small model often stops too early, and is led on."""

    async def after(tokens: list[Token], end: str) -> list[Token]:
        begun = f"{text}{CALL}: {tool.name}{''.join(token.text for token in tokens)}"
        written = await model.write(begun, arguments_grammar(tool, limited, end))
        return tokens + [token for token in written if token.text]  # the line's end has no text

    key = settled_key(tool, bracket)
    *tokens, last = await after([Token(f"({key}" if key else "", 1, {})], key)
    found, unclosed = _read([*tokens, last]), last.text.rpartition(")")[0]
    left = {name: schema for name, schema, _ in fields(tool.parameters) if name not in found}
    used = telling(" ".join(str(value) for value, _ in found.values()))
    unused = said._replace(stems=said.stems - used)
    key = next((name for name, schema in left.items() if _is_offered(name, schema, unused)), "")
    if key or (found and left and last.rivals.get(f"{unclosed},", 0) >= MORE_VALUES_FROM):
        joint = f"{',' if found else ''}{' ' if found and key else ''}{key}"
        more = _read(await after([*tokens, Token(unclosed + joint, 1, {})], key or ","))
        found = {name: (value, 0.0) for name, (value, _) in more.items()} | found
    known = {name: each for name, each in found.items() if each[0] not in ("", UNKNOWN, None)}
    return {n: v for n, (v, _) in known.items()}, {n: round(p, 3) for n, (_, p) in known.items()}


def _is_offered(name: str, schema: object, said: _Said) -> bool:
    """Whether one of a parameter's listed values was said: a number only with its subject."""
    values = [telling(str(value)) for value in choices(schema) if said.has(value)]
    is_named = bool(telling(label(name)) & said.stems)
    return any(stems and (is_named or not min(stems).isdigit()) for stems in values)


def _denied(text: str) -> set[str]:
    """The stems that follow a "not"."""
    heard = [w for w in words_in(with_digits(text)) if w == "not" or w not in FUNCTION_WORDS]
    return {words.stem(word) for before, word in pairwise(heard) if before == "not"}


def _read(tokens: list[Token]) -> dict[str, tuple[Any, float]]:
    try:
        found = read_arguments("".join(token.text for token in tokens))
    except ValueError as error:
        raise MeanwhileError("That is too long for the built-in model to pass on.") from error
    ends = list(accumulate(len(token.text) for token in tokens))

    def odds(start: int, end: int) -> float:
        places = zip(tokens, [0, *ends], ends, strict=False)
        return math.prod(token.odds for token, a, b in places if b > start and a < end)

    # The token that closes a value also settles whether another follows, so it is left out.
    return {
        name: (value, odds(start, end - isinstance(value, str | list | dict)))
        for name, (value, start, end) in found.items()
    }


def _is_a_copy(name: str, arguments: Mapping[str, Any], required: set[str], request: str) -> bool:
    """A small model fills a spare parameter from another's value. The user would say it twice."""
    texts = {n: words.plain(v) for n, v in arguments.items() if isinstance(v, str)}
    if name in required or not (value := texts.pop(name, "")):
        return False
    named = {each for each in arguments if telling(label(each)) & telling(request)}
    owners = required | (set() if name in named else named)
    times_said = len(re.findall(rf"\b{re.escape(value)}\b", words.plain(request)))
    return times_said < 2 and any(texts.get(owner) == value for owner in owners)


def _is_a_loop(value: object, history: Sequence[Entry]) -> bool:
    """A small model can fall into writing the same words over and over."""
    request, _ = latest_request(history)
    if isinstance(value, list) and str(max(map(value.count, value), default=0)) in telling(request):
        return any(_is_a_loop(item, history) for item in value)  # "four lattes"
    loop = _LOOP.search(str(value))
    if loop is None or not any(map(str.isalpha, loop[1])):
        return False
    is_quoted = any(loop[0] in e.text for e in history if not isinstance(e, ModelCall))
    return not (is_quoted or _LOOP.search(request[:2000]))


def _this_request(history: Sequence[Entry]) -> list[_Text]:
    """The user's words since the last change of subject, with the questions and results on them."""
    entries: list[_Text] = []
    has_request = False
    for entry in reversed(history):
        is_question = isinstance(entry, AssistantWords) and "?" in entry.text
        if has_request and not (is_question or isinstance(entry, UserWords)):
            break
        has_request |= isinstance(entry, UserWords)
        if not isinstance(entry, ModelCall):
            entries.insert(0, entry)
    return entries


def telling(text: str) -> set[str]:
    """The stems of its words, less those such as "the"."""
    return set(map(words.stem, set(words_in(with_digits(text))) - FUNCTION_WORDS))


def _evidence(history: Sequence[Entry]) -> Evidence:
    evidence = Evidence()
    for entry in history:
        if isinstance(entry, UserWords):
            evidence.hear(entry.text)
        elif not isinstance(entry, ModelCall | Note):
            evidence.read(entry.text)
    return evidence
