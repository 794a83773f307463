"""Finds the script in a model's reply, and mends the slips that weak models make."""

import ast
import re
import textwrap

from meanwhile.scripts.limits import ScriptError
from meanwhile.scripts.program import endings, parse
from meanwhile.scripts.toolbox import Toolbox

_BLOCK = re.compile(
    r"```[ \t]*(\w*)[ \t]*\r?\n(.*?)(?:^[ \t]*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE
)
_COPIED = re.compile(r"^async def \w+\(.*\) -> [^:#\n]+(#.*)?$", re.MULTILINE)
"""A signature as the prompt shows it, which is not valid Python."""
_FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef
_HARMLESS = {
    *("__future__", "typing", "typing_extensions", "pydantic", "dataclasses", "enum", "abc"),
    *("collections", "itertools", "functools", "operator", "copy", "string", "statistics"),
    *("decimal", "calendar", "asyncio", "datetime", "json", "math", "random", "re", "time"),
}
"""Any other import stays, used or not, so that the check can refuse it."""


def script_in(reply: str, toolbox: Toolbox) -> str:
    reply = reply.rpartition("</think>")[2]
    blocks = _BLOCK.findall(reply)
    python = [code for language, code in blocks if language.lower().startswith("py")]
    candidates = python or [code for _, code in blocks] or [reply.strip("`")]
    code = textwrap.dedent(_COPIED.sub("", max(candidates, key=len))).strip()
    try:
        tree = parse(code)
        before = ast.dump(tree)
        _mend(tree, toolbox)
        return code if ast.dump(tree) == before else ast.unparse(ast.fix_missing_locations(tree))
    except (ScriptError, RecursionError, ValueError):
        return code  # the check says what is wrong


def _mend(tree: ast.Module, toolbox: Toolbox) -> None:
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    tree.body = [each for each in tree.body if not _is_surplus(each, toolbox, used)]
    match tree.body[-1:]:
        case [ast.FunctionDef(name, takes) | ast.AsyncFunctionDef(name, takes) as function] if (
            name not in used and len(takes.args) == len(takes.defaults)
        ):
            call = ast.Call(ast.Name(name, ast.Load()), [], [])
            is_async = isinstance(function, ast.AsyncFunctionDef)
            tree.body.append(ast.Expr(ast.Await(call) if is_async else call))
    for block in endings(tree.body):
        match block[-1]:
            case ast.Expr(ast.Call(ast.Name("print"), [value])) if "print" not in toolbox:
                block[-1] = ast.Expr(value)
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), value=ast.expr()):
                block.append(ast.Expr(ast.Name(name, ast.Load())))


def _is_surplus(statement: ast.stmt, toolbox: Toolbox, used: set[str]) -> bool:
    """A tool's signature, copied from the prompt, would hide the tool."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        names = {each.asname or each.name.partition(".")[0] for each in statement.names}
        if isinstance(statement, ast.ImportFrom) and names <= toolbox.keys():
            return True
        modules = [each.name for each in statement.names]
        if isinstance(statement, ast.ImportFrom):
            modules = [statement.module or ""]
        return not names & used and all(each.partition(".")[0] in _HARMLESS for each in modules)
    if isinstance(statement, ast.ClassDef):
        return statement.name not in used
    return isinstance(statement, _FUNCTION) and statement.name in toolbox
