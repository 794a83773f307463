"""What a running tool is given to report progress, ask the user, and notice a cancel."""

import asyncio
import concurrent.futures
import math
from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping
from typing import Any, SupportsFloat, cast

from pydantic_core import to_jsonable_python

from meanwhile.core.question import NO_ANSWER, YES_OR_NO, Question
from meanwhile.core.tool_spec import WayBack
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import mask
from meanwhile.tools.results import cut, shown, visible
from meanwhile.tools.source import Report

MAX_UPDATE_CHARACTERS = 1_000
MAX_CHOICES = 200
TOOL_MARK = "__meanwhile_tool__"
"""The attribute in which a decorated function keeps its `Tool`."""


class NoAnswerError(MeanwhileError):
    """`ctx.ask` got no answer. Unless the tool catches it, the call ends as cancelled."""

    def __init__(self, question: str = "") -> None:
        super().__init__(f"{NO_ANSWER} {question}")


class _Answer(str, Awaitable[str]):
    """For type checkers: `ask` gives text in a plain tool, and is awaited in an async one."""

    __slots__ = ()


class Cancellation:
    """Whether a call was asked to stop, and whether its tool ever found out."""

    asked = False
    noticed = False


class _Checkpoint:
    """Awaiting this is optional. It lets other tasks run, and a cancel arrive."""

    def __await__(self) -> Generator[Any, None, None]:
        return asyncio.sleep(0).__await__()


class RunContext:
    """A running tool's handle on its call, to report progress, ask, and notice a cancel."""

    def __init__(
        self,
        call_id: str = "",
        report: Report = lambda message, progress, show: None,
        cancellation: Cancellation | None = None,
        ask: Callable[[Question], concurrent.futures.Future[str]] | None = None,
    ) -> None:
        """With no arguments, a context that does nothing: for calling a tool from a test."""
        self.call_id = call_id
        self.is_step = False
        """A script made the call, and gets its result."""
        self.way_back: WayBack | None = None
        self._report = report
        self._ask = ask
        self._cancellation = cancellation or Cancellation()

    def update(
        self, message: str = "", progress: float | None = None, *, show: str = ""
    ) -> Awaitable[None]:
        """Report progress, from 0 to 1. Await this in an async tool; just call it in a plain one.

        A number outside that range is clamped, as a wrong estimate should not end the work.
        `show` is Markdown for the card. It replaces the last, and is never spoken.
        """
        self._report(
            cut(str(message), MAX_UPDATE_CHARACTERS), _fraction(progress), shown(str(show))
        )
        return _Checkpoint()

    def ask(self, question: str, choices: Iterable[str] | None = None) -> _Answer:
        """The user's answer. Await this in an async tool; just call it in a plain one.

        With `choices`, it is one of them. Raises `NoAnswerError` if none comes. The tool's
        `timeout` stands still meanwhile.
        """
        asked = _question(question, choices)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            try:
                return cast("_Answer", self._put(asked).result())
            except concurrent.futures.CancelledError:
                raise asyncio.CancelledError from None
        return cast("_Answer", self._await_answer(asked))

    async def ask_approval(self, request: str, exact: str) -> bool:
        """Whether the user approves, by the rules for any approval. For async tools.

        Args:
            request: One sentence, which is spoken: "The deploy script wants to restart nginx."
            exact: The command or file, which the card shows whole.
        """
        if not exact.strip():
            raise ValueError("ask_approval needs the exact command or file.")
        spoken = _question(request, None).text
        asked = Question(" ".join(spoken.split()), YES_OR_NO, visible(mask(exact).split("\n")))
        try:
            return await self._await_answer(asked) == YES_OR_NO[0]
        except NoAnswerError:
            return False

    async def _await_answer(self, question: Question) -> str:
        return await asyncio.wrap_future(self._put(question))

    def _put(self, question: Question) -> concurrent.futures.Future[str]:
        if self._ask is None:
            raise NoAnswerError(question.text)
        return self._ask(question)

    def undo_with(self, tool: object, arguments: Mapping[str, Any] | None = None) -> None:
        """Give the call that reverses this one. It counts if this call ends as done.

        Args:
            tool: A tool, which may be hidden, or its name.
            arguments: Its arguments. They are stored as JSON.
        """
        self.way_back = WayBack(_name_of(tool), to_jsonable_python(dict(arguments or {})))

    @property
    def cancelled(self) -> bool:
        """True once the call was cancelled or timed out. The tool should then stop."""
        if self._cancellation.asked:
            self._cancellation.noticed = True
        return self._cancellation.noticed

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise asyncio.CancelledError


def _question(text: str, choices: Iterable[str] | None) -> Question:
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"ask takes a question in words, not {text!r}.")
    if isinstance(choices, str):
        raise TypeError('choices= takes a list, such as ["main", "dev"].')
    given = () if choices is None else tuple(choices)
    if not all(isinstance(each, str) and each.strip() for each in given):
        raise TypeError("Each of choices= must be a text that is not empty.")
    if choices is not None and not 0 < len(given) <= MAX_CHOICES:
        raise ValueError(f"choices= takes 1 to {MAX_CHOICES} answers, not {len(given)}.")
    return Question(cut(text.strip(), MAX_UPDATE_CHARACTERS), tuple(dict.fromkeys(given)))


def _name_of(tool: object) -> str:
    name = tool if isinstance(tool, str) else getattr(getattr(tool, TOOL_MARK, tool), "name", None)
    if not isinstance(name, str):
        raise TypeError(f"undo_with takes a tool or a tool's name, not {tool!r}.")
    return name


def _fraction(progress: object) -> float | None:
    if progress is None:
        return None
    if not isinstance(progress, SupportsFloat):
        raise TypeError(f"progress must be a number from 0 to 1, or None, not {progress!r}.")
    value = float(progress)
    return None if math.isnan(value) else min(1.0, max(0.0, value))
