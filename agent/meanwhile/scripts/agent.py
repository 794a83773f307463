"""The script library: `infer_agent`, `ScriptAgent` and `execute_agent`."""

import asyncio
import contextlib
import copy
import inspect
import json
import math
import secrets
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from meanwhile.conversation import ConversationHistory
from meanwhile.core import prompts, script_prompts
from meanwhile.core.bus import EventBus
from meanwhile.core.conductor.wording import values_in
from meanwhile.core.question import Question
from meanwhile.scripts.journal import Began, Ended, Entry, check_tools, read_entries
from meanwhile.scripts.limits import ScriptError, ScriptLimits
from meanwhile.scripts.llm import LlmLike, opened
from meanwhile.scripts.output import Output, restored
from meanwhile.scripts.program import Program
from meanwhile.scripts.run import Attempt, Run, Script
from meanwhile.scripts.toolbox import toolbox_of
from meanwhile.scripts.writing import REPAIRS, write_script
from meanwhile.tools.registry import ToolLike, as_tools
from meanwhile.tools.runner import CANCEL_GRACE
from meanwhile.tools.source import Invocation, Outcome, Services
from meanwhile.tools.tool import Tool

FORMAT = 1

Approve = Callable[[str, dict[str, Any]], bool | Awaitable[bool]]
Answer = Callable[[str, tuple[str, ...]], str | Awaitable[str | None] | None]


@dataclass(frozen=True)
class ScriptResult:
    """How far `execute_agent` got."""

    done: bool
    ticks: int
    """Spent by this call to `execute_agent`."""
    output: Any = None
    """Validated. None until `done`."""


class ScriptAgent:
    """A script, its tools, and how far it has got. It holds no process while it is paused."""

    def __init__(
        self,
        code: str,
        *,
        tools: Iterable[ToolLike] | None = None,
        output: Any = None,
        limits: ScriptLimits | None = None,
    ) -> None:
        """Raises `ScriptError` for bad syntax, or a call to a tool that is not in `tools`."""
        if not isinstance(code, str):
            raise TypeError(f"A script is a str of Python, not a {type(code).__name__}.")
        self._code = code
        self._tools = {tool.spec.name: tool for tool in as_tools(tools)}
        self._output = Output(output)
        program = Program(code, toolbox_of(tool.spec for tool in self._tools.values()))
        self._script = Script(program, secrets.randbits(48), limits or ScriptLimits())
        self._journal: list[Entry] = []
        self._result: ScriptResult | None = None
        self._failure: str | None = None
        self._executing = False

    @property
    def code(self) -> str:
        return self._code

    def dump(self) -> str:
        """JSON text for `load`: the script, its output schema and its journal."""
        return json.dumps(
            {
                "format": FORMAT,
                "code": self._code,
                "seed": self._script.seed,
                "limits": asdict(self._script.limits),
                "output_schema": self._output.schema,
                "output_class": self._output.class_name,
                "journal": [entry.model_dump() for entry in self._journal],
                "failure": self._failure,
            }
        )

    @classmethod
    def load(
        cls, data: str | bytes, *, tools: Iterable[ToolLike] | None = None, output: Any = None
    ) -> "ScriptAgent":
        """Go on from a `dump`. Pass `output` to get that type where the dump cannot name it."""
        try:
            stored = json.loads(data)
            if stored["format"] > FORMAT:
                raise ScriptError("This dump is from a newer Meanwhile. Update to load it.")
            if output is None:
                output = restored(stored["output_schema"], stored["output_class"])
            code, seed, journal = stored["code"] + "", int(stored["seed"]), stored["journal"]
            limits, failure = ScriptLimits(**stored["limits"]), stored["failure"]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ScriptError(
                f"This is not what ScriptAgent.dump() returned, or it is damaged ({error!r})."
            ) from None
        agent = cls(code, tools=tools, output=output, limits=limits)
        agent._script = replace(agent._script, seed=seed)
        agent._journal, agent._failure = read_entries(journal), failure
        check_tools(agent._journal, agent._script.program.toolbox)
        return agent


async def infer_agent(
    *,
    prompt: str,
    llm: LlmLike = "local",
    tools: Iterable[ToolLike] | None = None,
    output: Any = None,
    repairs: int = REPAIRS,
    limits: ScriptLimits | None = None,
) -> ScriptAgent:
    """Have `llm` write a script that does `prompt`. No tool runs.

    Faults that the check finds go back to the model up to `repairs` times. After that, this
    raises `ScriptError`.
    """
    if not isinstance(prompt, str) or not prompt.strip():
        raise ValueError("prompt= takes the task in words.")
    _check_count("repairs", repairs)
    tools = as_tools(tools)
    toolbox, schema = toolbox_of(tool.spec for tool in tools), Output(output).schema
    async with opened(llm) as writer:
        code = await write_script(writer.complete, prompt, toolbox, schema, repairs)
    return ScriptAgent(code, tools=tools, output=output, limits=limits)


async def execute_agent(
    agent: ScriptAgent,
    ticks: int | None = None,
    *,
    approve: Approve | None = None,
    answer: Answer | None = None,
    context: object = None,
) -> ScriptResult:
    """Run `agent` on from where it paused, for `ticks` tool calls and waits, or to its end.

    `approve(name, arguments)` is asked before each call that needs the user's yes. Without it,
    such a call raises `ScriptError`, and the agent stays paused before it. `context` goes to each
    tool that has a parameter of that name.
    `answer(question, choices)` gives what `ctx.ask` returns. Without it, no answer comes.
    Raises `ScriptError` if the script fails.
    """
    if not isinstance(agent, ScriptAgent):
        raise TypeError(
            f"execute_agent takes a ScriptAgent, not a {type(agent).__name__}. "
            "Get one from `await infer_agent(...)` or ScriptAgent(code)."
        )
    if ticks is not None:
        _check_count("ticks", ticks)
    if agent._executing:
        raise ScriptError("This agent is running already. Wait for that call to return.")
    if agent._failure:
        raise ScriptError(agent._failure)
    if agent._result:
        return replace(agent._result, ticks=0)
    agent._executing = True
    try:
        return await _Execution(agent, approve, answer, context).run(
            math.inf if ticks is None else ticks
        )
    finally:
        agent._executing = False


class _Execution:
    def __init__(
        self, agent: ScriptAgent, approve: Approve | None, answer: Answer | None, context: object
    ) -> None:
        self._agent = agent
        self._approve = approve
        self._answer = answer
        self._services = Services(EventBus(), ConversationHistory(), context)
        self._unasked: ScriptError | None = None

    async def run(self, budget: float) -> ScriptResult:
        agent = self._agent
        async with Run(agent._script, agent._journal, self._record, self._perform) as run:
            spent = 0
            while True:
                try:
                    await run.advance()
                    if run.done:
                        agent._result = ScriptResult(True, spent, agent._output.check(run.output))
                        return agent._result
                except ScriptError as error:
                    agent._failure = str(error)
                    raise
                while run.can_begin and spent < budget:
                    spent += 1
                    await run.begin()
                if spent < budget:
                    await run.settle()
                    if not self._unasked:
                        continue
                while run.running:
                    await run.settle()
                if self._unasked:
                    raise self._unasked
                return ScriptResult(False, spent)

    async def _record(self, entries: Sequence[Entry]) -> None:
        self._agent._journal += entries

    async def _perform(self, attempt: Attempt) -> Outcome | None:
        step = attempt.step
        tool = self._agent._tools[step.name]
        if reason := self._reason_to_ask(tool, attempt):
            if self._approve is None:
                self._unasked = ScriptError(script_prompts.step_needs_approval(step.name, reason))
                return None
            answer = self._approve(step.name, copy.deepcopy(step.arguments))
            if (await answer if inspect.isawaitable(answer) else answer) is not True:
                return Outcome("cancelled", script_prompts.step_refused(step.name))
        await attempt.launch()
        call = Invocation(
            f"step_{step.step}",
            step.name,
            step.arguments,
            lambda *_: None,
            wants_value=True,
            ask=self._ask,
        )
        work = asyncio.create_task(tool.run(self._services, call))
        try:
            if (await asyncio.wait([work], timeout=tool.spec.timeout))[0]:
                return work.result()
            return Outcome("error", prompts.timed_out(step.name, tool.spec.timeout or 0))
        finally:
            call.stop.set()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(work, CANCEL_GRACE)

    async def _ask(self, question: Question) -> str | None:
        given = self._answer(question.text, question.choices) if self._answer else None
        text = await given if inspect.isawaitable(given) else given
        return question.picked(text) if text and question.choices else text or None

    def _reason_to_ask(self, tool: Tool, attempt: Attempt) -> str | None:
        if tool.spec.confirm:
            return script_prompts.BECAUSE_CONFIRM
        if attempt.past == "launched" and not tool.spec.idempotent:
            return script_prompts.BECAUSE_CUT_OFF
        is_open = tool.spec.sends_out or (
            tool.spec.changes_something and not self._is_written_out(tool, attempt.step.arguments)
        )
        return script_prompts.BECAUSE_OUTSIDE_TEXT if is_open and self._tainted() else None

    def _is_written_out(self, tool: Tool, arguments: dict[str, Any]) -> bool:
        """The script was written before it read anything, so its own values were not dictated."""
        literals = self._agent._script.program.literals
        return all(given.value in literals for given in values_in(arguments, tool.spec.parameters))

    def _tainted(self) -> bool:
        journal, tools = self._agent._journal, self._agent._tools
        ended = {each.step for each in journal if isinstance(each, Ended)}
        steps = (each for each in journal if isinstance(each, Began) and not each.is_wait)
        return any(each.step in ended and tools[each.name].spec.reads_outside for each in steps)


def _check_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise ValueError(f"{name} must be a whole number from 0 up, not {value!r}.")
