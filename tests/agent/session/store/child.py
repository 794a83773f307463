"""Another process on the same store: `python -m tests.agent.session.store.child ROLE PATH`."""

import asyncio
import json
import sys
from itertools import count
from pathlib import Path

from meanwhile.core.events import UserSaid
from tests.support.stores import run_on
from tests.ui.stream import started


def tell(value):
    print(json.dumps(value), flush=True)


async def wait_for_line():
    await asyncio.to_thread(sys.stdin.readline)


async def work(run):
    await run.store.jobs.create("job", "run_script", {}, {"code": "1"})
    await run.record(UserSaid(text="Book it"), started("c", "book"))
    tell("working")
    await wait_for_line()


async def succeed(run):
    tell("ready")
    await wait_for_line()
    jobs, results = await run.store.jobs.claim(), await run.recorder.recover()
    tell([job.id for job in jobs] + [result.name for result in results])
    await wait_for_line()


async def append(run):
    (job,) = await run.store.jobs.claim()
    for number in count(len(job.journal)):
        await run.store.jobs.append(job.id, {"number": number, "padding": "x" * 5000})
        tell(number)


async def die_writing(run):
    def write(db):
        db.execute("PRAGMA cache_size = 1")  # so that pages reach the file before the commit
        for number in range(300):
            db.execute("INSERT INTO scripts VALUES (?, 'cut', 0, ?, '{}')", (number, "1" * 4000))
        tell("writing")
        sys.stdin.readline()

    await run.store.database.write(write)


async def main(role, path):
    async with run_on(Path(path)) as run:
        await globals()[role](run)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
