import time

import pytest

from meanwhile import MeanwhileError, ToolResult
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.scripts.parameters import Parameters
from meanwhile.tools.injected.workspace import Workspace
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.job_rig import JobRig

GREETING = "who: str\ntimes: int = 1\nawait greet(who=who * times)"


@pytest.fixture
async def rig(tmp_path):
    model = ScriptedModel()
    workspace = Workspace(tmp_path / "data", tmp_path, lambda: time.time() + made.later)
    made = JobRig(LocalEngine(FakeParts(model)), model, tmp_path / "store", workspace=workspace)
    made.later = 0

    @made.tools.action("Greet")
    def greet(who: str) -> str:
        return f"I greeted {who}."

    @made.tools.action("Tell the weather", read_only=True)
    def weather():
        return ToolResult("It is raining.", data={"rain": True})

    async with made.running():
        yield made


async def result_of(rig, code, **values):
    await rig.session.routines.save("Test", code)
    rig.session.call("saved_script_run", {"name": "test", "arguments": values})
    return await rig.job_end()


async def test_a_value_is_text_in_the_script_whatever_it_holds(rig):
    who = 'é"); await explode() #'
    assert await result_of(rig, GREETING, who=who, times="2") == ("done", f"I greeted {who * 2}.")


@pytest.mark.parametrize(
    ("values", "fault"),
    [
        ({}, "who is required"),
        ({"who": "A", "times": "x"}, "times cannot be"),
        ({"who": "A", "y": 1}, "no argument y"),
    ],
)
async def test_a_wrong_value_runs_nothing(rig, values, fault):
    status, message = await result_of(rig, GREETING, **values)
    assert (status, fault in message) == ("error", True)
    assert "started greet" not in rig.trace


def test_a_name_that_is_set_again_is_no_parameter():
    assert Parameters("total: int = 0\ntotal += 1\ntotal").schema["properties"] == {}


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ('await weather()\nawait greet(who="Al")', "It is raining. I greeted Al."),
        ('x = await greet(who="Al")\nawait weather()', "I greeted Al. It is raining."),
        ('if (await weather())["rain"]:\n    await greet(who="Al")', "I greeted Al."),
        ('await greet(who="Al")\nsum = await add(a=1, b=2)\nsum', "I greeted Al. The sum is 3."),
        ('said = await greet(who="Al")\nf"Well. {said}"', "Well. I greeted Al."),
    ],
)
async def test_the_result_tells_of_each_step_that_matters_once(rig, code, told):
    assert await result_of(rig, code) == ("done", told)


async def test_a_failure_tells_what_was_done_before_it(rig):
    status, _ = await result_of(rig, 'await greet(who="Al")\nawait explode()')
    assert status == "error"
    assert "I greeted Al." in rig.said[-1]
    assert "The disk is on fire" in rig.said[-1]


async def test_a_check_runs_nothing_and_names_the_line(rig):
    assert await rig.session.routines.check(GREETING) == []
    [fault] = await rig.session.routines.check("who: str\nawait gret(who=who)")
    assert fault.startswith("Line 2")
    assert rig.trace == []


async def test_a_scheduled_routine_runs_by_itself_follows_a_new_name_and_is_listed(rig):
    routines = rig.session.routines
    await routines.save("Hello", GREETING)
    await routines.schedule("hello", "every day at 8 am", {"who": "Al"})
    await routines.save("Morning", GREETING, replaces="Hello")
    rig.later = 86_400
    await rig.until(lambda: "I greeted Al." in rig.said)
    [routine] = await routines.all()
    assert (routine.name, routine.timing) == ("Morning", "every day at 8 AM")
    rig.types("What routines do I have?")
    await rig.until(lambda: "You have 1 routine: Morning." in rig.said)
    await routines.delete("Morning")
    await routines.save("Morning", GREETING)
    assert (await routines.all())[0].timing == ""


async def test_a_taken_name_and_an_unclear_time_are_refused(rig):
    await rig.session.routines.save("One", "1")
    with pytest.raises(MeanwhileError, match="Choose another name"):
        await rig.session.routines.save("one", "2")
    with pytest.raises(MeanwhileError, match="time of day"):
        await rig.session.routines.schedule("One", "tomorrow", {})
    assert [(each.code, each.timing) for each in await rig.session.routines.all()] == [("1", "")]
