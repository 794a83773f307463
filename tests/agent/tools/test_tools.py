import asyncio
import json
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel

from meanwhile import EventBus, RunContext, Tools
from meanwhile.tools.local_source import LocalSource
from tests.support.tool_bench import eventually, tool_bench


@pytest.fixture
async def bench():
    tools = Tools()
    async with tool_bench(LocalSource(tools), context="mine") as bench:

        async def add(function, **options):
            tools.action("A tool", name="tool", **options)(function)
            return (await eventually(lambda: bench.runner.specs))[0].parameters

        bench.add = add
        yield bench


@dataclass
class Place:
    title: str


class Colour(Enum):
    RED = "red"


class Tree(BaseModel):
    place: Place
    children: list["Tree"] = []


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"description": " "}, "description"),
        ({"description": print}, "with a description"),
        ({"holding_instruction": "Wait"}, "is_long_running"),
        ({"name": "two words"}, "name"),
        ({"name": "taken"}, "already"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_a_wrong_registration_says_why(options, complaint):
    tools = Tools()
    tools.action("A tool", name="taken")(lambda: None)
    with pytest.raises((TypeError, ValueError), match=complaint):
        tools.action(**{"description": "A tool", "name": "tool"} | options)(lambda: None)


async def test_annotations_as_strings_give_the_same_schema(bench):
    def plain(n: int | None, level: Literal["low", "high"], place: Place): ...

    def quoted(n: "int | None", level: "Literal['low', 'high']", place: "Place"):
        return place.title

    tools = Tools()
    tools.action("A tool")(plain)
    assert await bench.add(quoted) == next(iter(tools)).spec.parameters
    assert await bench.text("tool", n=1, level="low", place={"title": "Rome"}) == "Rome"


@pytest.mark.parametrize("more", [{}, {"folder": None}, {"limit": None}])
async def test_defaults(bench, more):
    def find(query: str, folder: str | None = None, limit: int = 5):
        return [folder, limit]

    await bench.add(find)
    assert await bench.text("tool", query="a", **more) == "[null,5]"


async def test_enums_and_nested_models(bench):
    def paint(colours: list[Colour], tree: Tree):
        return colours[0].name + tree.place.title

    schema = await bench.add(paint)
    assert schema["properties"]["colours"]["items"]["enum"] == ["red"]
    assert "$ref" not in json.dumps(schema)
    tree = {"place": {"title": "!"}}
    assert await bench.text("tool", colours=["red"], tree=tree) == "RED!"
    assert (await bench.call("tool", colours=["blue"], tree=tree)).misuse


async def test_only_real_arguments_are_offered_and_the_rest_injected(bench):
    class Notebook:
        def note(
            self,
            text: Annotated[str, "Words"],
            context: "Absent",  # noqa: F821
            bus: EventBus | None,
            *extra,
            **options,
        ):
            return [text, context, bus is bench.services.bus]

    schema = await bench.add(Notebook().note)
    assert schema["properties"] == {"text": {"type": "string", "description": "Words"}}
    assert await bench.text("tool", text="hi") == '["hi","mine",true]'


async def test_odd_values_become_json(bench):
    await bench.add(lambda: [date(2026, 1, 2), Decimal(1), {1}, Path("a"), float("nan"), b"\xff"])
    assert json.loads(await bench.text("tool"))[:5] == ["2026-01-02", "1", [1], "a", None]


@pytest.mark.parametrize("size", [50_000, 5_000_000])
async def test_a_long_result_is_cut_and_says_so(bench, size):
    await bench.add(lambda: "x" * size)
    text = await bench.text("tool")
    assert len(text) == 4000
    assert f"{size:,} characters" in text


@pytest.mark.parametrize("kind", [ValueError, SystemExit, asyncio.CancelledError])
async def test_an_exception_is_an_error(bench, kind):
    async def fail():
        raise kind("no")

    await bench.add(fail)
    ended = await bench.call("tool")
    assert (ended.status, ended.message) == ("error", f"{kind.__name__}: no")


async def test_a_timeout_is_an_error(bench):
    await bench.add(asyncio.Event().wait, timeout=0.01)
    ended = await bench.call("tool")
    assert ended.status == "error"
    assert "timed out" in ended.message


async def test_misuse_is_explained_and_runs_nothing(bench):
    ran = []
    await bench.add(lambda count=1: ran.append(count))
    ended = await bench.call("tool", count="many", room=1)
    assert ended.misuse
    assert 'count cannot be "many"' in ended.message
    assert "room; the valid ones are: count" in ended.message
    assert "no tool named tol. The closest are: tool" in await bench.text("tol")
    assert not ran


@pytest.mark.parametrize(("looks", "status"), [(True, "cancelled"), (False, "done")])
async def test_a_plain_tool_is_cancelled_only_if_it_noticed(bench, looks, status):
    go, contexts = threading.Event(), []

    def work(ctx: RunContext):
        contexts.append(ctx)
        ctx.update("begun")
        go.wait()
        if looks:
            ctx.raise_if_cancelled()

    await bench.add(work)
    call_id = await bench.underway("tool")
    bench.runner.cancel(call_id)
    await eventually(lambda: contexts[0]._cancellation.asked)
    go.set()
    assert (await bench.end(call_id)).status == status


async def test_a_flood_of_progress_is_thinned_but_keeps_its_start_and_end(bench):
    def flood(ctx: RunContext):
        for step in range(20_000):
            ctx.update(str(step), progress=step)

    await bench.add(flood)
    updates = bench.progress((await bench.call("tool")).call_id)
    assert [each.message for each in updates[:500]] == [str(step) for step in range(500)]
    assert (updates[-1].message, updates[-1].progress) == ("19999", 1)
    assert len(updates) < 10_000
