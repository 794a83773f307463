import pytest
from pydantic import BaseModel

from meanwhile import RealtimeAgent, RunContext, Tools, define_tool
from meanwhile.tools.local_source import LocalSource
from meanwhile.tools.plugins.folder import PluginFolder
from tests.support.tool_bench import tool_bench

PLUGIN = """
from pydantic import BaseModel
from meanwhile import define_tool

class Size(BaseModel):
    n: int

fill = define_tool(name="fill", description="Fill", input=Size, output=list[str],
                   handler=lambda size: ["x" * size.n], confirm=True, reads_outside=True)
"""


class Size(BaseModel):
    n: int = 1


def sized(handler, **options):
    return define_tool(name="t", description="A tool", handler=handler, **{"input": Size} | options)


async def test_the_handler_gets_the_model_and_what_is_injected():
    async def handler(size: Size, ctx: RunContext, context):
        await ctx.update("Half")
        return {"n": size.n * context}

    async with tool_bench(LocalSource(Tools([sized(handler, output=Size)])), context=2) as bench:
        assert await bench.text("t", n="3") == '{"n":6}'
        for wrong in ({"n": "x"}, {"m": 3}):
            assert (await bench.call("t", **wrong)).misuse


async def test_a_result_of_the_wrong_type_fails_the_call():
    async with tool_bench(
        LocalSource(Tools([sized(lambda: "x", input=None, output=int)]))
    ) as bench:
        assert "does not fit its output type" in await bench.text("t")


@pytest.mark.parametrize(
    ("handler", "options", "error"),
    [
        (lambda size: 1, {"input": int}, "pydantic model"),
        (lambda: 1, {}, "first parameter"),
        (lambda a, b: 1, {}, "parameter b"),
        (lambda size: 1, {"confrim": True}, "no option confrim"),
        ("text", {}, "takes a function"),
        (lambda size: 1, {"output": RunContext}, "no schema"),
    ],
)
def test_a_bad_definition_says_what_is_wrong(handler, options, error):
    with pytest.raises(TypeError, match=error):
        sized(handler, **options)


def test_two_tools_in_a_list_cannot_share_a_name():
    with pytest.raises(ValueError, match="already a tool named t"):
        RealtimeAgent(tools=[sized(lambda size: 1), sized(lambda size: 2)])


async def test_options_and_values_survive_the_worker_and_the_cache(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "filler.py").write_text(PLUGIN)
    for _ in ("from the worker", "from the cache"):
        source = PluginFolder([tmp_path / "plugins"], tmp_path / "cache", watch=False)
        async with tool_bench(source) as bench:
            (spec,) = bench.runner.specs
            assert (spec.confirm, spec.reads_outside, spec.sends_out) == (True, True, False)
            assert spec.returns == {"type": "array", "items": {"type": "string"}}
            assert (await bench.call("fill", n=1)).value is None
            bench.runner.call("long", "fill", {"n": 9_000}, "job", "parent")
            bench.runner.call("huge", "fill", {"n": 2_000_000}, "job", "parent")
            assert (await bench.end("long")).value == ["x" * 9_000]
            assert "A script takes 1,000,000" in (await bench.end("huge")).message
