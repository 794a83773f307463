"""Each fault gets a message that names it, and `opened` checks that no process is left."""

import pytest

from meanwhile.core.events import Problem
from meanwhile.tools.agents import connection, conversation
from tests.agent.tools.agents.conftest import at_work
from tests.support.tool_bench import eventually

KEY = "sk-7d1f0c9a2b4e6f8a0c1d"


async def test_nothing_runs_without_consent(opened, fakes):
    async with opened(allow=False) as bench:
        (agent,) = bench.folder.servers
        assert (agent.name, agent.needs_consent, bench.runner.specs) == ("agent:bob", True, ())
        assert "meanwhile plugins allow agent:bob" in (await bench.next_event(Problem)).message
        await agent.check()
    assert not fakes.pids


async def test_a_missing_program_is_named_and_is_found_once_installed(opened, fakes, tmp_path):
    entry = fakes.entry()
    async with opened(bob=entry | {"command": str(program := tmp_path / "bob")}) as bench:
        (agent,) = bench.folder.servers
        end = await bench.call("bob_ask", task="say Hi.", folder="shop")
        assert (agent.status, end.status) == ("failed", "error")
        assert f'The program "{program}" was not found. Install it' in end.say
        program.symlink_to(entry["command"])
        assert (await bench.call("bob_ask", task="say Hi.", folder="shop")).status == "done"
        assert agent.status == "loaded"


async def test_a_signed_out_agent_says_how_to_sign_in(opened, fakes):
    async with opened(bob=fakes.entry("signed-out")) as bench:
        end = await bench.call("bob_ask", task="fix", folder="shop")
        assert (end.status, fakes.alive) == ("error", [])
    assert end.say.endswith("It is signed out. Sign in to it in a terminal, and ask again.")
    assert "Run `bob login`" in end.show


async def test_a_crash_gives_its_last_words_and_the_next_request_starts_it_again(opened, fakes):
    async with opened(bob=fakes.entry(env={"KEY": KEY})) as bench:
        call_id = await at_work(bench, "spawn\nwait")
        await bench.call("bob_ask", task="crash Bad key $KEY")
        end = await bench.end(call_id)
        assert (end.status, end.say) == ("error", "bob failed in shop. It ended with status 3.")
        assert "Bad key" in end.show
        assert len(fakes.pids) == 3
        await eventually(lambda: not fakes.alive)
        assert (await bench.call("bob_ask", task="say It is $KEY.")).status == "done"
        everything = repr([bench.facts, bench.events, bench.folder.servers[0].output])
    assert not any(KEY[at : at + 6] in everything for at in range(len(KEY) - 5))


async def test_a_crash_leaves_nothing_that_a_short_turn_started(opened, fakes, monkeypatch):
    monkeypatch.setattr(conversation, "LOOK_EVERY", 600)
    async with opened() as bench:
        await bench.call("bob_ask", task="spawn", folder="shop")
        assert (await bench.call("bob_ask", task="crash")).status == "error"
        assert len(fakes.pids) == 3
        await eventually(lambda: not fakes.alive)


@pytest.mark.parametrize(
    ("task", "said"),
    [("fail No credit", "an error: No credit"), ("end refusal", "refused to go on")],
)
async def test_a_turn_that_fails_keeps_the_conversation(opened, fakes, task, said):
    async with opened() as bench:
        end = await bench.call("bob_ask", task=task, folder="shop")
        assert (end.status, said in end.say) == ("error", True)
        assert (await bench.call("bob_ask", task="say Hi.")).status == "done"
    assert len(fakes.pids) == 1


async def test_one_that_never_greets_is_ended_also_by_a_check(opened, fakes, monkeypatch):
    monkeypatch.setattr(connection, "START_TIMEOUT", 0.1)
    async with opened(bob=fakes.entry("silent")) as bench:
        (agent,) = bench.folder.servers
        await agent.check()
        assert "did not answer within 0.1 seconds" in agent.error
        assert "did not answer" in await bench.text("bob_ask", task="fix", folder="shop")
        assert not fakes.alive


async def test_one_that_goes_quiet_is_reported_and_then_ended(opened, fakes, monkeypatch):
    async with opened() as bench:
        call_id = await at_work(bench, "spawn\nhang")
        monkeypatch.setattr(conversation, "QUIET", 0)
        await eventually(lambda: "has gone quiet" in bench.progress(call_id)[-1].message)
        monkeypatch.setattr(conversation, "HUNG", 0)
        assert "It sent nothing for" in (await bench.end(call_id)).say
        await eventually(lambda: not fakes.alive)


@pytest.mark.parametrize("mode", ["", "silent"])
async def test_one_that_ignores_a_cancel_is_ended(opened, fakes, monkeypatch, mode):
    monkeypatch.setattr(conversation, "INTERRUPT_PATIENCE", 0.05)
    async with opened(bob=fakes.entry(mode)) as bench:
        call_id = bench.begin("bob_ask", task="spawn\nhang", folder="shop")
        await eventually(lambda: len(fakes.pids) == (1 if mode else 3))
        bench.runner.cancel(call_id)
        assert (await bench.end(call_id)).status == "cancelled"
        await eventually(lambda: not fakes.alive)


async def test_disabling_an_agent_ends_its_work(opened, fakes):
    async with opened() as bench:
        call_id = await at_work(bench, "spawn\nwait")
        bench.folder.set_enabled("bob", False)
        assert (await bench.end(call_id)).say == "bob failed in shop. It was stopped."
        assert bench.runner.specs == ()
        await eventually(lambda: not fakes.alive)
