import asyncio
import threading
from typing import Annotated

import pytest

from meanwhile import Choices, Tools
from meanwhile.core.conductor.facts import ToolsChanged
from meanwhile.testing import Bench
from meanwhile.tools import choices
from meanwhile.tools.local_source import LocalSource
from meanwhile.tools.phrases.book import PhraseBook
from tests.support.plugin_folder import Folder
from tests.support.tool_bench import eventually, tool_bench

PLUGIN = """
from typing import Annotated
from meanwhile import Choices, Tools
tools, names = Tools(), ["main"]

@tools.action("Make a branch", is_long_running=True, holding_instruction=["A.", "B."])
def make(name: str, like: Annotated[str, Choices(lambda: names)] = ""):
    names.append(name)
"""


def git(function):
    tools = Tools()

    @tools.action("Switch", phrases=["switch to {branch}"])
    async def switch(
        branch: Annotated[str, "Its name", Choices(function)],
        keep: list[Annotated[str, Choices(function)]] | None = None,
    ):
        return " ".join([branch, *(keep or ())])

    return tools


def offered(bench, name="branch"):
    return bench.runner.specs[0].parameters["properties"][name].get("enum")


async def reread(bench):
    bench.runner.refresh_choices()
    await asyncio.gather(*bench.runner.choices._readings.values())


async def test_values_feed_the_schema_and_phrases_and_change_them_only_when_they_differ():
    names = ["main", "fix/log-in"]
    async with tool_bench(LocalSource(git(lambda: names))) as bench:
        assert await eventually(lambda: offered(bench)) == names
        book = PhraseBook(bench.runner.specs)
        assert book.match("Switch to fix log in").arguments == {"branch": "fix/log-in"}
        assert book.match("Switch to dark mode") is None
        names.reverse()
        await reread(bench)
        assert sum(isinstance(fact, ToolsChanged) for fact in bench.facts) == 2
        names.append("dev")
        assert await bench.text("switch", branch="Dev", keep=["MAIN"]) == "dev main"
        await eventually(lambda: "dev" in offered(bench))
        assert "enum" not in str(bench.runner.script_specs)


async def test_a_value_that_is_none_of_them_is_refused_with_the_list():
    async def names():
        return ["main", "dev"]

    result = await Bench(git(names)).call("switch", branch="trunk")
    assert (result.status, "one of: main, dev" in result.text) == ("error", True)


@pytest.mark.parametrize("fault", ["hangs", "raises", "returns no list"])
async def test_a_slow_or_failing_function_holds_up_nothing(fault, monkeypatch):
    def names():
        if fault == "hangs":
            over.wait()
        return 1 / 0 if fault == "raises" else "main"

    over = threading.Event()
    monkeypatch.setattr(choices, "CHECK_PATIENCE", 0.05)
    try:
        async with tool_bench(LocalSource(git(names))) as bench:
            assert (await bench.text("switch", branch="any"), offered(bench)) == ("any", None)
    finally:
        over.set()


async def test_a_plugins_values_are_read_in_its_process_also_from_the_cache(tmp_path):
    folder = Folder(tmp_path)
    folder.save("git.py", PLUGIN)
    for _ in ("read", "cached"):
        async with folder.open() as bench:
            assert await eventually(lambda: offered(bench, "like")) == ["main"]
            assert bench.runner.specs[0].holding_phrases == ("A.", "B.")
            await bench.call("make", name="dev", like="")
            await eventually(lambda: offered(bench, "like") == ["main", "dev"])


def test_choices_are_a_function_and_belong_to_text():
    def count(n: Annotated[int, Choices(list)]): ...

    with pytest.raises(TypeError, match="must be a str"):
        Tools().action("Count")(count)
    with pytest.raises(TypeError, match="takes a function"):
        Choices(["a"])
