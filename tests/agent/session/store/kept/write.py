"""Writes the kept store of today's format: `python -m tests.agent.store.kept.write`.

Run it when the format changes. Once a format has been released, its file is never written again.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

from meanwhile.core import events, prompts
from meanwhile.session.store.schema import current_version
from tests.support.job_rig import JobRig
from tests.support.stores import job_started, record, run_on
from tests.support.tool_bench import eventually
from tests.ui.stream import replied, started, updated

AT = 1_790_000_000.0
SCRIPT = """\
first = await add(a=1, b=2)
await wait(seconds=0)
await add(a=int(time.time()) % 1000, b=random.randint(0, 1000))
await book()
first + ' ' + await add(a=3, b=4)"""


async def a_crash(path):
    """One result was heard, one was not, and one call was running."""
    await record(
        path,
        events.Problem(source="audio", message="No microphone.", at=AT),
        events.ProblemSolved(source="audio", at=AT),
        events.UserSaid(text="What is the weather in Zürich?", at=AT + 1),
        started("c1", "weather", at=AT + 2, city="Zürich"),
        updated("c1", "done", "12 °C and rain", at=AT + 3),
        replied("c1", "s1", "result", "scheduled", at=AT + 3),
        events.AssistantSaid(text="Twelve degrees, and rain.", speech_id="s1", at=AT + 5),
        replied("c1", "s1", "result", "completed", "Twelve degrees.", at=AT + 5, heard=True),
        events.TokensUsed(input_tokens=120, output_tokens=8, at=AT + 5),
        events.UserSaid(text="Book a table and back up my photos", at=AT + 9),
        started("c2", "book", at=AT + 10, people=2),
        started("c3", "back_up", at=AT + 10, folder="photos"),
        updated("c3", "running", "Copying", at=AT + 11, progress=0.4),
        events.CustomEvent(name="Copied", data={"files": 17}, at=AT + 11),
        updated("c2", "done", "Booked for eight.", at=AT + 12),
    )


async def a_quit(path):
    """It leaves an open job, a dismissed result and a saved script."""
    async with run_on(path) as run:
        await run.recorder.recover()
        await run.store.jobs.create("plain", "count", {"to": 2}, {"counted": 1})
        await run.store.scripts.save("Morning", "await weather(city='Oslo')", {"task": "Weather"})
        await run.record(
            events.UserSaid(text="Count to two, and tell the time", at=AT + 900),
            job_started("c4", "plain", "count", at=AT + 901, to=2),
            events.ScriptWritten(call_id="c4", job_id="plain", code="1 + 1", at=AT + 901),
            updated("c4", "waiting", at=AT + 902, reason="paused"),
            started("c5", "clock", at=AT + 903),
            updated("c5", "done", "Noon", at=AT + 903),
            replied("c5", "s2", "result", "scheduled", at=AT + 903),
            replied("c5", "s2", "result", "interrupted", at=AT + 904, reason="dismissed"),
            updated("c4", "cancelled", prompts.SHUT_DOWN, at=AT + 905),
        )


async def a_paused_job(path):
    """A real session's, with every kind of journal entry. Its fourth step was cut off."""
    rig = JobRig.local(path)
    async with rig.running():
        rig.starts(SCRIPT)
        await eventually(lambda: rig.runs["book"])
        rig.session.steer(rig.job, "pause")
        await rig.waiting("paused")


async def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "store"
        for chapter in (a_paused_job, a_crash, a_quit):
            await chapter(path)
        shutil.copyfile(path, Path(__file__).with_name(f"format-{current_version()}.sqlite3"))


if __name__ == "__main__":
    asyncio.run(main())
