"""`Tools` and `define_tool`: where functions become tools."""

import contextlib
import inspect
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, TypeVar, Unpack

from pydantic_core import to_jsonable_python

from meanwhile.core.tool_spec import Phrase, ToolSpec
from meanwhile.tools.context import TOOL_MARK
from meanwhile.tools.injected.settings import form_schema
from meanwhile.tools.signature import FunctionSignature, ModelSignature, Signature
from meanwhile.tools.tool import Tool

F = TypeVar("F", bound=Callable[..., Any])
PhraseLike = str | tuple[str, Mapping[str, Any]]

_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")


class Options(TypedDict, total=False):
    """The options of `Tools.action` and `define_tool`. `ToolSpec` has their defaults."""

    result_instruction: str | None
    is_long_running: bool
    holding_instruction: str | Sequence[str] | None
    progress_every: float
    timeout: float | None
    confirm: bool
    read_only: bool
    destructive: bool
    undoable: bool
    idempotent: bool
    reads_outside: bool
    sends_out: bool
    phrases: Iterable[PhraseLike]
    hidden: bool


class Tools:
    """A set of tools. One that is added while a session runs reaches that session."""

    def __init__(self, tools: "Iterable[ToolLike]" = ()) -> None:
        self._tools: dict[str, Tool] = {}
        self._watchers: list[Callable[[], object]] = []
        for tool in tools:
            self.add(tool)

    def action(
        self, description: str, *, name: str | None = None, **options: Unpack[Options]
    ) -> Callable[[F], F]:
        """Offer a function, async or plain, to the model. The function stays callable.

        Args:
            description: Tells the model what the tool does.
            name: Defaults to the function's.
            result_instruction: Appended to the result that the model gets.
            is_long_running: The assistant speaks a holding phrase while it waits.
            holding_instruction: That phrase, or several to take turns, in place of the default.
            progress_every: The fewest seconds between two spoken reports of its progress.
            timeout: Seconds after which the call fails. By default there is no limit.
            confirm: Each call waits for the user's yes.
            read_only: It changes nothing, so it runs even when the model is unsure.
            destructive: It deletes or overwrites. A call that no phrase asked for needs a yes.
            undoable: Each change gives a way back with `ctx.undo_with`, which spares a
                destructive tool that yes.
            idempotent: A script's step that a crash cut off, or a scheduled call that failed,
                may run again unasked.
            reads_outside: The result may hold text that strangers wrote.
            sends_out: It can send data out, open something, or store a lasting memory.
            phrases: Sentence templates that call it with no model, each alone or paired with
                arguments that it fixes.
            hidden: No model is offered it. For a tool that only a `Scheduler` calls.
        """
        outline = _outline("Tools.action", "", description, options)

        def register(function: F) -> F:
            spec = replace(
                outline, name=getattr(function, "__name__", "") if name is None else name
            )
            scope = sys._getframe(1).f_locals if _is_local(function) else {}
            tool = _build(spec, function, lambda: FunctionSignature(function, scope))
            self.add(tool)
            with contextlib.suppress(AttributeError):  # a bound method takes no attributes
                setattr(function, TOOL_MARK, tool)
            return function

        return register

    def add(self, tool: "ToolLike") -> None:
        """Add what `define_tool` returned, an `action` of another set, or a whole set."""
        if isinstance(tool, Tools):
            for each in tool:
                self.add(each)
            return
        found = getattr(tool, TOOL_MARK, tool)
        if not isinstance(found, Tool):
            raise TypeError(
                f"{getattr(tool, '__name__', tool)!r} is not a tool. Make one with define_tool() "
                "or @tools.action(...), or pass the Tools object that holds it."
            )
        name = found.spec.name
        if self._tools.setdefault(name, found) is not found:
            raise ValueError(f"There is already a tool named {name}. Rename one, or pass name=.")
        for watcher in tuple(self._watchers):
            watcher()

    def __iter__(self) -> Iterator[Tool]:
        return iter(tuple(self._tools.values()))

    def _watch(self, watcher: Callable[[], object]) -> Callable[[], None]:
        """Call `watcher` after each registration, on its thread. Returns the way to stop."""
        self._watchers.append(watcher)
        return lambda: self._watchers.remove(watcher)


ToolLike = Tool | Tools | Callable[..., Any]


def as_tools(tools: Iterable[ToolLike] | None) -> Tools:
    if isinstance(tools, Tools):
        return tools
    if isinstance(tools, str | dict) or not isinstance(tools, Iterable | None):
        raise TypeError(
            f"tools= takes a Tools object or a list of tools, not a {type(tools).__name__}."
        )
    return Tools(tools or ())


def define_tool(
    *,
    name: str,
    description: str,
    handler: Callable[..., Any],
    input: Any = None,  # noqa: A002
    output: Any = None,
    **options: Unpack[Options],
) -> Tool:
    """Make a tool from pydantic types. The options mean what they do in `Tools.action`.

    Args:
        handler: Async or plain. Its first parameter gets the validated `input`.
        input: A pydantic model, whose fields are the tool's arguments. None for no arguments.
        output: Any type that pydantic knows. The result is checked against it.
    """
    spec = _outline("define_tool", name, description, options)
    return _build(spec, handler, lambda: ModelSignature(handler, input, output))


def _build(spec: ToolSpec, function: Callable[..., Any], read: Callable[[], Signature]) -> Tool:
    if not isinstance(spec.name, str) or not _NAME.fullmatch(spec.name):
        raise ValueError(
            f"{spec.name!r} cannot be a tool's name. Pass name= with up to 64 ASCII letters, "
            "digits, _ or -, starting with a letter or _."
        )
    try:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(
                "it is a generator. Return the result; report progress by ctx.update()."
            )
        signature = read()
    except TypeError as error:
        raise TypeError(f"{spec.name} cannot be a tool: {error}") from error.__cause__
    settings = form_schema(signature.settings_model) if signature.settings_model else None
    spec = replace(
        spec,
        parameters=signature.schema,
        returns=signature.returns,
        settings=settings,
        live=tuple(signature.live),
    )
    if spec.phrases:
        from meanwhile.tools.phrases.book import check_phrases  # slow to import

        check_phrases(spec)
    return Tool(spec, function, signature)


def _read_phrases(phrases: Iterable[PhraseLike]) -> tuple[Phrase, ...]:
    if isinstance(phrases, str | Mapping):
        raise TypeError('phrases= takes a list, such as ["back up {folder}"].')
    found: list[Phrase] = []
    for phrase in phrases:
        match phrase:
            case str():
                found.append((phrase, {}))
            case (str() as template, Mapping() as fixed):
                found.append((template, to_jsonable_python(dict(fixed))))
            case _:
                raise TypeError(f"A phrase is a str, or a str and a dict, not {phrase!r}.")
    return tuple(found)


def _is_local(function: object) -> bool:
    """Whether its annotations may name classes that exist only inside another function."""
    return "<locals>" in getattr(function, "__qualname__", "")


def _outline(caller: str, name: str, description: str, options: Options) -> ToolSpec:
    """A checked spec that still lacks its parameters."""
    kinds = Options.__annotations__
    if unknown := options.keys() - kinds:
        known = ", ".join(kinds)
        raise TypeError(f"{caller} has no option {min(unknown)}. Its options are: {known}.")
    fields: dict[str, Any] = {**options, "phrases": _read_phrases(options.get("phrases", ()))}
    fields |= {key: bool(value) for key, value in options.items() if kinds[key] is bool}
    holding = options.get("holding_instruction")
    if isinstance(holding, list | tuple):
        if not holding or not all(isinstance(each, str) and each.strip() for each in holding):
            raise ValueError("A list for holding_instruction needs one or more sentences.")
        fields["holding_instruction"], holding = tuple(dict.fromkeys(holding)), None
    spec = ToolSpec(name, description, {}, **fields)
    _check_texts(spec.description, spec.result_instruction, holding)
    _check_timeout(spec.timeout)
    if (
        not isinstance(spec.progress_every, int | float)
        or not spec.progress_every >= ToolSpec.progress_every
    ):
        raise ValueError(f"progress_every takes 15 seconds or more, not {spec.progress_every!r}.")
    if spec.holding_instruction is not None and not spec.is_long_running:
        raise ValueError("holding_instruction needs is_long_running=True.")
    if spec.read_only and (spec.destructive or spec.undoable):
        raise ValueError("A read_only tool changes nothing, so it is not destructive or undoable.")
    return spec


def _check_texts(description: object, *instructions: object) -> None:
    if callable(description):
        raise TypeError('Write @tools.action("What the tool does"), with a description.')
    if not isinstance(description, str) or not description.strip():
        raise ValueError("A tool needs a description: a sentence that says what it does.")
    if not all(each is None or isinstance(each, str) for each in instructions):
        raise TypeError("result_instruction and holding_instruction must be strings.")


def _check_timeout(timeout: object) -> None:
    if timeout is None:
        return
    if (
        isinstance(timeout, bool)
        or not isinstance(timeout, int | float)
        or not 0 < timeout < math.inf
    ):
        raise ValueError(f"timeout must be a number of seconds above 0, or None, not {timeout!r}.")
