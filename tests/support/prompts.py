"""Short ways to build a language model's prompt, and to collect its reply."""

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import Report, Result
from meanwhile.core.model_history import UserWords
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import Prompt

_TYPES = {str: "string", int: "integer", bool: "boolean"}


def tool(tool_name, description, /, **parameters):
    properties = {name: {"type": _TYPES[kind]} for name, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return ToolSpec(tool_name, description, schema)


BACK_UP = tool("back_up", "Back up a folder", folder=str)
GET_TIME = tool("get_time", "Tell the time")


def prompt(*history, tools=(BACK_UP, GET_TIME), report=None):
    """A string in `history` stands for the user's words."""
    entries = tuple(UserWords(entry) if isinstance(entry, str) else entry for entry in history)
    return Prompt(prompts.DEFAULT_INSTRUCTIONS, tuple(tools), entries, report)


def report_of(message, *, instruction=None, misuse=False, allow_calls=False):
    """A report on the call "1", to `back_up`."""
    status = "error" if misuse else "done"
    result = Result("1", "back_up", status, message, instruction, misuse, message)
    return Report("speech", (result,), allow_calls)


async def collect(pieces):
    """A reply's text, and its calls as names and arguments."""
    reply = [piece async for piece in pieces]
    text = "".join(piece for piece in reply if isinstance(piece, str))
    return text, [(call.name, call.arguments) for call in reply if not isinstance(call, str)]
