"""Tools that ask in mid-call, and live choices. Every engine must give the same events."""

import sys
from functools import partial
from typing import Annotated
from unittest.mock import patch

import pytest

from meanwhile import Choices, RunContext, ToolCallUpdated
from meanwhile.session.session import Session
from meanwhile.tools.server_folder import ServerFolder
from tests.conformance import rig as rig_module
from tests.conformance.backends import BACKENDS, CLOUD
from tests.conformance.rig import call, calling
from tests.conformance.test_connection import reconnected
from tests.fakes.key_stores import no_real_keys
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.cloud import chat, cloud_rig, running
from tests.support.job_rig import JobRig
from tests.support.mcp_files import SDK_SERVER, write_servers
from tests.support.promises import check_ends_once
from tests.support.tool_bench import eventually
from tests.support.trace import of_type

MERGE = calling(call("merge"))
ASKED = ["started merge", "waiting merge", "question merge scheduled", "question merge completed"]


def add_tools(rig):
    @rig.tools.action("Merge a branch", timeout=30)
    async def merge(ctx: RunContext):
        return f"Merged {await ctx.ask('Which branch?', choices=['main', 'dev'])}."

    @rig.tools.action("Name the release")
    def christen(ctx: RunContext):
        return f"It is called {ctx.ask('What is its name?')}."


@pytest.fixture
async def git(rig):
    add_tools(rig)
    await rig.model_knows()  # a new tool reaches some engines only with the next turn
    return rig


async def turn(rig, words, answer=None):
    await rig.says(words, answer)
    await rig.settles()


def results(rig):
    return [each.message for each in of_type(rig.events, ToolCallUpdated) if each.is_terminal]


async def test_a_spoken_answer_completes_the_call(git):
    await turn(git, "Merge", MERGE)
    assert (git.trace, git.said[-1]) == (ASKED, "Which branch? main or dev?")
    await turn(git, "The second one")
    assert git.trace[4:] == [
        "running merge",
        "done merge",
        "result merge scheduled",
        "result merge completed",
    ]
    assert "Merged dev." in git.said[-1]


async def test_the_user_talks_of_something_else_first(git):
    await turn(git, "Christen it", calling(call("christen")))
    await turn(git, "What is the capital of Norway?", Reply("Oslo."))
    assert git.said[-2:] == ["Oslo.", "About christen: What is its name?"]
    git.types("Blue heron")
    await git.settles()
    assert results(git) == ["It is called Blue heron."]


async def test_a_question_that_is_interrupted_is_put_again(git):
    git.audio.limit = 0.3
    git.types("Merge", MERGE)
    await git.reaches("speaking")
    await git.says("What is the capital of Norway?", Reply("Oslo."))
    await git.sees("question merge interrupted")
    git.audio.play_on()
    await git.settles()
    assert git.said[-2:] == ["Oslo.", "Which branch? main or dev?"]
    await turn(git, "main")
    assert results(git) == ["Merged main."]


async def test_two_at_once_each_get_their_own_answer(git):
    await turn(git, "Merge", MERGE)
    git.session.call("christen", {})
    await git.sees("waiting christen")
    await git.says("dev")
    await git.sees("question christen completed")
    await turn(git, "main")
    assert results(git) == ["Merged dev.", "It is called main."]


@pytest.mark.parametrize("name", ["merge", "christen"])
async def test_a_cancel_and_silence_each_end_it(git, name):
    await turn(git, name, calling(call(name)))
    await turn(git, "Never mind")
    assert git.said[-1] == f"I cancelled {name}."
    await turn(git, f"{name} again", calling(call(name)))
    git.advance(1000)
    await git.sees(f"cancelled {name}", times=2)
    await git.settles()
    assert git.said[-1] == f"I got no answer, so I stopped {name}."


@pytest.mark.parametrize("name", CLOUD)
async def test_a_question_outlives_its_connection(name):
    async with cloud_rig(name) as rig:
        add_tools(rig)
        await turn(rig, "Merge", MERGE)
        rig.server.session.cut()
        await reconnected(rig)
        await turn(rig, "dev")
        assert results(rig) == ["Merged dev."]


@pytest.mark.parametrize("backend", BACKENDS)
async def test_a_quit_ends_the_question_and_a_script_asks_again_after_the_restart(
    backend, tmp_path
):
    for run in (1, 2):
        model = ScriptedModel()
        async with BACKENDS[backend](model) as engine:
            rig = JobRig(engine, model, tmp_path / "store")
            add_tools(rig)
            async with rig.running():
                if run == 1:
                    rig.starts("await christen()")
                else:  # it was cut off, and may have done part of its work
                    rig.session.approve((await rig.waiting("approval")).id, True)
                asked = await rig.waiting("question")
                if run == 2:
                    rig.session.answer(asked.id, "Heron")
                    assert await rig.job_end() == ("done", "It is called Heron.")
        check_ends_once(rig.events)


@pytest.mark.parametrize("backend", BACKENDS)
async def test_an_mcp_server_elicits_an_answer_that_is_spoken(backend, tmp_path):
    write_servers(tmp_path, k={"command": sys.executable, "args": [SDK_SERVER]})
    servers, model = ServerFolder(tmp_path, tmp_path / "state", watch=False), ScriptedModel()

    def with_servers(sources, **options):
        return Session(sources=[*sources, servers], **options)

    with no_real_keys(), patch.object(rig_module, "Session", with_servers):
        async with BACKENDS[backend](model) as engine, running(engine, model) as rig:
            [server] = servers.servers
            servers.allow(server.name, server.entry.launch.fingerprint)
            await servers.started()
            await turn(rig, "Boil an egg", calling(call("k_boil")))
            await turn(rig, "Yes")
            assert rig.said[-1] == "How would you like it? Firmness? soft or hard?"
            await turn(rig, "Soft, please")
            await turn(rig, "A few")
            assert rig.said[-1] == "That does not fit. How many eggs?"
            await turn(rig, "Two.")
            assert results(rig) == ["Boiled 2 soft."]


async def test_a_value_that_has_just_appeared_reaches_the_model_and_the_recogniser(rig):
    branches = ["main", "yes"]

    @rig.tools.action("Check out a branch")
    async def check_out(branch: Annotated[str, Choices(partial(list, branches))]):
        return f"On {branch}."

    rig.session.set_vocabulary(["Siobhan"])
    await rig.model_knows()
    branches.append("heron")
    rig.types("Check out heron", calling(call("check_out", branch="Heron")))
    await rig.settles()
    assert results(rig) == ["On heron."]
    await eventually(lambda: rig.session._engine.vocabulary == ("Siobhan", "main", "heron"))


async def test_openais_transcriber_gets_the_vocabulary():
    async with cloud_rig("openai") as rig:
        rig.session.set_vocabulary(["Siobhan"])
        await chat(rig, "cats")
        transcription = rig.server.session.settings["audio"]["input"]["transcription"]
        assert transcription["keywords"] == ["Siobhan"]


async def test_the_local_recogniser_gets_the_vocabulary(tmp_path):
    async with JobRig.local(tmp_path / "store").running() as rig:
        rig.session.set_vocabulary(["Siobhan", "Stop"])
        await turn(rig, "Hello", Reply("Hello."))
        assert rig.model.vocabulary == ("Siobhan",)
