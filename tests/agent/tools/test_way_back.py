import asyncio
import json
from dataclasses import asdict
from datetime import date

import pytest

from meanwhile import RunContext, Tools
from meanwhile.core.tool_spec import WayBack
from meanwhile.testing import Bench
from meanwhile.tools.source import Outcome

tools = Tools()


@tools.action("Put a day back", name="day_restore", hidden=True)
def restore(day: date) -> str:
    return f"{day:%B} is back."


@tools.action("Drop a day", destructive=True, undoable=True)
def drop(ctx: RunContext, day: date, fail: bool = False) -> None:
    ctx.undo_with(restore, {"day": day})
    if fail:
        raise OSError("The disk is full.")


def test_a_way_back_names_its_tool_and_can_be_run():
    async def check():
        bench = Bench(tools)
        result = await bench.call(drop, day="2030-05-01")
        assert result.way_back == WayBack("day_restore", {"day": "2030-05-01"})
        assert (await bench.undo(result)).text == "May is back."
        assert (await bench.call(drop, day="2030-05-01", fail=True)).way_back is None

    asyncio.run(check())


def test_a_way_back_survives_the_trip_from_a_worker():
    outcome = Outcome("done", way_back=WayBack("day_restore", {"day": "2030-05-01"}))
    assert Outcome.from_json(json.loads(json.dumps(asdict(outcome)))) == outcome


def test_a_way_back_must_be_a_tool():
    with pytest.raises(TypeError, match="takes a tool"):
        RunContext().undo_with(print)


def test_a_read_only_tool_cannot_be_destructive():
    with pytest.raises(ValueError, match="changes nothing"):
        Tools().action("Look", read_only=True, destructive=True)
