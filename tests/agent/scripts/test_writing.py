from typing import Literal

import pytest
from pydantic import BaseModel

from meanwhile import ScriptError, Tools, execute_agent, infer_agent
from meanwhile.scripts.unasked import unasked_actions
from tests.agent.scripts.kit import Doubled, Kit
from tests.support.prompts import tool


class Replies:
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    async def complete(self, messages):
        self.asked.append(messages[-1]["content"])
        return self.replies.pop(0)


@pytest.mark.parametrize(
    "reply",
    [
        "(await double(n=2))['value']",
        "Sure!\n```python\nr = await double(n=2)\nr.value\n```\n"
        "It prints:\n```\n4 and so on and on and on and on\n```",
        "<think>```python\nno\n```</think>```py\nx = double(n=2)['value']",
        "from tools import double\nfrom pydantic import Field\nprint((await double(n=2)).value)",
        "async def double(n):\n    ...\nasync def main():\n    return (await double(n=2)).value",
        "import asyncio\nasync def main():\n    return (await double(n=2)).value\n"
        "if __name__ == '__main__':\n    asyncio.run(main())",
        "async def double(n: int) -> DoubleResult  # A tool: good\n(await double(n=2)).value",
        "task = asyncio.create_task(double(n=2))\n(await task).value",
        "best = None\nfor n in [2]:\n    best = await double(n=n)\nbest['value']",
        "r = await asyncio.gather(double(n=2), fail(n=1), return_exceptions=True)\n"
        "return r[0].value",
    ],
)
async def test_a_script_that_would_work_needs_no_repair(reply):
    agent = await infer_agent(tools=Kit().tools, output=int, llm=Replies(reply), prompt="Go")
    assert (await execute_agent(agent)).output == 4


@pytest.mark.parametrize(
    ("slip", "fault"),
    [
        ("await double(n=", "SyntaxError"),
        ("await triple(n=1)", "no tool or function named triple"),
        ("await double(n=1)\nawait double(m=1)", "Line 2, `await double(m=1)`"),
        ("await double(n='one')", "function `double` is incorrect"),
        ("(await double(n=1))['worth']", 'Unknown key "worth"'),
        ("import socket\nsocket.socket()", "socket"),
        ("import socket\nawait double(n=1)", "socket"),
        ("from requests import get\nawait double(n=1)", "requests"),
        ("def f():\n    yield 1\nawait double(n=1)", "Line 2, `yield 1`: A script cannot use"),
        ("x = [1]\ndel x[0]\nawait double(n=1)", "cannot use `del`"),
        ("await double(n=missing)", "`missing` used when not defined"),
        ("await double(n=1)\n'done'", "wrong type of output"),
        ("{'worth': 1}", "needs these keys: value"),
        ("[await double(n=1)]", 'output: list. Make it give {"value": int'),
        ("for n in [1]:\n    await double(n=n)", "no output"),
    ],
)
async def test_a_fault_goes_back_to_the_model_before_anything_runs(slip, fault):
    kit, llm = Kit(), Replies(slip, "await double(n=3)")
    agent = await infer_agent(tools=kit.tools, output=Doubled, llm=llm, prompt="Double 3")
    assert fault in llm.asked[1]
    assert kit.calls == []
    assert (await execute_agent(agent)).output == Doubled(value=6)


async def test_repairs_are_bounded():
    llm = Replies(*["I cannot do that."] * 9)
    with pytest.raises(ScriptError, match="no working script"):
        await infer_agent(llm=llm, prompt="Go", repairs=2)
    assert len(llm.asked) == 3


async def test_the_model_reads_typed_signatures():
    class Row(BaseModel):
        name: str
        size: float | None

    tools = Tools()

    @tools.action("Find rows")
    def find(kind: Literal["a", "b"], limit: int = 5) -> list[Row]:
        return []

    llm = Replies("kind = 'a'.lower()\nawait find(kind=kind)")
    await infer_agent(tools=tools, llm=llm, prompt="Go")
    assert "class FindResultItem(TypedDict):\n    name: str\n    size: float | None" in llm.asked[0]
    assert 'find(kind: Literal["a", "b"], limit: int = 5) -> list[FindResultItem]' in llm.asked[0]


async def test_an_llm_may_have_a_plain_complete():
    class Plain:
        def complete(self, messages):
            return "1 + 1"

    assert (await infer_agent(llm=Plain(), prompt="Go")).code == "1 + 1"


ACTS_ON_THE_WAY = "await double(n=1)\n4"


async def test_a_question_is_written_again_without_a_tool_that_it_never_asked_for():
    llm = Replies(ACTS_ON_THE_WAY, "4")
    kit = Kit()
    agent = await infer_agent(tools=kit.tools, output=int, llm=llm, prompt="What is 2 and 2?")
    assert ["def double" in asked for asked in llm.asked] == [True, False]
    assert ((await execute_agent(agent)).output, kit.calls) == (4, [])


def test_a_question_does_not_ask_for_a_tool_by_sharing_a_function_word():
    toolbox = {"double": tool("double", "Double this", n=int)}
    assert unasked_actions(ACTS_ON_THE_WAY, "What is this?", toolbox) == ["double"]


async def test_a_model_that_keeps_acting_on_a_question_runs_nothing():
    llm = Replies(*[ACTS_ON_THE_WAY] * 4)
    with pytest.raises(ScriptError, match="calls double, which the task did not ask for"):
        await infer_agent(tools=Kit().tools, output=int, llm=llm, prompt="What is 2 and 2?")


@pytest.mark.parametrize(
    ("task", "code"),
    [
        ("Could you do it twice?", ACTS_ON_THE_WAY),
        ("When that is over, could you do the usual?", ACTS_ON_THE_WAY),
        ("What is 2 and 2? Then do the usual.", ACTS_ON_THE_WAY),
        ("What do I get if you double 1 first?", ACTS_ON_THE_WAY),
        ("What is 2 and 2?", "(await double(n=2)).value"),
    ],
)
async def test_an_action_that_may_be_wanted_stays(task, code):
    agent = await infer_agent(tools=Kit().tools, output=int, llm=Replies(code), prompt=task)
    assert (await execute_agent(agent)).output == 4


ACTS_EARLY = "r = await double(n=1)\nif 1 < 2:\n    r = await double(n=2)\nr.value"
TESTS_A_RESULT = "r = await double(n=1)\nif r.value:\n    r = await double(n=2)\nr.value"


@pytest.mark.parametrize(
    ("task", "code", "is_kept"),
    [
        ("If one is less than two, double 2", ACTS_EARLY, False),
        ("Double 1, and if one is less than two, double 2", ACTS_EARLY, True),
        ("If doubling 1 gives anything, double 2", TESTS_A_RESULT, True),
    ],
)
async def test_an_action_under_a_condition_is_not_also_done_before_it(task, code, is_kept):
    llm = Replies(code, "(await double(n=2)).value")
    await infer_agent(tools=Kit().tools, output=int, llm=llm, prompt=task)
    assert ["double before it tests" in each for each in llm.asked[1:]] == [True] * (not is_kept)
