from contextlib import asynccontextmanager

import pytest

from meanwhile.core.conductor.facts import CallAsked
from meanwhile.tools.agents import conversation
from meanwhile.tools.server_folder import ServerFolder
from tests.support.agent_files import FakeAgents
from tests.support.tool_bench import eventually, tool_bench


@pytest.fixture
def fakes(tmp_path, monkeypatch):
    fakes = FakeAgents(tmp_path)
    monkeypatch.setenv("HOME", str(fakes.home))
    monkeypatch.chdir(fakes.home)
    monkeypatch.setattr(conversation, "LOOK_EVERY", 0.02)
    return fakes


@pytest.fixture
def opened(tmp_path, fakes):
    @asynccontextmanager
    async def opened(*, allow=True, **entries):
        fakes.write(tmp_path / "plugins", **entries or {"bob": fakes.entry()})
        source = ServerFolder(tmp_path / "plugins", tmp_path / "state", watch=False)
        async with tool_bench(source) as bench:
            bench.folder = source
            for each in source.servers if allow else ():
                source.allow(each.name, each.entry.launch.fingerprint)
            await source.started()
            yield bench
        await eventually(lambda: not fakes.alive)

    return opened


async def asked(bench, call_id, count=1):
    """The call's question of that number, or None if that is a withdrawal."""

    def questions():
        found = [f for f in bench.facts if isinstance(f, CallAsked) and f.call_id == call_id]
        return found[count - 1 :]

    return (await eventually(questions))[0].question


async def at_work(bench, task, folder="shop", tool="bob_ask"):
    """Begins a call, and waits until its agent has made a plan."""
    call_id = bench.begin(tool, task=task, folder=folder)
    await eventually(lambda: any("step 1" in each.message for each in bench.progress(call_id)))
    return call_id
