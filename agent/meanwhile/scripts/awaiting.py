"""Which calls a script awaits, at once or later. Any other call gives its result directly."""

import ast

_TAKE_AWAITABLES = {"gather", "create_task", "ensure_future", "run", "wait_for", "add_task"}


def awaited_calls(tree: ast.AST) -> set[ast.Call]:
    """Follows each awaited expression back through names, lists, parameters and plain functions."""
    sources: dict[str, list[ast.expr]] = {}
    pending: list[ast.expr] = []
    takes = {
        node.name: node.args
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    for node in ast.walk(tree):
        for name, value in _flows(node) + _passed(node, takes):
            sources.setdefault(name, []).append(value)
        if isinstance(node, ast.Await):
            pending.append(node.value)
        elif isinstance(node, ast.Call) and called_name(node) in _TAKE_AWAITABLES:
            pending += node.args if _is_asyncio(node.func) else []
    found: set[ast.Call] = set()
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            pending += sources.pop(node.id, [])
        elif isinstance(node, ast.Call):
            found.add(node)
        pending += _parts(node)
    return found


def called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _is_asyncio(function: ast.expr) -> bool:
    """A bare `run` is more likely a tool than `from asyncio import run`."""
    return not isinstance(function, ast.Name) or function.id != "run"


def _parts(node: ast.AST) -> list[ast.expr]:
    """The expressions whose values may be, or be held in, that of `node`."""
    match node:
        case ast.List(elts) | ast.Tuple(elts) | ast.Set(elts) | ast.Dict(_, elts):
            return elts
        case ast.ListComp(elt) | ast.GeneratorExp(elt) | ast.DictComp(_, elt) | ast.Lambda(_, elt):
            return [elt]
        case ast.Starred(value) | ast.Subscript(value) | ast.Attribute(value):
            return [value]
        case ast.IfExp(_, one, other) | ast.BinOp(one, _, other):
            return [one, other]
        case ast.Call(ast.Name("list" | "tuple" | "zip" | "enumerate" | "reversed"), arguments):
            return arguments
        case ast.Call(function):
            return [function]
    return []


def _flows(node: ast.AST) -> list[tuple[str, ast.expr]]:
    """The names that `node` puts a value into. A function's name stands for its result."""
    match node:
        case ast.Assign(targets, value):
            return [(name, value) for target in targets for name in _names(target)]
        case (
            ast.AnnAssign(target, _, ast.expr() as value)
            | ast.AugAssign(target, _, value)
            | ast.For(target, value)
            | ast.comprehension(target, value)
        ):
            return [(name, value) for name in _names(target)]
        case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "add"), [value]):
            return [(name, value)]
        case ast.FunctionDef(name):
            returns = (each for each in ast.walk(node) if isinstance(each, ast.Return))
            return [(name, each.value) for each in returns if each.value]
    return []


def _passed(node: ast.AST, takes: dict[str, ast.arguments]) -> list[tuple[str, ast.expr]]:
    """The parameters that a call of the script's own function puts a value into."""
    if not isinstance(node, ast.Call) or not (signature := takes.get(called_name(node))):
        return []
    names = [each.arg for each in signature.posonlyargs + signature.args]
    if isinstance(node.func, ast.Attribute):
        del names[:1]  # a method's `self`
    if signature.vararg:
        names += [signature.vararg.arg] * len(node.args)
    named = [(each.arg, each.value) for each in node.keywords if each.arg]
    return [*zip(names, node.args, strict=False), *named]


def _names(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Name):
        return [target.id]
    return [name for part in _parts(target) for name in _names(part)]
