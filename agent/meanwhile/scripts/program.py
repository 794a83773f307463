"""A script as the sandbox runs it. The text is parsed here, and never executed."""

import ast
import builtins
import difflib
import textwrap
import warnings

from meanwhile.core import script_prompts
from meanwhile.scripts.awaiting import awaited_calls, called_name
from meanwhile.scripts.limits import MAX_CODE_CHARACTERS, ScriptError
from meanwhile.scripts.toolbox import Toolbox, result_fields

LATER, NOW = "_later__", "_now__"
"""Prefixes of a tool's two forms: one gives an awaitable, and the other the result."""
OUTPUT = "_output__"

_IMPLIED_IMPORTS = {"asyncio", "datetime", "json", "math", "random", "re", "time"}
_MAKE_AWAITABLES = {"asyncio.gather", "asyncio.sleep"}
HELPERS = """\
import asyncio as _asyncio__
def _field__(holder, name):
    return holder[name] if isinstance(holder, dict) else getattr(holder, name)
async def _caught__(awaitable):
    try:
        return await awaitable
    except Exception as error:
        return error
def _gather_all__(*awaitables):
    return _asyncio__.gather(*[_caught__(each) for each in awaitables])
"""


class Program:
    """A script's text, parsed and rewritten for the sandbox."""

    def __init__(self, code: str, toolbox: Toolbox) -> None:
        """Raises `ScriptError` for bad syntax, or a call to a function that does not exist."""
        self.toolbox = toolbox
        self._lines = textwrap.dedent(code).split("\n")
        tree = parse(code)
        self.literals = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
        """The values that are written out in the script."""
        bound = bound_names(tree)
        self._check_calls(tree, bound)
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - bound
        self.imports = sorted(used & _IMPLIED_IMPORTS - toolbox.keys())
        try:
            _Rewriter(tree, toolbox, bound).visit(tree)
            _keep_output(tree.body)
            _blame_attempts(tree)
            self.body = ast.unparse(ast.fix_missing_locations(tree))
            pairs = zip(_statements(ast.parse(self.body)), _statements(tree), strict=True)
            self._line_of = {new.lineno: old.lineno for new, old in pairs}
        except (RecursionError, SyntaxError, ValueError):
            raise ScriptError(script_prompts.TOO_DEEP) from None

    def text(self, opening: str, closing: str) -> tuple[str, int]:
        """The whole program, and how many lines come before its body."""
        head = opening + "".join(f"import {module}\n" for module in self.imports)
        return f"{head}{self.body}\n{closing}", head.count("\n")

    def fault(self, body_line: int, message: str) -> str:
        """`message`, with the place in the script as it was written."""
        message = message.replace(LATER, "").replace(NOW, "")
        line = self._line_of.get(body_line)
        return self.at(line, message) if line else message

    def at(self, line: int, message: str) -> str:
        return script_prompts.fault(line, "".join(self._lines[line - 1 : line]), message)

    def _check_calls(self, tree: ast.Module, bound: set[str]) -> None:
        known = bound - _bound_only_by_own_call(tree) | self.toolbox.keys() | vars(builtins).keys()
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Name(name)) if name not in known and "*" not in bound:
                    closest = difflib.get_close_matches(name, self.toolbox, n=5, cutoff=0.3)
                    raise ScriptError(self.at(node.lineno, script_prompts.no_tool(name, closest)))


def parse(code: str) -> ast.Module:
    if len(code) > MAX_CODE_CHARACTERS:
        raise ScriptError(script_prompts.too_long(MAX_CODE_CHARACTERS))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(textwrap.dedent(code))
    except SyntaxError as error:
        message = f"SyntaxError: {error.msg}"
        raise ScriptError(
            script_prompts.fault(error.lineno or 1, error.text or "", message)
        ) from None
    except ValueError as error:
        raise ScriptError(f"SyntaxError: {error}") from None
    except (RecursionError, MemoryError):
        raise ScriptError(script_prompts.TOO_DEEP) from None
    if not tree.body:
        raise ScriptError(script_prompts.EMPTY)
    return tree


def bound_names(tree: ast.AST) -> set[str]:
    return {name for node in ast.walk(tree) for name in _binds(node)}


def _binds(node: ast.AST) -> list[str]:
    match node:
        case (
            ast.Name(name, ast.Store())
            | ast.arg(name)
            | ast.FunctionDef(name)
            | ast.AsyncFunctionDef(name)
            | ast.ClassDef(name)
            | ast.ExceptHandler(name=str(name))
        ):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    return []


def _bound_only_by_own_call(tree: ast.AST) -> set[str]:
    """`weather = await weather()` needs a tool of that name, though it binds the name."""
    own, others = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.Assign(
                [ast.Name(name) as target],
                ast.Call(ast.Name(called)) | ast.Await(ast.Call(ast.Name(called))),
            ) if name == called:
                own.add(target)
            case ast.Name() if node in own:
                pass
            case _:
                others.update(_binds(node))
    return {target.id for target in own} - others


def endings(body: list[ast.stmt]) -> list[list[ast.stmt]]:
    """The blocks whose last statement may be the last that runs."""
    match body[-1:]:
        case [ast.If(_, then, otherwise)]:
            blocks = [then, otherwise]
        case [ast.Try(attempt, handlers, otherwise)]:
            blocks = [otherwise or attempt, *(handler.body for handler in handlers)]
        case _:
            return [body] if body else []
    return [ending for block in blocks for ending in endings(block)]


def _keep_output(body: list[ast.stmt]) -> None:
    for block in endings(body):
        if isinstance(last := block[-1], ast.Expr | ast.Return) and last.value:
            keep = ast.Assign([ast.Name(OUTPUT, ast.Store())], last.value)
            block[-1] = ast.copy_location(keep, last)


def _blame_attempts(tree: ast.Module) -> None:
    """The sandbox blames an error that passes through a `try` on that statement's last line.

    So each gets a last line that does nothing, and stands for the place of the attempt.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Try):
            place = node.body[0] if len(node.body) == 1 else node
            mark = ast.copy_location(ast.Expr(ast.Constant(0)), place)
            if node.finalbody:
                node.finalbody.append(mark)
            elif node.handlers[-1].type:
                last = ast.ExceptHandler(None, None, [mark, ast.copy_location(ast.Raise(), place)])
                node.handlers.append(last)


def _statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


class _Rewriter(ast.NodeTransformer):
    """Lets a script mean what its writer meant, where the sandbox is stricter than that."""

    def __init__(self, tree: ast.Module, toolbox: Toolbox, bound: set[str]) -> None:
        functions = [
            n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
        ]
        self._tools = toolbox.keys() - {function.name for function in functions}
        self._bound = bound
        self._coroutines = {f.name for f in functions if isinstance(f, ast.AsyncFunctionDef)}
        self._awaited = awaited_calls(tree)
        self._fields = result_fields(toolbox)
        plain = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)
        self._cannot_await = {
            inner for node in ast.walk(tree) if isinstance(node, plain) for inner in ast.walk(node)
        }

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Name(name)) if name in self._coroutines:
                node.value = ast.Await(node.value)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        forgotten = (
            ast.unparse(node.func) in _MAKE_AWAITABLES
            and node not in self._awaited
            and node not in self._cannot_await
        )
        match node:
            # Even where a variable has the tool's name, as in `weather = await weather()`.
            case ast.Call(ast.Name(name)) if name in self._tools:
                node.func = ast.Name((LATER if node in self._awaited else NOW) + name, ast.Load())
            case ast.Call(keywords=[ast.keyword("return_exceptions", ast.Constant(wanted))]) if (
                called_name(node) == "gather"
            ):
                node.keywords = []
                node.func = ast.Name("_gather_all__", ast.Load()) if wanted else node.func
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        self.generic_visit(node)
        match node.func:
            case ast.Call(ast.Name("_field__"), [holder, _]) if method:
                node.func = ast.Attribute(holder, method, ast.Load())
        return ast.Await(node) if forgotten else node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._tools and node.id not in self._bound:
            return ast.Name(LATER + node.id, ast.Load())
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in self._fields and isinstance(node.ctx, ast.Load):
            return ast.Call(
                ast.Name("_field__", ast.Load()), [node.value, ast.Constant(node.attr)], []
            )
        return node
