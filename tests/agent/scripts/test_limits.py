import asyncio
import subprocess
import sys

import psutil
import pytest

from meanwhile import ScriptError, ScriptLimits, execute_agent
from tests.agent.scripts.kit import Kit
from tests.support.runaways import RUNAWAYS
from tests.support.tool_bench import eventually

ENDLESS = "while True: pass"


def sandboxes(pid=None):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        if alive(child) and child.name().startswith("monty"):
            found.append(child)
    return found


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def computing(pid=None):
    return [each for each in sandboxes(pid) if each.cpu_times().user > 0.1]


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
