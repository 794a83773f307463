"""Finds the actions that a model put into a script whose task only asked a question."""

import ast
import re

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
