"""Coding agents by voice: a fake one on every engine, and a real one."""

import json
from contextlib import asynccontextmanager
from unittest.mock import patch

import psutil
import pytest

from meanwhile import ToolCallUpdated
from meanwhile.session.session import Session
from meanwhile.tools.server_folder import ServerFolder
from tests.conformance import rig as rig_module
from tests.conformance.backends import BACKENDS
from tests.conformance.rig import call, calling
from tests.fakes.key_stores import no_real_keys
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support import qwen_code
from tests.support.agent_files import FakeAgents, is_alive
from tests.support.cloud import running
from tests.support.promises import check_ends_once
from tests.support.tool_bench import eventually
from tests.support.trace import of_type


@pytest.fixture
def fakes(tmp_path, monkeypatch):
    fakes = FakeAgents(tmp_path)
    monkeypatch.setattr("pathlib.Path.home", lambda: fakes.home)
    return fakes


@pytest.fixture
def talking(tmp_path, fakes):
    @asynccontextmanager
    async def talking(backend, **entries):
        fakes.write(tmp_path, **entries)
        servers, model = ServerFolder(tmp_path, tmp_path / "state", watch=False), ScriptedModel()

        def with_servers(sources, **options):
            return Session(sources=[*sources, servers], **options)

        with no_real_keys(), patch.object(rig_module, "Session", with_servers):
            async with BACKENDS[backend](model) as engine, running(engine, model) as rig:
                [agent] = servers.servers
                servers.allow(agent.name, agent.entry.launch.fingerprint)
                await rig.model_knows()  # a new tool reaches some engines only with the next turn
                yield rig
        check_ends_once(rig.events)

    return talking


async def hears(rig, words):
    await rig.until(lambda: words in "".join(rig.said[-1:]))
    await rig.reaches("listening")


async def shows(rig, words):
    await rig.until(lambda: any(words in each.message for each in updates(rig)))
    await rig.reaches("listening")


def updates(rig):
    return of_type(rig.events, ToolCallUpdated)


@pytest.mark.parametrize("backend", BACKENDS)
async def test_an_agent_is_started_asked_about_steered_and_cancelled(talking, fakes, backend):
    async with talking(backend, bob=fakes.entry()) as rig:
        await rig.says("Shop: wait, for Bob", calling(call("bob_ask", task="wait", folder="shop")))
        await shows(rig, "step 1")
        await rig.says("How is it going?")
        await hears(rig, "bob in shop is on step 1 of 2: Find the fault.")

        await rig.says("Bob, ask: run ls", calling(call("bob_ask", task="run ls")))
        await hears(rig, "bob wants to run ls, in shop. Do you allow that?")
        await rig.says("Cancel the agent")
        await hears(rig, "I cancelled bob's task.")

        await rig.says("What now?", calling(call("book")))
        await hears(rig, "because I have read text from outside")
        assert not rig.runs
    assert fakes.permissions == ["cancelled"]
    assert len({session for session, _ in fakes.prompts}) == 1


@pytest.mark.timeout(400)  # the first run downloads the agent
async def test_a_real_agent_edits_a_file_once_allowed_while_the_talk_goes_on(
    talking, fakes, tmp_path, monkeypatch
):
    monkeypatch.setattr(rig_module, "PATIENCE", 90)
    with qwen_code.Coder(fakes.shop) as model:
        async with talking("local", qwen=qwen_code.entry(tmp_path / "qwen", model.url)) as rig:
            await rig.says("Have the agent fix the failing test in shop.")
            await shows(rig, "step 2 of 3: Fix the total")
            await rig.says("What is the capital of Norway?", Reply("Oslo."))
            await hears(rig, "Oslo.")
            await rig.says("Tell it to leave the README alone.")
            await hears(rig, "I told qwen in shop.")

            model.may_edit.set()
            await hears(rig, "qwen wants to edit cart.py, in shop. Do you allow that?")
            assert updates(rig)[-1].message.endswith(f"\n{model.cart}")
            assert "-    return price - tax\n+    return price + tax" in updates(rig)[-2].show
            assert model.cart.read_text() == qwen_code.CART
            await rig.says("Yes.")
            await hears(rig, f"qwen wants to run {qwen_code.CHECK}, in shop.")
            await rig.says("Yes.")
            await hears(rig, "qwen is done in shop. The total took the tax off")
            children = psutil.Process().children(recursive=True)
            processes = [each.pid for each in children if "--acp" in each.cmdline()]
    assert model.cart.read_text() == qwen_code.CART.replace("-", "+")
    told = json.dumps(model.requests[-1]["messages"])
    assert all(each in told for each in ("fix the failing test", "README alone", "1 passed"))
    assert processes
    await eventually(lambda: not any(map(is_alive, processes)))
    assert not (tmp_path / "qwen" / "refused").exists()
