"""What each kind of model is shown of the tools."""

from collections.abc import Sequence
from dataclasses import replace

from meanwhile.core import prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding import samples
from meanwhile.engines.local.understanding.details import details_of
from meanwhile.engines.local.understanding.finding import Found
from meanwhile.engines.local.understanding.shortlist import Shortlist, takes_a_task
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import alternatives, choices, fields

STRONG_TOOLS = 5
SERVER_TOOLS = 20
"""About 2,000 tokens, which is half of Ollama's usual context."""
SERVER_NEEDS = 6
SERVER_FOREIGN_TOOLS = 64


def with_examples(tool: ToolSpec, most: int) -> ToolSpec:
    examples = samples.examples(tool, most)
    description = prompts.with_examples(tool.description, examples)
    return replace(tool, description=description) if examples else tool


def left_to_model(tool: ToolSpec, found: Found, *, notes: bool = False) -> ToolSpec:
    """`tool` with only the parameters that the request may hold and that code could not read.

    Each token that a weak model reads delays its reply, so descriptions are cut too.
    """

    def is_open(name: str, schema: object, required: bool) -> bool:
        if name in found.arguments or name in found.unsure or name in details_of(tool):
            return name in found.unsure
        if choices(schema) and not slots.is_free(schema):
            is_action = name in dict(samples.fixed_values(tool))
            return required and (is_action or bool(found.rest))
        is_switch = any(option.get("type") == "boolean" for option in alternatives(schema))
        return is_switch or (bool(found.rest) and not slots.is_spoken(schema))

    kept = [each for each in fields(tool.parameters) if is_open(*each)]
    if not notes or len(kept) < 2:
        kept = [(name, _undescribed(schema), required) for name, schema, required in kept]
    parameters = {
        "type": "object",
        "properties": {name: schema for name, schema, _ in kept},
        "required": [name for name, _, required in kept if required],
    }
    return replace(tool, description=samples.sentences_of(tool)[0], parameters=parameters)


def _undescribed(schema: object) -> object:
    return schema | {"description": ""} if isinstance(schema, dict) else schema


def for_strong_model(shortlist: Shortlist) -> tuple[ToolSpec, ...]:
    most = max(len(shortlist.likely), min(shortlist.possible, STRONG_TOOLS))
    most = 2 * STRONG_TOOLS if shortlist.foreign else most
    return tuple(with_examples(tool, 2) for tool in shortlist.ranked[:most])


class ServerOffer:
    """Changes as seldom as it can: a server must read everything again when its tools change."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def update(self, shortlist: Shortlist, recent: Sequence[str]) -> None:
        ranked = [tool.name for tool in shortlist.ranked]
        scripts = [tool.name for tool in shortlist.ranked if takes_a_task(tool)]
        needed = ranked[: SERVER_FOREIGN_TOOLS if shortlist.foreign else SERVER_NEEDS]
        if not self._names >= set(needed):
            wanted = list(dict.fromkeys([*scripts, *needed, *recent, *ranked]))
            self._names = set(wanted[: max(SERVER_TOOLS, len({*scripts, *needed}))])

    def of(self, tools: Sequence[ToolSpec], also: Sequence[str] = ()) -> tuple[ToolSpec, ...]:
        names = self._names | set(also)
        offered = [tool for tool in tools if tool.name in names or len(tools) <= SERVER_TOOLS]
        return tuple(with_examples(tool, 3) for tool in offered)
