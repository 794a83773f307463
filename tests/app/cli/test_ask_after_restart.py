"""`ask` with a job that an earlier run left."""

import asyncio
import time

from meanwhile.scripts.journal import Began, Launched
from meanwhile.session.jobs import notes
from meanwhile.session.store.store import FILE_NAME, Store
from tests.app.cli.test_scripts import results


def leave_job(home, code, *entries):
    async def leave():
        async with Store(home / "data" / FILE_NAME) as store:
            first = notes.task_note("Go", read_outside=False), notes.script_note(code, 1)
            journal = (entry.model_dump() for entry in entries)
            await store.jobs.create("job", "script_run", {"task": "Go"}, *first, *journal)

    asyncio.run(leave())


def leave_waiting(home, seconds):
    wait = Began(step=1, name="wait", arguments={"seconds": seconds}, at=time.time(), is_wait=True)
    leave_job(home, f"await wait(seconds={seconds})\n'up'", wait)


def test_the_first_input_answers_the_question_about_a_cut_off_step(meanwhile, parts, home):
    step = Began(step=1, name="note_add", arguments={"text": "tea"}, at=0)
    leave_job(home, "await note_add(text='tea')\n'noted'", step, Launched(step=1))
    assert results(meanwhile("ask", "--json", "yes"))[-1] == "Noted: tea. noted."


def test_it_sits_through_a_short_wait(meanwhile, parts, home):
    leave_waiting(home, 3)
    assert results(meanwhile("ask", "--json", "What's running?")) == ["up"]


def test_it_leaves_a_long_wait(meanwhile, parts, home):
    leave_waiting(home, 600)
    outcome = meanwhile("ask", "--json", "What's running?")
    assert (results(outcome), "Waiting until" in outcome.out) == ([], True)


def test_a_short_wait_does_not_hold_up_a_cancel(meanwhile, parts, home):
    leave_waiting(home, 50)
    outcome = meanwhile("ask", "--json", "Cancel the script")
    assert (results(outcome), "I cancelled" in outcome.out) == ([], True)
