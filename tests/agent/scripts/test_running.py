import asyncio
import json
import re
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from meanwhile import ScriptAgent, ScriptError, Tools, execute_agent
from meanwhile.scripts import waits
from meanwhile.scripts.journal import Began
from tests.agent.scripts.kit import Doubled, Kit
from tests.support.tool_bench import eventually

ROOT = Path(__file__).parents[3]


@pytest.fixture
def kit():
    return Kit()


async def stepped(agent, ticks):
    result = await execute_agent(agent, ticks=ticks)
    return result.done, result.ticks, result.output


async def test_the_delay_example_runs_as_the_docs_print_it(capsys):
    page = (ROOT / "docs/library/script-library.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    asked = []

    def llm(messages):
        asked.append(messages[-1]["content"])
        return "```python\nawait delay(ms=1000)\n```"

    names = {"__name__": "example", "stand_in": llm}
    exec(example.replace('llm="local"', "llm=stand_in"), names)
    await names["main"]()
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*# (.*)", example)
    assert "async def delay(ms: int)" in asked[0]
    assert "Delay for 1000ms" in asked[0]


async def test_each_call_is_a_tick_and_computing_is_free(kit):
    agent = kit.agent("total = sum(range(999))\nfor n in range(3):\n    await double(n=n)\ntotal")
    assert await stepped(agent, 0) == (False, 0, None)
    assert kit.calls == []
    assert await stepped(agent, 2) == (False, 2, None)
    assert await stepped(agent, 1) == (False, 1, None)
    assert await stepped(agent, 0) == (True, 0, 498501)
    assert await stepped(agent, None) == (True, 0, 498501)
    assert kit.calls == [0, 1, 2]


async def test_gather_runs_together_as_many_calls_as_there_are_ticks(kit):
    agent = kit.agent("await asyncio.gather(*[slow(n=n) for n in range(3)])")
    running = asyncio.create_task(stepped(agent, 2))
    await eventually(lambda: kit.calls == [0, 1])
    with pytest.raises(ScriptError, match="running already"):
        await execute_agent(agent)
    for n in range(3):
        kit.gate(n).set()
    assert await running == (False, 2, None)
    assert kit.calls == [0, 1]
    assert await stepped(agent, 5) == (True, 1, [0, 1, 2])


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("(await double(n=2))['value']", 4),
        ("(await double(2)).value", 4),
        ("double(n=2).value + 1", 5),
        ("[key for key, _ in double(n=2).items()], double(n=2).items", (["value", "items"], [])),
        ("def f(n):\n    return double(n=n)['value']\nf(2)", 4),
        ("def f(n):\n    return double(n=n)\n(await f(2))['value']", 4),
        ("later = double(n=2)\n(await later).value", 4),
        ("double = await double(n=2)\ndouble.value", 4),
        ("f = double\n(await f(n=2)).value", 4),
        ("ts = []\nts.append(double(n=2))\n[r.value for r in await asyncio.gather(*ts)]", [4]),
        ("ts = [double(n=2)]\nfor t in ts:\n    r = await t\nr.value", 4),
        ("async def main():\n    return double(n=2).value\nasyncio.run(main())", 4),
        ("async def main():\n    return (await double(n=2)).value\nmain()", 4),
        ("f'{(await double(n=2)).value}!'", "4!"),
        ("if double(n=2).value > 3:\n    'big'\nelse:\n    'small'", "big"),
        ("try:\n    await fail(n=1)\nexcept ValueError as e:\n    str(e)", "no 1"),
        (
            "try:\n    await double(n='x')\nexcept Exception as e:\n    'valid integer' in str(e)",
            True,
        ),
        ("len(await asyncio.gather(fail(n=1), double(n=1), return_exceptions=True))", 2),
        ("\n    x = 1\n    print(x)\n    return x\n", 1),
        ("x = 1", None),
        ("async def f(c):\n    return await c\n(await f(double(n=2))).value", 4),
        ("async def f(c):\n    return await c\n(await f(c=double(n=2))).value", 4),
        ("async def f(*c):\n    return await c[1]\n(await f(0, double(n=2))).value", 4),
        ("def f(r):\n    return r.value\nf(double(n=2))", 4),
        ("asyncio.gather(double(n=2))", [{"value": 4, "items": []}]),
        ("both = asyncio.gather(double(n=1), double(n=2))\nboth[1].value", 4),
        ("both = asyncio.gather(double(n=1), double(n=2))\n(await both)[1].value", 4),
        ("asyncio.sleep(0)", None),
    ],
)
async def test_a_script_means_what_it_seems_to(kit, code, output):
    assert await kit.output(code) == output


async def test_a_call_that_is_never_awaited_still_runs(kit):
    assert await kit.output("asyncio.create_task(double(n=7))\n1") == 1
    assert kit.calls == [7]


async def test_actions_are_tools_too_whatever_their_names():
    tools = Tools()

    @tools.action("Add", name="sum")
    def add(a: int, b: int = 1) -> int:
        return a + b

    @tools.action("Say a lot", name="say-much")
    async def say(context) -> str:
        return context * 9_000

    for given in (tools, [add, say], [tools]):
        agent = ScriptAgent("await sum(a=len(await say_much()))", tools=given)
        assert (await execute_agent(agent, context="x")).output == 9_001


async def test_a_failure_names_its_line_and_nothing_runs_again(kit):
    agent = kit.agent("# note\nawait double(n=1)\n\nawait fail(n=2)\nawait double(n=3)")
    for _ in range(2):
        with pytest.raises(ScriptError, match=r"Line 4, `await fail\(n=2\)`: ValueError: no 2"):
            await execute_agent(agent)
    assert kit.calls == [1]


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("def (", "SyntaxError"),
        ("double(n=1)\ndoubel(n=1)", "Line 2.*closest are: double"),
        ("gone = await gone()", "no tool or function named gone"),
        (" ", "empty"),
        ("1" + "+1" * 9_000, "deeply"),
    ],
    ids=["syntax", "unknown tool", "its own result", "empty", "deep"],
)
def test_a_broken_script_is_refused_at_once(kit, code, error):
    with pytest.raises(ScriptError, match=error):
        kit.agent(code)


@pytest.mark.parametrize("ticks", [-1, 1.5, "2", True])
async def test_ticks_must_be_a_count(kit, ticks):
    with pytest.raises(ValueError, match="whole number"):
        await execute_agent(kit.agent("1"), ticks=ticks)


async def test_the_output_is_validated_also_after_a_load(kit):
    assert await kit.output("await double(n=1)", output=Doubled) == Doubled(value=2)
    same = ScriptAgent.load(kit.agent("{'value': 1}", output=Doubled).dump())
    assert (await execute_agent(same)).output == Doubled(value=1)
    wrong = kit.agent("[{'value': 'x'}]", output=list[Doubled])
    for agent in (ScriptAgent.load(wrong.dump()), wrong):
        with pytest.raises(ScriptError, match=r"does not fit.*value"):
            await execute_agent(agent)


async def test_a_dump_goes_on_in_another_process(kit):
    agent = kit.agent("[(await double(n=n)).value for n in range(3)]", output=list[int])
    await execute_agent(agent, ticks=2)
    program = (
        "import asyncio, sys, meanwhile as m; from tests.agent.scripts.kit import Kit; kit = Kit();"
        "agent = m.ScriptAgent.load(sys.stdin.read(), tools=kit.tools);"
        "print(asyncio.run(m.execute_agent(agent)).output, kit.calls)"
    )
    printed = await asyncio.to_thread(
        subprocess.check_output,
        [sys.executable, "-c", program],
        input=agent.dump(),
        text=True,
        cwd=ROOT,
    )
    assert printed.strip() == "[0, 2, 4] [2]"


async def test_a_replay_has_the_same_order_time_and_chance(kit):
    agent = kit.agent("""
        order = []
        async def one(n):
            order.append(await slow(n=n))
            await double(n=10 + n)
        await asyncio.gather(one(0), one(1), one(2))
        order, time.time(), datetime.datetime.now(), datetime.date.today(), random.random()
    """)
    running = asyncio.create_task(execute_agent(agent))
    for n in (2, 0, 1):
        kit.gate(n).set()
        await eventually(lambda n=n: 10 + n in kit.calls)
    first = (await running).output
    fresh = Kit()
    again = await execute_agent(ScriptAgent.load(agent.dump(), tools=fresh.tools))
    assert first[0] == [2, 0, 1]
    assert first[2].timestamp() == pytest.approx(first[1], abs=60)
    assert (again.output, fresh.calls) == (first, [])


async def test_a_script_that_strays_from_its_journal_repeats_nothing(kit):
    agent = kit.agent("await double(n=1)\nawait double(n=2)")
    await execute_agent(agent, ticks=1)
    changed = json.loads(agent.dump()) | {"code": "await double(n=5)\nawait double(n=1)"}
    with pytest.raises(ScriptError, match=r"step 1 was double\(n=1\).*double\(n=5\)"):
        await execute_agent(ScriptAgent.load(json.dumps(changed), tools=kit.tools))
    assert kit.calls == [1]


def test_a_bad_dump_says_what_is_wrong(kit):
    good = json.loads(kit.agent("await double(n=1)").dump())
    for data, error in (
        ("{", "damaged"),
        (json.dumps(good | {"journal": [{"kind": "began"}]}), "damaged"),
        (json.dumps(good | {"format": 99}), "newer"),
    ):
        with pytest.raises(ScriptError, match=error):
            ScriptAgent.load(data, tools=kit.tools)
    with pytest.raises(ScriptError, match="no tool or function named double"):
        ScriptAgent.load(json.dumps(good), tools=[])


@pytest.mark.parametrize("idempotent", [True, False])
async def test_a_step_that_was_cut_off_runs_again_only_if_that_is_harmless(idempotent):
    kit = Kit(slow={"idempotent": idempotent})
    agent = kit.agent("try:\n    await slow(n=1)\nexcept PermissionError as e:\n    str(e)")
    running = asyncio.create_task(execute_agent(agent))
    await eventually(lambda: kit.calls)
    running.cancel()
    await asyncio.wait([running])
    kit.gate(1).set()
    if not idempotent:
        with pytest.raises(ScriptError, match=r"may have run.*Pass approve="):
            await execute_agent(agent)
        assert kit.calls == [1]
    result = await execute_agent(agent, approve=lambda *_: not idempotent)
    assert (result.output, kit.calls) == (1, [1, 1])


async def test_the_advice_to_pass_approve_works_and_cuts_off_no_other_step():
    kit = Kit(double={"confirm": True})
    agent = kit.agent("(await asyncio.gather(slow(n=1), double(n=2)))[1].value")
    running = asyncio.create_task(execute_agent(agent))
    await eventually(lambda: kit.calls)
    kit.gate(1).set()
    with pytest.raises(ScriptError, match="Pass approve="):
        await running
    for each in (ScriptAgent.load(agent.dump(), tools=kit.tools), agent):
        assert (await execute_agent(each, approve=lambda *_: True)).output == 4
    assert kit.calls == [1, 2, 2]


async def test_a_confirm_tool_runs_only_on_a_yes():
    kit = Kit(double={"confirm": True})
    for approve in (None, lambda *_: False, lambda *_: "no"):
        with pytest.raises(ScriptError, match="not run"):
            await execute_agent(kit.agent("await double(n=1)"), approve=approve)

    async def approve(name, arguments):
        return (name, arguments) == ("double", {"n": 2})

    await execute_agent(kit.agent("await double(n=2)"), approve=approve)
    assert kit.calls == [2]


async def test_nothing_is_sent_out_after_outside_text_without_a_yes():
    kit = Kit(slow={"reads_outside": True}, double={"sends_out": True})
    kit.gate(2).set()
    with pytest.raises(ScriptError, match="outside text"):
        await kit.output("await double(n=1)\nawait slow(n=2)\nawait double(n=3)")
    assert kit.calls == [1, 2]


@pytest.mark.parametrize(
    ("value", "read_only", "asks"),
    [("read", False, True), ("7", False, False), ("read", True, False)],
)
async def test_a_change_whose_values_outside_text_could_dictate_needs_a_yes(value, read_only, asks):
    kit, asked = Kit(slow={"reads_outside": True}, double={"read_only": read_only}), []
    kit.gate(2).set()
    agent = kit.agent(f"read = await slow(n=2) + 3\nawait double(n={value})")
    await execute_agent(agent, approve=lambda name, _: asked.append(name) or True)
    assert (asked, len(kit.calls)) == (["double"] * asks, 2)


async def test_a_tool_times_out():
    with pytest.raises(ScriptError, match="slow timed out"):
        await Kit(slow={"timeout": 0.01}).output("await slow(n=1)")


async def test_waits_are_ticks(kit):
    code = (
        "await wait(seconds=0.01)\nawait asyncio.sleep(0)\ntime.sleep(0)\nwait_until('2001-01-01')"
    )
    assert await stepped(kit.agent(code), None) == (True, 4, None)
    for bad in ("wait(minutes='x')", "wait_until(time='teatime')", "wait_until(time='25:00')"):
        with pytest.raises(ScriptError, match=r"ValueError: wait\w* takes"):
            await kit.output(bad)


async def test_a_wait_keeps_its_deadline_and_follows_the_wall_clock(kit, monkeypatch):
    agent = kit.agent("await wait(hours=2)\n'up'")
    running = asyncio.create_task(execute_agent(agent))
    await eventually(lambda: "began" in agent.dump())
    running.cancel()
    await asyncio.wait([running])
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 7_200)
    assert (await execute_agent(ScriptAgent.load(agent.dump()))).output == "up"


@pytest.mark.parametrize(
    ("text", "due"),
    [("18:30", "2030-05-01 18:30"), ("7 am", "2030-05-02 07:00"), ("12:15 PM", "2030-05-01 12:15")],
)
def test_a_time_of_day_is_its_next_occurrence(text, due):
    noon = datetime(2030, 5, 1, 12).timestamp()
    step = Began(step=1, name="wait_until", arguments={"time": text}, at=noon)
    assert waits.deadline_of(step) == datetime.fromisoformat(due).timestamp()


def test_importing_meanwhile_loads_no_sandbox():
    program = (
        "import meanwhile, sys; print([m for m in sys.modules if 'monty' in m or 'scripts' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("try:\n    1 / 0\nexcept KeyError:\n    3", 2),
        ("try:\n    1 / 0\nfinally:\n    x = 3", 2),
        ("x = 0\ntry:\n    y = 1\n    y / x\nexcept KeyError:\n    3\nx", 2),
        ("try:\n    {}[1]\nexcept KeyError:\n    1 / 0", 4),
    ],
)
async def test_an_error_that_passes_through_a_try_is_not_blamed_on_its_last_line(kit, code, line):
    with pytest.raises(ScriptError, match=f"Line {line}, .*ZeroDivisionError"):
        await kit.output(code)


async def test_a_load_names_a_missing_tool_that_the_journal_has(kit):
    agent = kit.agent("double = 0\ndouble = await double(n=1)")
    await execute_agent(agent, ticks=1)
    with pytest.raises(ScriptError, match="no tool or function named double"):
        ScriptAgent.load(agent.dump())


def test_a_tool_has_its_name(kit):
    assert [tool.name for tool in kit.tools] == ["double", "slow", "fail"]
