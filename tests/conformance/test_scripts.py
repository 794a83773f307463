"""On every engine, the conversation's own model writes a script, and its steps are calls."""

import json

import pytest

from meanwhile import ToolCallStarted
from meanwhile.core.events import ScriptWritten
from tests.conformance.backends import BACKENDS
from tests.conformance.rig import call, calling
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.job_rig import JobRig
from tests.support.promises import check_ends_once
from tests.support.trace import of_type

CODE = "await book()\n(await look_up())['city']"


@pytest.mark.parametrize("backend", BACKENDS)
async def test_the_model_writes_repairs_and_starts_a_script(backend, tmp_path, monkeypatch):
    model, author = ScriptedModel(), ScriptedModel()
    author.answers += [calling(call("submit_script", code=code)) for code in ("bok()", CODE)]

    async def write(_, messages):
        reply = author.answer([(m["role"], m["content"]) for m in messages], ())
        return json.loads(reply.calls[0][1])["code"]

    monkeypatch.setattr(FakeParts, "write", write, raising=False)
    connect = BACKENDS[backend]
    async with connect(model) as engine, connect(author) as one, connect(author) as other:
        spare = [one, other].pop
        rig = JobRig(
            engine, model, tmp_path / "store", script_writer=lambda: None, spare_engine=spare
        )
        async with rig.running():
            rig.starts("Book a table, and tell me where Ada lives")
            await rig.sees("holding script_run completed")
            rig.release("book")
            told = "Your table is booked for eight, by the window. Oslo."
            assert await rig.job_end() == ("done", told)
    check_ends_once(rig.events)
    assert "Oslo" in rig.said[-1]
    assert [event.code for event in of_type(rig.events, ScriptWritten)] == [CODE]
    steps = [
        each.name for each in of_type(rig.events, ToolCallStarted) if each.parent_id == rig.job
    ]
    assert steps == ["book", "look_up"]
    first, second = map(str, author.seen)
    assert "async def book()" in first
    assert "where Ada lives" in first
    assert "no tool or function named bok" in second
