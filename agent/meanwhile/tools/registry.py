"""`Tools`: where functions become tools."""

import inspect
import math
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from meanwhile.tools.signature import Signature
from meanwhile.tools.spec import ToolSpec
from meanwhile.tools.tool import Tool

F = TypeVar("F", bound=Callable[..., Any])

_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")


class Tools:
    """A set of tools. One that is added while a session runs reaches that session."""

    def __init__(self) -> None:
        self._tools: dict[str, Tool] = {}
        self._watchers: list[Callable[[], object]] = []

    def action(
        self,
        description: str,
        *,
        name: str | None = None,
        result_instruction: str | None = None,
        is_long_running: bool = False,
        holding_instruction: str | None = None,
        timeout: float | None = None,
    ) -> Callable[[F], F]:
        """Offer a function, async or plain, to the model. The function itself is unchanged.

        Args:
            description: Tells the model what the tool does.
            name: Defaults to the function's.
            result_instruction: Appended to the result that the model gets.
            is_long_running: The assistant speaks a holding phrase while it waits.
            holding_instruction: That phrase, in place of the default.
            timeout: Seconds after which the call fails. By default there is no limit.
        """
        _check_texts(description, result_instruction, holding_instruction)
        _check_timeout(timeout)
        if holding_instruction is not None and not is_long_running:
            raise ValueError("holding_instruction needs is_long_running=True.")

        def register(function: F) -> F:
            tool_name = getattr(function, "__name__", "") if name is None else name
            self._check_name(tool_name)
            try:
                _check_function(function)
                signature = Signature(
                    function, sys._getframe(1).f_locals if _is_local(function) else {}
                )
            except TypeError as error:
                raise TypeError(f"{tool_name} cannot be a tool: {error}") from error.__cause__
            spec = ToolSpec(
                name=tool_name,
                description=description,
                parameters=signature.schema,
                result_instruction=result_instruction,
                is_long_running=bool(is_long_running),
                holding_instruction=holding_instruction,
                timeout=timeout,
            )
            self._tools[tool_name] = Tool(spec, function, signature)
            for watcher in tuple(self._watchers):
                watcher()
            return function

        return register

    def __iter__(self) -> Iterator[Tool]:
        return iter(tuple(self._tools.values()))

    def _watch(self, watcher: Callable[[], object]) -> Callable[[], None]:
        """Call `watcher` after each registration, on its thread. Returns the way to stop."""
        self._watchers.append(watcher)
        return lambda: self._watchers.remove(watcher)

    def _check_name(self, name: object) -> None:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise ValueError(
                f"{name!r} cannot be a tool's name. Pass name= with up to 64 ASCII letters, "
                "digits, _ or -, starting with a letter or _."
            )
        if name in self._tools:
            raise ValueError(f"There is already a tool named {name}. Rename one, or pass name=.")


def _is_local(function: object) -> bool:
    """Whether its annotations may name classes that exist only inside another function."""
    return "<locals>" in getattr(function, "__qualname__", "")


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


def _check_function(function: Callable[..., Any]) -> None:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("it is a generator. Return the result; report progress by ctx.update().")
