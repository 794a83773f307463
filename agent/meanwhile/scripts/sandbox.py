"""One script in a process of its own, run until it needs something from outside.

Every method blocks. The library's async API is not used, as its threads can abort Python's exit.
"""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

import pydantic_monty as monty

from meanwhile.core import script_prompts
from meanwhile.scripts.data import DataBudget, arguments_for, plain
from meanwhile.scripts.journal import ClockRead
from meanwhile.scripts.limits import MAX_CLOCK_READINGS, ScriptError, ScriptLimits
from meanwhile.scripts.program import HELPERS, LATER, NOW, OUTPUT, Program
from meanwhile.scripts.waits import WAITS
from meanwhile.system.child_lifetime import ChildLifetime
from meanwhile.tools.results import cut

_CLOCKS = ("time.time", "datetime.now", "date.today")
_SLEEPS = {"asyncio.sleep": LATER, "time.sleep": NOW}


@dataclass(frozen=True)
class Request:
    """A call that the script has made."""

    id: int
    name: str
    arguments: dict[str, Any]
    is_wait: bool


class Sandbox:
    """One script in a process of its own, run until it needs something from outside."""

    def __init__(
        self, program: Program, seed: int, limits: ScriptLimits, clock: Callable[[], ClockRead]
    ) -> None:
        self.requests: list[Request] = []
        """Grows as the script runs. The owner takes from it."""
        self.awaited: set[int] = set()
        """The requests whose answer would let the script go on."""
        self.finished = False
        self.output: Any = None
        self.failure: ScriptError | None = None
        self.budget = DataBudget()
        self._program, self._seed, self._limits, self._clock = program, seed, limits, clock
        self._text, self._head_lines = program.text(f"{HELPERS}{OUTPUT} = None\n", OUTPUT)
        self._calls = self._readings = 0
        self._held = contextlib.ExitStack()
        self._lifetime: ChildLifetime | None = None
        self._closed = False
        self._opening, self._running = threading.Lock(), threading.Lock()

    def start(self) -> None:
        with self._opening:
            if self._closed:
                return
            session = self._open()
        self._run(lambda: session.feed_start(self._text, print_callback=lambda *_: None))

    def answer(self, request_id: int, answer: monty.ExternalSettledResult) -> None:
        stop = self._stop
        if isinstance(stop, monty.FutureSnapshot):
            self._run(lambda: stop.resume({request_id: answer}))
        else:
            self._run(lambda: stop.resume(answer))

    def close(self) -> None:
        """From any thread. It ends a script that is in the middle of computing."""
        with self._opening:
            self._closed = True
            if lifetime := self._lifetime:
                self._lifetime = None
                lifetime.release()
            with self._running, contextlib.suppress(monty.MontyError):
                self._held.close()

    def _open(self) -> monty.MontySession:
        limits = self._limits
        session = open_session(
            self._held,
            limits={
                "max_feed_duration_secs": limits.seconds,
                "max_memory": int(limits.megabytes * 2**20),
                "max_suspensions": 4 * int(limits.calls) + 2 * MAX_CLOCK_READINGS,
            },
            os_policy={
                "datetime": "call_host",
                "sleep": "call_host",
                "random_start": {"seed": self._seed},
            },
        )
        # By itself, the process would notice our death only when the script next calls out.
        self._lifetime = ChildLifetime(session.worker_pid) if session.worker_pid else None
        return session

    def _run(self, resume: Callable[[], monty.SyncSnapshot]) -> None:
        with self._running:
            self.awaited = set()
            try:
                stop = None if self._closed else resume()
                while stop is not None:
                    stop = self._serve(stop)
            except monty.MontyError as error:
                self.failure = ScriptError(cut(self._explain(error)))
            except ScriptError as error:
                self.failure = error

    def _serve(self, stop: monty.SyncSnapshot) -> monty.SyncSnapshot | None:
        """The script's next stop, or None if it cannot go on by itself."""
        if isinstance(stop, monty.MontyComplete):
            self.output, self.finished = plain(stop.output), True
            return None
        if isinstance(stop, monty.FutureSnapshot):
            self._stop: monty.FutureSnapshot | monty.FunctionSnapshot = stop
            self.awaited = set(stop.pending_call_ids)
            return None
        if isinstance(stop, monty.NameLookupSnapshot):
            name = stop.variable_name
            return stop.resume(value=_function(name)) if name.startswith(LATER) else stop.resume()
        name = stop.function_name
        if stop.is_os_function:
            return self._serve_system(stop)
        for form in (LATER, NOW):
            if name.startswith(form) and (spec := self._program.toolbox.get(name[len(form) :])):
                try:
                    arguments = arguments_for(spec, stop.args, stop.kwargs)
                except TypeError as error:
                    return stop.resume({"exception": error})
                return self._ask(
                    stop, form, Request(stop.call_id, spec.name, arguments, spec in WAITS)
                )
        return stop.resume({"exception": NameError(f"name {name!r} is not defined")})

    def _serve_system(self, stop: monty.FunctionSnapshot) -> monty.SyncSnapshot | None:
        name = stop.function_name
        if form := _SLEEPS.get(name):
            return self._ask(
                stop, form, Request(stop.call_id, "wait", {"seconds": stop.args[0]}, True)
            )
        if name in _CLOCKS:
            return stop.resume({"return_value": self._time_for(name, stop.args)})
        if name == "import":
            return stop.resume(
                {"exception": ModuleNotFoundError(script_prompts.no_module(stop.args[0]))}
            )
        return stop.resume({"exception": PermissionError(script_prompts.no_access(name))})

    def _ask(
        self, stop: monty.FunctionSnapshot, form: str, request: Request
    ) -> monty.SyncSnapshot | None:
        self._calls += 1
        if self._calls > self._limits.calls:
            raise ScriptError(script_prompts.too_many_calls(self._limits.calls))
        self.budget.spend(request.arguments)
        self.budget.check()
        self.requests.append(request)
        if form == LATER:
            return stop.resume({"future": ...})
        self._stop, self.awaited = stop, {request.id}
        return None

    def _time_for(self, name: str, arguments: tuple[Any, ...]) -> object:
        self._readings += 1
        if self._readings > MAX_CLOCK_READINGS:
            raise ScriptError(script_prompts.watches_clock(MAX_CLOCK_READINGS))
        reading = self._clock()
        if name == "time.time":
            return reading.at
        local = datetime.fromtimestamp(reading.at, timezone(timedelta(seconds=reading.utc_offset)))
        if name == "date.today":
            return local.date()
        return local.astimezone(arguments[0]) if arguments[0] else local.replace(tzinfo=None)

    def _explain(self, error: monty.MontyError) -> str:
        if isinstance(error, monty.MontyCrashedError):
            if error.timed_out:
                return script_prompts.out_of_time(self._limits.seconds)
            return script_prompts.crashed(str(error))
        if not isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError):
            return str(error)
        message = error.display("type-msg")
        if message.startswith("TimeoutError: feed time limit"):
            return script_prompts.out_of_time(self._limits.seconds)
        if message.startswith("MemoryError"):
            message = script_prompts.out_of_memory(self._limits.megabytes)
        lines = [frame.line - self._head_lines for frame in error.traceback()]
        return self._program.fault(next((n for n in reversed(lines) if n > 0), 0), message)


def open_session(held: contextlib.ExitStack, **options: Any) -> monty.MontySession:
    """A new process, which ends when `held` closes."""
    try:
        pool = held.enter_context(monty.Monty(min_processes=0, max_processes=1))
        return held.enter_context(pool.checkout(**options))
    except (OSError, RuntimeError, monty.MontyError) as error:
        raise ScriptError(
            f"The sandbox for scripts could not start ({error}). Reinstall pydantic-monty."
        ) from error


def _function(name: str) -> Callable[[], None]:
    """The sandbox takes only its name, and asks us again when the script calls it."""

    def tool() -> None: ...

    tool.__name__ = name
    return tool
