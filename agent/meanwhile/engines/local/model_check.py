"""The short check that a model which we have never run must pass to become a default."""

import asyncio
from contextlib import aclosing

from meanwhile.core import prompts
from meanwhile.core.model_history import UserWords
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import LanguageModel, Prompt, RequestedCall
from meanwhile.system.errors import MeanwhileError

PATIENCE = 180.0
"""For each step. A model that is slower than this is of no use in a conversation."""


def _tool(name: str, description: str, parameter: str, kind: str) -> ToolSpec:
    properties = {parameter: {"type": kind}}
    return ToolSpec(
        name, description, {"type": "object", "properties": properties, "required": [parameter]}
    )


TOOLS = (
    _tool("oven_heat", "Heat the oven to a temperature", "degrees", "integer"),
    _tool("parcel_track", "Say where a parcel is", "sender", "string"),
)
# The user's words, the tools that they want, and a text that the call or the reply must have.
_REQUESTS: tuple[tuple[str, list[str], str], ...] = (
    ("Heat the oven to 180, please.", ["oven_heat"], "180"),
    ("Where is my parcel from Nokia?", ["parcel_track"], "nokia"),
    ("What is the capital of Italy?", [], "rome"),
)


async def first_fault(model: LanguageModel) -> str | None:
    """None if `model` loads, calls the right tools, and talks. It is closed afterwards."""
    try:
        await asyncio.wait_for(model.start(Prompt(prompts.DEFAULT_INSTRUCTIONS, TOOLS)), PATIENCE)
        for words, tools, wanted in _REQUESTS:
            prompt = Prompt(prompts.DEFAULT_INSTRUCTIONS, TOOLS, (UserWords(words),))
            async with asyncio.timeout(PATIENCE), aclosing(model.generate(prompt)) as reply:
                pieces = [piece async for piece in reply]
            calls = [piece for piece in pieces if isinstance(piece, RequestedCall)]
            text = calls[0].arguments if calls else "".join(map(str, pieces))
            if [call.name for call in calls] != tools or wanted not in text.lower():
                return f"it got {words!r} wrong"
    except TimeoutError:
        return "it is too slow"
    except MeanwhileError as error:
        return str(error)
    finally:
        await model.close()
    return None
