"""A task from its start to its end: the card, approvals, steering and going on later."""

import time

import pytest

from meanwhile.tools.agents import agent, conversation, wording
from tests.agent.tools.agents.conftest import asked, at_work
from tests.support.tool_bench import eventually


async def test_an_agent_shows_its_work_asks_and_edits_only_after_a_yes(opened, fakes):
    async with opened() as bench:
        (spec,) = bench.runner.specs
        assert (spec.name, spec.is_long_running, spec.reads_outside) == ("bob_ask", True, True)
        assert not fakes.pids, "it runs only once it has a task"
        call_id = bench.begin("bob_ask", task="fix", folder="shop")
        request = await asked(bench, call_id)
        assert request.text == "bob wants to edit cart.py, in shop."
        assert request.exact == str(fakes.shop / "cart.py")
        assert bench.progress(call_id)[-1].show == (
            "**cart.py**\n\n```diff\n@@ -1 +1 @@\n-a - b\n+a + b\n```\n\n"
            "**Plan**  \n✓ Find the fault  \n▸ Fix the sum\n\n**Steps**  \n○ Edit cart.py"
        )
        assert not (fakes.shop / "cart.py").exists()
        bench.runner.answer(call_id, "Yes")
        end = await bench.end(call_id)
    assert (end.status, end.say) == (
        "done",
        "bob is done in shop. Done! The sum in cart.py is right now.",
    )
    assert end.value["changed_files"] == ["cart.py"]
    assert all(part in end.show for part in ("+a + b", "✓ Edit cart.py", "All tests pass."))
    assert fakes.permissions == ["allow_once"]
    assert (fakes.shop / "cart.py").read_text() == "a + b\n"
    assert fakes.got("session/new")[0]["cwd"] == fakes.records[0]["cwd"] == str(fakes.shop)


@pytest.mark.parametrize("answer", ["No", None])
async def test_anything_but_a_yes_refuses_once(opened, fakes, answer):
    async with opened() as bench:
        call_id = bench.begin("bob_ask", task="say I am fixing it.\nfix", folder="shop")
        await asked(bench, call_id)
        bench.runner.answer(call_id, answer)
        end = await bench.end(call_id)
    assert (fakes.permissions, end.value["changed_files"]) == (["reject_once"], [])
    assert "✗ Edit cart.py (refused)" in end.show
    assert end.say == "bob stopped in shop, at the step that was refused."


async def test_each_command_is_asked_about_whole_whatever_the_agent_calls_it(opened, fakes):
    long = f"echo {'yes ' * 2000}\x1b[2K; rm -r ~"
    async with opened() as bench:
        call_id = bench.begin("bob_ask", task=f"run pytest -q\nrun {long}", folder="shop")
        first = await asked(bench, call_id)
        bench.runner.answer(call_id, "Yes")
        second = await asked(bench, call_id, 2)
        assert (first.text, first.exact) == ("bob wants to run pytest -q, in shop.", "pytest -q")
        assert second.text == "bob wants to run the command on screen, in shop."
        assert second.exact == long.replace("\x1b", "\\x1b")
    assert fakes.permissions == ["allow_once", "cancelled"], "quitting grants nothing"


async def test_nothing_is_allowed_for_good_and_no_file_is_written_for_it(opened, fakes):
    async with opened() as bench:
        task = f"always ls\nwrite {fakes.shop / 'a.py'}"
        end = await bench.call("bob_ask", task=task, folder="shop")
    assert fakes.permissions == ["cancelled"]
    assert "I refused a step" in end.say
    assert not (fakes.shop / "a.py").exists()


async def test_a_cancel_withdraws_the_request_and_keeps_the_conversation(opened, fakes):
    async with opened() as bench:
        call_id = bench.begin("bob_ask", task="run ls\nwait", folder="shop")
        await asked(bench, call_id)
        bench.runner.cancel(call_id)
        assert (await bench.end(call_id)).status == "cancelled"
        assert (await bench.call("bob_ask", task="say Hello.")).say == "bob is done in shop. Hello."
    assert fakes.permissions == ["cancelled"]
    assert len(fakes.got("session/cancel")) == len({each for each, _ in fakes.prompts}) == 1


@pytest.mark.parametrize(("task", "is_repeated"), [("wait", False), ("think", True)])
async def test_a_request_in_mid_turn_steers_the_running_call(opened, fakes, task, is_repeated):
    async with opened() as bench:
        call_id = bench.begin("bob_ask", task=task, folder="shop")
        await eventually(lambda: fakes.prompts)
        assert await bench.text("bob_ask", task="say Understood.") == "I told bob in shop."
        assert (await bench.end(call_id)).say == "bob is done in shop. Understood."
    (first, _), (second, text) = fakes.prompts
    assert first == second
    assert text == f"say Understood.\n\n{wording.GO_ON}" + f" It was:\n\n{task}" * is_repeated


async def test_steering_withdraws_an_open_request(opened, fakes):
    async with opened() as bench:
        call_id = bench.begin("bob_ask", task="fix", folder="shop")
        await asked(bench, call_id)
        await bench.call("bob_ask", task="say Understood.")
        assert await asked(bench, call_id, 2) is None
        assert (await bench.end(call_id)).status == "done"
    assert fakes.permissions == ["cancelled"]


async def test_the_user_is_told_when_an_agent_has_not_got_their_words(opened, monkeypatch):
    monkeypatch.setattr(conversation, "INTERRUPT_PATIENCE", 0.05)
    async with opened() as bench:
        await at_work(bench, "spawn\nhang")
        assert "is not listening yet" in await bench.text("bob_ask", task="say Hi.")


async def test_two_work_at_once_and_words_for_one_of_them_are_asked_about(opened, fakes):
    async with opened(bob=fakes.entry(), eve=fakes.entry()) as bench:
        assert [spec.name for spec in bench.runner.specs] == ["bob_ask", "agent_tell", "eve_ask"]
        shop, blog = await at_work(bench, "wait"), await at_work(bench, "wait", "blog")
        other = await at_work(bench, "wait", "blog", "eve_ask")
        call_id = bench.begin("agent_tell", task="say One.")
        assert (await asked(bench, call_id)).choices == (
            "bob in shop",
            "bob in blog",
            "eve in blog",
        )
        bench.runner.answer(call_id, "eve in blog")
        assert (await bench.end(other)).say == "eve is done in blog. One."
        await bench.call("agent_tell", task="say Two.", folder="blog")
        assert (await bench.end(blog)).say == "bob is done in blog. Two."
        await bench.call("agent_tell", task="say Three.")
        assert (await bench.end(shop)).say == "bob is done in shop. Three."


async def test_of_several_agents_none_is_picked_for_a_new_project(opened, fakes):
    async with opened(bob=fakes.entry(), eve=fakes.entry()) as bench:
        call_id = bench.begin("agent_tell", task="say Hi.", folder="shop")
        assert (await asked(bench, call_id)).choices == ("bob", "eve")
        bench.runner.answer(call_id, "eve")
        assert (await bench.end(call_id)).say == "eve is done in shop. Hi."


@pytest.mark.parametrize("mode", ["resumes", "forgets"])
async def test_the_conversation_goes_on_after_a_restart_or_says_that_it_cannot(opened, fakes, mode):
    for folder in ("shop", None):
        async with opened(bob=fakes.entry(mode)) as bench:
            end = await bench.call("bob_ask", task="say Hi.", folder=folder)
    is_same = len({session for session, _ in fakes.prompts}) == 1
    assert is_same == (mode == "resumes") != ("a new conversation" in end.say)
    assert end.value["reply"] == "Hi."


async def test_an_idle_agent_is_ended_if_it_can_resume(opened, fakes, monkeypatch):
    monkeypatch.setattr(conversation, "IDLE", 0)
    async with opened(bob=fakes.entry("resumes")) as bench:
        for _ in range(2):
            await bench.call("bob_ask", task="say Hi.", folder="shop")
            await eventually(lambda: not fakes.alive)
    assert len(fakes.got("session/load")) == 1


async def test_a_reload_or_a_long_pause_starts_afresh(opened, fakes, monkeypatch):
    async with opened(bob=fakes.entry("resumes")) as bench:
        await bench.call("bob_ask", task="say Hi.", folder="shop")
        bench.folder.reload("bob")
        await bench.call("bob_ask", task="say Hi.", folder="shop")
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + agent.CONVERSATION_LASTS)
        call_id = bench.begin("bob_ask", task="say Hi.")
        assert (await asked(bench, call_id)).text.startswith("Which project folder?")
        bench.runner.answer(call_id, "shop")
        await bench.end(call_id)
    assert len({session for session, _ in fakes.prompts}) == 3


@pytest.mark.parametrize(
    ("task", "said"),
    [
        (
            "say I changed it, as you asked me to. It works. Bye.",
            "I changed it, as you asked me to.",
        ),
        ("say There are two ways to do this one. Shall I use SQL?", "Shall I use SQL?"),
        (f"say {'word ' * 500}", "word word…"),
    ],
)
async def test_the_end_is_a_sentence_or_two(opened, task, said):
    async with opened() as bench:
        end = await bench.call("bob_ask", task=task, folder="shop")
    assert end.say.endswith(said)
    assert len(end.say) < 250
