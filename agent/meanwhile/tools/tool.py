"""Running one Python function as a tool, in this process. Plugin workers use this too."""

import asyncio
import concurrent.futures
import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.question import Question
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import mask_log_record
from meanwhile.system.threads import in_thread
from meanwhile.tools.context import Cancellation, NoAnswerError, RunContext
from meanwhile.tools.results import cut, error_text
from meanwhile.tools.signature import BadArgumentsError, Signature
from meanwhile.tools.source import Invocation, Outcome, Services
from meanwhile.tools.throttle import Throttle
from meanwhile.tools.tool_result import ToolResult, outcome_of

log = logging.getLogger(__name__)
log.addFilter(mask_log_record)

_SHORT = 4_000


@dataclass(frozen=True)
class Tool:
    """A Python function with its spec, ready to be run."""

    spec: ToolSpec
    function: Callable[..., Any]
    signature: Signature

    @property
    def name(self) -> str:
        return self.spec.name

    async def run(self, services: Services, call: Invocation) -> Outcome:
        """Return once the function has really ended."""
        if call.stop.is_set():
            return Outcome("cancelled")
        call.start_clock()
        return await _Run(self, services, call).finish()


class _Run:
    def __init__(self, tool: Tool, services: Services, call: Invocation) -> None:
        self._tool = tool
        self._services = services
        self._call = call
        self._cancellation = Cancellation()
        self._throttle = Throttle(call.report)
        self._loop = asyncio.get_running_loop()
        self._ctx = RunContext(call.call_id, self._throttle.offer, self._cancellation, self._put)
        self._ctx.is_step = call.wants_value
        self._awaiting_tool = False

    async def finish(self) -> Outcome:
        work = asyncio.create_task(self._attempt())
        try:
            # A thread cannot be interrupted: a plain function has to look at `ctx.cancelled`.
            if not await self._call.wait_for(work):
                self._cancellation.asked = True
                if self._awaiting_tool:
                    self._cancellation.noticed = True
                    work.cancel()
                await asyncio.wait([work])
            return work.result()
        finally:
            self._cancellation.asked = True
            work.cancel()
            self._throttle.close()

    def _put(self, question: Question) -> concurrent.futures.Future[str]:
        return asyncio.run_coroutine_threadsafe(self._ask(question), self._loop)

    async def _ask(self, question: Question) -> str:
        answer = asyncio.create_task(self._call.ask(question))
        try:
            await self._call.wait_for(answer)
        finally:
            answer.cancel()
        if self._call.stop.is_set():
            self._cancellation.asked = self._cancellation.noticed = True
            raise asyncio.CancelledError
        if (text := answer.result()) is None:
            raise NoAnswerError(question.text)
        return text

    async def _attempt(self) -> Outcome:
        """Catches everything, because `SystemExit` in a task would end the event loop."""
        try:
            result = self._checked(await self._invoke())
            make = partial(outcome_of, result, self._call.wants_value)
            is_quick = result is None or (isinstance(result, str) and len(result) < _SHORT)
            outcome = make() if is_quick else await in_thread(make)
        except BadArgumentsError as error:
            message = prompts.bad_arguments(self._call.name, error.faults)
            return Outcome("error", cut(message), misuse=True)
        except NoAnswerError as silence:
            return Outcome("cancelled", str(silence))
        except GeneratorExit:
            raise
        except BaseException as error:
            if self._cancellation.asked and isinstance(error, asyncio.CancelledError):
                return Outcome("cancelled")
            if not isinstance(error, MeanwhileError):  # that one is an answer, not a fault
                log.warning("The tool %s failed", self._call.name, exc_info=error)
            return Outcome(
                "cancelled" if self._cancellation.noticed else "error", error_text(error)
            )
        # A tool that ran to its end unaware of a cancel has acted, and the user must hear so.
        if self._cancellation.noticed:
            return replace(outcome, status="cancelled")
        return replace(outcome, way_back=self._ctx.way_back if outcome.status == "done" else None)

    def _checked(self, result: object) -> object:
        check = self._tool.signature.checked_result
        if not isinstance(result, ToolResult):
            return check(result)
        return result if result.failed else replace(result, data=check(result.data))

    async def _invoke(self) -> object:
        function = self._tool.function
        signature = self._tool.signature
        arguments = self._call.arguments
        if signature.live:
            arguments = await signature.with_choices_checked(arguments)
            self._ctx.raise_if_cancelled()
        bind = partial(signature.bind, arguments, self._services, self._ctx)
        # Reading settings may wait for the user to unlock the keyring.
        positional, named = await in_thread(bind) if signature.settings_model else bind()
        if inspect.iscoroutinefunction(function):
            result = function(*positional, **named)
        else:
            result = await in_thread(lambda: function(*positional, **named))
        if not inspect.isawaitable(result):
            return result
        self._awaiting_tool = True
        try:
            return await result
        finally:
            self._awaiting_tool = False
