"""Finds the actions that a model put into a script, though its task did not ask for them."""

import ast
import re
from collections.abc import Sequence

from meanwhile.core.conductor.wording import FUNCTION_WORDS, label
from meanwhile.scripts.program import endings, parse
from meanwhile.scripts.toolbox import Toolbox
from meanwhile.scripts.waits import WAITS
from meanwhile.spoken.words import stem, stems

# "When it ends, could you tell me?" is a request.
_QUESTION = re.compile(
    r"(?:what|which|who|when(?!.*,)|where|why|how|is|are|was|were|does|did)\b[^.?]*\?\s*(?:\n|$)",
    re.IGNORECASE,
)
_FUNCTION_STEMS = frozenset(map(stem, FUNCTION_WORDS))


def unasked_actions(code: str, task: str, toolbox: Toolbox) -> list[str]:
    """The tools that it calls only for their effect, and that the question does not mention."""
    if not _QUESTION.match(task):
        return []
    tree, asked = parse(code), stems(task.partition("\n")[0]) - _FUNCTION_STEMS
    names = []
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Await(ast.Call(ast.Name(name))) | ast.Call(ast.Name(name))):
                spec = toolbox.get(name)
                is_output = any(node is block[-1] for block in endings(tree.body))
                if spec and spec.changes_something and spec not in WAITS and not is_output:
                    names += [] if asked & stems(f"{label(name)} {spec.description}") else [name]
    return names


def premature_actions(code: str, task: str, toolbox: Toolbox) -> list[str]:
    """For a task that begins with "if": the tools that it calls before the test, and under it."""
    body = parse(code).body
    test = next((statement for statement in body if isinstance(statement, ast.If)), None)
    if test is None or not re.match(r"if\b", task, re.IGNORECASE):
        return []
    definitions = ast.FunctionDef | ast.AsyncFunctionDef
    before = [each for each in body[: body.index(test)] if not isinstance(each, definitions)]
    needed = _names_in([test.test, *before], ast.Load)
    idle = [statement for statement in before if not _names_in([statement], ast.Store) & needed]
    both = _names_in(idle, ast.Load) & _names_in([*test.body, *test.orelse], ast.Load)
    changes = [n for n, spec in toolbox.items() if spec.changes_something and spec not in WAITS]
    return [name for name in changes if name in both]


def _names_in(trees: Sequence[ast.AST], use: type[ast.expr_context]) -> set[str]:
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}
