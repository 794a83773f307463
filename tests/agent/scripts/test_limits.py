import asyncio
import contextlib
import subprocess
import sys

import psutil
import pytest

from meanwhile import ScriptAgent, ScriptError, ScriptLimits, Tools, execute_agent
from meanwhile.scripts.limits import MAX_DATA_CHARACTERS
from tests.agent.scripts.kit import Kit
from tests.support.runaways import RUNAWAYS
from tests.support.tool_bench import eventually

ENDLESS = "while True: pass"


def sandboxes(pid=None):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if alive(child) and child.name().startswith("monty"):
                found.append(child)
    return found


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def has_computed(process):
    try:
        return process.cpu_times().user > 0.1
    except psutil.NoSuchProcess:  # it ended after it was listed
        return False


def computing(pid=None):
    return list(filter(has_computed, sandboxes(pid)))


@pytest.mark.parametrize("name", RUNAWAYS)
async def test_a_runaway_ends_in_a_clear_error(name):
    code, error = RUNAWAYS[name]
    limits = ScriptLimits(seconds=0.3 if error == "time limit" else 5)
    with pytest.raises(ScriptError, match=error):
        await Kit().output(code, limits=limits)
    assert not sandboxes()


async def test_the_limit_on_calls_spans_pauses_and_cannot_be_caught():
    kit = Kit()
    code = "while True:\n    try:\n        await double(n=1)\n    except Exception:\n        pass"
    agent = kit.agent(code, limits=ScriptLimits(calls=5))
    await execute_agent(agent, ticks=3)
    assert not sandboxes()
    with pytest.raises(ScriptError, match="limit of 5 calls"):
        await execute_agent(agent)
    assert len(kit.calls) == 5


async def test_the_loop_runs_on_and_a_cancel_ends_the_sandbox():
    running = asyncio.create_task(Kit().output(ENDLESS, limits=ScriptLimits(seconds=600)))
    await eventually(computing)
    running.cancel()
    await asyncio.wait([running])
    assert not sandboxes()


async def test_a_sandbox_dies_with_its_parent():
    program = (
        "import asyncio, meanwhile as m; limits = m.ScriptLimits(seconds=100);"
        f"asyncio.run(m.execute_agent(m.ScriptAgent({ENDLESS!r}, limits=limits)))"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as parent:  # noqa: ASYNC220
        try:
            (sandbox,) = await eventually(lambda: computing(parent.pid))
        finally:
            parent.kill()
    await eventually(lambda: not alive(sandbox))


@pytest.mark.parametrize("ticks", [None, 9])
@pytest.mark.parametrize("call", ["big(text=text)", "big(size=999_000)"])
async def test_arguments_and_results_share_one_budget(call, ticks):
    tools = Tools()

    @tools.action("Big")
    def big(text: str = "", size: int = 0) -> str:
        return "a" * size

    calls = f"[{call} for _ in range(40)]"
    code = f"text = 'a' * 999_000\nlen(await asyncio.gather(*{calls}, return_exceptions=True))"
    agent = ScriptAgent(code, tools=tools)

    async def to_the_end():
        while not (await execute_agent(agent, ticks)).done:
            pass

    with pytest.raises(ScriptError, match="16,000,000 characters in all"):
        await to_the_end()
    assert len(agent.dump()) < 1.01 * MAX_DATA_CHARACTERS


@pytest.mark.parametrize("code", ["await double(n=10**5000)", "[-(10**5000)]"])
async def test_a_huge_number_is_a_clear_error(code):
    with pytest.raises(ScriptError, match="4,000 digits"):
        await Kit().output(code)
