"""What a job may do unasked, and what becomes of a question that gets no answer."""

import json

import pytest

from meanwhile import ToolCallUpdated, ToolExecutionUpdated
from meanwhile.core.conductor import approvals, stock_replies
from tests.conformance.rig import call, calling
from tests.fakes.scripted_model import Reply
from tests.support.stores import sql
from tests.support.tool_bench import eventually


def tool(name, **options):
    def function():
        function.runs += 1
        return name

    function.__name__, function.options, function.runs = name, options, 0
    return function


async def read_a_page(rig):
    rig.types("Read it", calling(call("read")))
    await rig.settles()


async def asked(rig, times=1):
    question = await rig.waiting("approval", times)
    await rig.settles()
    return question


@pytest.mark.parametrize("allowed", [True, False])
async def test_the_journal_is_ahead_of_the_tool_and_of_the_steps_end(start, tmp_path, allowed):
    seen = []

    def look():
        last = sql(tmp_path / "store", "SELECT json FROM journal ORDER BY id")[-1][0]
        seen.append(json.loads(last)["kind"])

    async def watch(event):
        update = event.update
        if isinstance(update, ToolCallUpdated) and update.is_terminal and update.call_id != rig.job:
            look()

    look.options = {"confirm": True}
    async with start(look) as rig:
        rig.session.bus.subscribe(ToolExecutionUpdated, watch)
        rig.starts("await look()")
        rig.session.approve((await asked(rig)).id, allowed)
        await rig.job_end()
    assert seen == (["launched", "ended"] if allowed else ["ended"])


@pytest.mark.parametrize("idempotent", [True, False])
async def test_a_step_that_awaited_approval_asks_again_and_is_not_called_cut_off(start, idempotent):
    read, send = (
        tool("read", reads_outside=True),
        tool("send", sends_out=True, idempotent=idempotent),
    )
    async with start(read, send) as rig:
        rig.starts("await book()\nawait send()")
        await rig.sees("started book")
        rig.types("Read it", calling(call("read")))
        await rig.sees("result read completed")
        rig.release("book")
        await asked(rig)
    async with start(read, send) as rig:
        assert ((await asked(rig)).message, send.runs) == (stock_replies.NEEDS_APPROVAL, 0)
        rig.types("yes")
        assert await rig.job_end() == (
            "done",
            "Your table is booked for eight, by the window. send.",
        )


@pytest.mark.parametrize("read_first", [True, False])
@pytest.mark.parametrize("by", [("saved_script_run", "name"), ("script_run", "task")])
async def test_a_saved_script_keeps_its_mark_of_outside_text(start, read_first, by):
    read, send = tool("read", reads_outside=True), tool("send", sends_out=True)
    async with start(read, send) as rig:
        if read_first:
            await read_a_page(rig)
        rig.starts("try:\n    await send()\nexcept PermissionError:\n    pass")
        if read_first:
            rig.session.approve((await asked(rig)).id, False)
        await rig.job_end()
    async with start(read, send) as rig:
        rig.types("Save that as post", calling(("script_save", '{"name": "post"}')))
        await rig.sees("result script_save completed")
    async with start(read, send) as rig:
        rig.types("Run it", calling((by[0], json.dumps({by[1]: "post"}))))
        await rig.settles()
        assert (len(rig.waits("approval")), send.runs) == ((1, 0) if read_first else (0, 2))


async def test_a_paused_job_outlives_its_unanswered_question(start, monkeypatch):
    pay = tool("pay", confirm=True)
    async with start(pay) as rig:
        rig.starts("await pay()")
        await asked(rig)
        rig.session.steer(rig.job, "pause")
        await rig.waiting("paused")
        with monkeypatch.context() as patch:
            patch.setattr(approvals, "ANSWER_PATIENCE", 0)
            rig.types("What's running?")
            await rig.sees("cancelled pay")
        await rig.settles()
        rig.types("resume")
        await asked(rig, times=2)
        assert pay.runs == 0
        rig.types("yes")
        assert await rig.job_end() == ("done", "pay")


@pytest.mark.parametrize("words", [None, "What time is it?"])
async def test_a_cut_off_step_with_no_answer_pauses_its_job_and_a_no_raises(
    start, monkeypatch, words
):
    async with start() as rig:
        rig.starts("await book()")
        await eventually(lambda: rig.runs)
    with monkeypatch.context() as patch:
        if words is None:
            patch.setattr(approvals, "ANSWER_PATIENCE", 0)
        async with start() as rig:
            await asked(rig)
            if words:
                rig.types(words, Reply("Noon."))
            await rig.waiting("paused")
            assert not rig.runs
    async with start() as rig:
        await rig.waiting("paused")
        rig.types("resume")
        assert (await asked(rig)).message == stock_replies.MAY_HAVE_RUN
        rig.types("no")
        status, message = await rig.job_end()
    assert (status, "PermissionError" in message, rig.runs) == ("error", True, {})


async def test_a_running_jobs_unanswered_question_is_a_no(start):
    async with start(tool("pay", confirm=True)) as rig:
        rig.starts("await pay()")
        await asked(rig)
        rig.types("What time is it?", Reply("Noon."))
        assert (await rig.job_end())[0] == "error"
