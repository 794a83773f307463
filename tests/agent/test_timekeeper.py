import asyncio
from datetime import timedelta

import pytest

from meanwhile import Notifier, Problem, Scheduler
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.facilities.workspace import Workspace
from tests.conformance.rig import Rig
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.trace import of_type


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "data.sqlite3", tmp_path)


def new_run(workspace, hangs=False):
    parts = FakeParts(ScriptedModel())
    rig = Rig(LocalEngine(parts), parts.script, workspace)

    @rig.tools.action("Ring", hidden=True)
    async def ring(notifier: Notifier):
        if hangs:
            await asyncio.Event().wait()
        notifier.notify("Tea", ring=True)
        return "The tea is ready."

    return rig


async def test_a_call_missed_while_closed_rings_once_though_muted(workspace):
    Scheduler(workspace, "").call_at(timedelta(hours=-1), "ring")
    rig = new_run(workspace)
    async with rig.session:
        await rig.session.ready()
        rig.session.set_muted(True)
        await rig.sees("alert ring completed")
    assert rig.said == ["The tea is ready."]
    assert rig.audio.chimes == ["alert"]
    assert Scheduler(workspace, "").pending() == []


async def test_a_call_cut_off_by_quitting_is_due_again(workspace):
    Scheduler(workspace, "").call_at(timedelta(0), "ring", key="tea")
    rig = new_run(workspace, hangs=True)
    async with rig.session:
        await rig.sees("started ring")
    assert [call.key for call in Scheduler(workspace, "").pending()] == ["tea"]


async def test_a_damaged_schedule_is_a_problem_and_the_session_goes_on(workspace):
    workspace.database.write_bytes(b"not a database" * 99)
    rig = new_run(workspace)
    async with rig.session:
        await rig.until(lambda: of_type(rig.events, Problem))
        await rig.session.ready()
        rig.session.call("add", {"a": 1, "b": 2})
        await rig.sees("result add completed")
    assert "data.sqlite3" in of_type(rig.events, Problem)[0].message
