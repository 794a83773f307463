"""One life of an app that runs ten-step scripts until it is killed."""

import asyncio

from meanwhile import ToolCallStarted, ToolCallUpdated, ToolExecutionUpdated
from meanwhile.core import events
from tests.support.job_rig import JobRig

STEPS = 10
SCRIPT = """\
for n in range({steps}):
    try:
        await act(job={job}, n=n)
    except PermissionError:
        pass
'finished'
"""

for kind in vars(events).values():  # once for all lives, which are forked from here
    if isinstance(kind, type) and issubclass(kind, events._Record):
        kind.model_rebuild()


def live(folder, life, signs, last):
    asyncio.run(_live(folder, life, signs, last))


def lines(file):
    return file.read_text().splitlines() if file.exists() else []


def _append(file, line):
    with file.open("a") as opened:
        opened.write(f"{line}\n")


async def _live(folder, life, signs, last):
    rig, arguments = JobRig.local(folder / "store"), {}

    @rig.tools.action("Act")
    async def act(job: int, n: int):
        await asyncio.sleep(0.001)
        _append(folder / "effects", f"{job} {n}")
        await asyncio.sleep(0.001)

    async def watch(event):
        """As a user would: allow a step again only if its effect is not there."""
        match event.update:
            case ToolCallStarted(call_id=call_id, arguments=given):
                arguments[call_id] = given
                if "n" in given and "{job} {n}".format(**given) in lines(folder / "ends"):
                    _append(folder / "revived", given)
            case ToolCallUpdated(call_id=call_id, is_terminal=True) if "n" in arguments[call_id]:
                _append(folder / "ends", "{job} {n}".format(**arguments[call_id]))
            case ToolCallUpdated(call_id=call_id, reason="approval"):
                effect = "{job} {n}".format(**arguments[call_id])
                _append(folder / "questions", life)
                rig.session.approve(event.update.id, effect not in lines(folder / "effects"))
        signs.send(None)

    rig.session.bus.subscribe(ToolExecutionUpdated, watch)
    signs.send(None)
    async with rig.running():
        for job in range(life * 100, life * 100 + 100):
            await rig.settles()
            while not _all_ended(rig):  # a job that asks is idle for a moment
                await rig.until(lambda: _all_ended(rig))
                await rig.settles()
            if last:
                return
            rig.starts(SCRIPT.format(steps=STEPS, job=job))


def _all_ended(rig):
    states = [line.split()[0] for line in rig.trace if line.endswith("script_run")]
    return states.count("started") == sum(map(states.count, ("done", "error", "cancelled")))
