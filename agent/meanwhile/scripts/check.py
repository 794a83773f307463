"""Finds a script's faults before any of it runs, with the sandbox's type checker."""

import ast
import contextlib
import re

import pydantic_monty as monty

from meanwhile.core import script_prompts
from meanwhile.scripts.limits import ScriptError
from meanwhile.scripts.program import LATER, NOW, OUTPUT, Program, endings, parse
from meanwhile.scripts.sandbox import open_session
from meanwhile.scripts.toolbox import Signatures, Toolbox, loose_type
from meanwhile.tools.schema import Schema

MAX_FAULTS = 4

_DIAGNOSTIC = re.compile(r"^main\.py:(\d+):\d+: error\[([\w-]+)\] (.*)$", re.MULTILINE)
_FOUND = re.compile(r".*, found `|(\[.*)?`$")
_ALWAYS_WRONG = {"unresolved-reference", "import-not-found", "unresolved-import"}
_HARMLESS = {"invalid-assignment", "invalid-return-type", "invalid-type-form", "empty-body"}
# A text that passes the check is run, so its first line calls out, and gets no answer.
_OPENING = f"""\
{OUTPUT} = checked()
from typing import Any, Literal, Mapping, TypedDict
def _field__(holder: Any, name: str) -> Any: ...
def _gather_all__(*awaitables: Any) -> Any: ...
"""


def faults_of(code: str, toolbox: Toolbox, output: Schema | None) -> list[str]:
    """Blocks. Only what is surely wrong counts: a repair could spoil a script that works."""
    try:
        program = Program(code, toolbox)
    except ScriptError as error:
        return [str(error)]
    for node in ast.walk(parse(code)):
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Delete):
            keyword = "del" if isinstance(node, ast.Delete) else "yield"
            return [program.at(node.lineno, script_prompts.unsupported(keyword))]
    if output and output.get("type", "null") != "null" and OUTPUT not in program.body:
        return [script_prompts.NO_OUTPUT]
    if missing := _missing_keys(code, (output or {}).get("required", [])):
        return [script_prompts.output_lacks(missing)]
    text, head_lines = program.text(_declarations(toolbox, output), f"_expect__({OUTPUT})")
    try:
        _type_check(text)
    except monty.MontyTypingError as error:
        faults = [
            script_prompts.wrong_output(Signatures().shape(output), _FOUND.sub("", message))
            if int(line) > text.count("\n")
            else program.fault(int(line) - head_lines, message)
            for line, rule, message in _DIAGNOSTIC.findall(error.display())
            if int(line) > head_lines and _is_sure(rule, message)
        ]
        return list(dict.fromkeys(faults))[:MAX_FAULTS]
    except monty.MontyError as error:
        return [str(error)]
    return []


def _missing_keys(code: str, required: list[str]) -> list[str]:
    """Those that an output written as a plain dict lacks."""
    for block in endings(parse(code).body):
        match block[-1]:
            case ast.Expr(ast.Dict(keys)) if all(isinstance(key, ast.Constant) for key in keys):
                given = [key.value for key in keys if isinstance(key, ast.Constant)]
                if missing := [name for name in required if name not in given]:
                    return missing
    return []


def _type_check(text: str) -> None:
    with contextlib.ExitStack() as held:
        session = open_session(
            held,
            type_check=True,
            type_check_stubs="from typing import Any\ndef checked() -> Any: ...",
            type_check_format="concise",
        )
        stop = session.feed_start(text)
        while isinstance(stop, monty.FunctionSnapshot) and stop.is_os_function:
            stop = stop.resume_not_handled()


def _is_sure(rule: str, message: str) -> bool:
    """Of a union, the script may well know which member it has."""
    if "`asyncio` has no member `create_task`" in message:  # the sandbox has it; its stubs don't
        return False
    if rule in _ALWAYS_WRONG:
        return True
    if rule in _HARMLESS or "`return` statement outside" in message:
        return False
    found = message.rpartition(", found ")[2]
    return not any(sign in found for sign in (" | ", "union", "`None`"))


def _declarations(toolbox: Toolbox, output: Schema | None) -> str:
    signatures = Signatures()
    lines = [f"def _expect__(output: {loose_type(output)}) -> None: ..."]
    for name, spec in toolbox.items():
        signature = signatures.of(name, spec, loose=True)
        lines += [f"async def {LATER}{name}{signature}: ...", f"def {NOW}{name}{signature}: ..."]
    return _OPENING + "\n".join([*signatures.classes.values(), *lines]) + "\n"
