import asyncio

import pytest

from meanwhile import NoAnswerError, RunContext, ScriptAgent, Tools, execute_agent
from meanwhile.core.conductor.facts import CallAsked
from meanwhile.testing import Bench, Question
from meanwhile.tools.local_source import LocalSource
from tests.support.plugin_folder import Folder, tool
from tests.support.tool_bench import eventually, tool_bench

tools = Tools()


@tools.action("Pick a branch", timeout=0.5, is_long_running=True, holding_instruction=["A.", "B."])
async def pick(ctx: RunContext):
    return await ctx.ask("Which?", choices=["main", "dev"])


@tools.action("Ask from a plain function")
def plain(ctx: RunContext):
    try:
        return ctx.ask("Name?")
    except NoAnswerError:
        return "nameless"


@tools.action("Ask twice at once")
async def both(ctx: RunContext):
    return "+".join(await asyncio.gather(ctx.ask("One?"), ctx.ask("Two?")))


@tools.action("Stop asking")
async def impatient(ctx: RunContext):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(ctx.ask("Quick?"), 0.2)
    await asyncio.Event().wait()


async def questions(bench, count):
    def asked():
        return [fact.question for fact in bench.facts if isinstance(fact, CallAsked)]

    await eventually(lambda: len(asked()) >= count)
    return asked()


async def test_a_test_answers_as_a_user_would():
    running = Bench(tools).start(pick)
    assert await running.next_question() == Question("Which?", ("main", "dev"))
    with pytest.raises(AssertionError, match="does not answer"):
        await running.answer("trunk")
    await running.answer("the second one")
    assert (await running).text == "dev"


async def test_silence_cancels_the_call_unless_the_tool_catches_it():
    result = await Bench(tools).call(pick)
    assert (result.status, result.text.endswith("Which?")) == ("cancelled", True)
    assert (await Bench(tools).call(plain)).text == "nameless"


async def test_a_cancel_frees_a_plain_function_that_waits():
    running = Bench(tools).start(plain)
    await running.next_question()
    assert (await running.cancel()).status == "cancelled"


async def test_the_users_time_does_not_count_towards_the_timeout():
    async with tool_bench(LocalSource(tools)) as bench:
        call_id = bench.begin("pick")
        await questions(bench, 1)
        await asyncio.sleep(0.6)
        bench.runner.answer(call_id, "dev")
        assert (await bench.end(call_id)).message == "dev"


async def test_one_calls_questions_come_in_turn_and_one_may_be_withdrawn():
    async with tool_bench(LocalSource(tools)) as bench:
        call_id = bench.begin("both")
        for count in (1, 2):
            bench.runner.answer(call_id, (await questions(bench, count))[-1].text[:3])
        assert (await bench.end(call_id)).message == "One+Two"
        bench.begin("impatient")
        assert (await questions(bench, 4))[2:] == [Question("Quick?"), None]


async def test_a_plugin_asks_from_its_own_process(tmp_path):
    folder = Folder(tmp_path)
    folder.save("a.py", tool("a", "return ctx.ask('Which?', ['x', 'y']) + ctx.ask('And?')"))
    async with folder.open() as bench:
        call_id = bench.begin("a")
        assert await questions(bench, 1) == [Question("Which?", ("x", "y"))]
        bench.runner.answer(call_id, "y")
        await questions(bench, 2)
        bench.runner.answer(call_id, "z")
        assert (await bench.end(call_id)).message == "yz"
        call_id = bench.begin("a")
        await questions(bench, 3)
        bench.runner.cancel(call_id)
        assert (await bench.end(call_id)).message == ""


async def test_a_plugin_asks_for_approval_and_only_a_yes_gives_it(tmp_path):
    code = """
from meanwhile import RunContext, Tools
tools = Tools()
@tools.action("Deploy")
async def deploy(ctx: RunContext):
    return await ctx.ask_approval("It wants\\nto restart.", "kill 1\\r\\nls")
"""
    folder = Folder(tmp_path)
    folder.save("a.py", code)
    async with folder.open() as bench:
        for count, answer in enumerate(("Yes", "No", None), 1):
            call_id = bench.begin("deploy")
            asked = (await questions(bench, count))[-1]
            assert (asked.text, asked.exact) == ("It wants to restart.", "kill 1\\r\nls")
            bench.runner.answer(call_id, answer)
            assert (await bench.end(call_id)).message == ("true" if answer == "Yes" else "false")


async def test_a_script_outside_the_app_is_answered_by_its_caller():
    agent = ScriptAgent("await pick()", tools=tools)
    assert (await execute_agent(agent, answer=lambda _, choices: choices[1])).output == "dev"


@pytest.mark.parametrize(("text", "choices"), [(" ", None), ("A?", []), ("A?", "ab"), ("A?", [1])])
def test_a_bad_question_is_refused(text, choices):
    with pytest.raises((TypeError, ValueError), match=r"question|choices="):
        RunContext().ask(text, choices)


def test_holding_phrases_may_be_a_list_but_not_an_empty_one():
    assert next(iter(tools)).spec.holding_phrases == ("A.", "B.")
    with pytest.raises(ValueError, match="one or more"):
        Tools().action("A", is_long_running=True, holding_instruction=[])
