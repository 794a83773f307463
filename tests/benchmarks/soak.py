"""A long run of the real window on a scripted server: python -m tests.benchmarks.soak [TURNS]

Each typed turn makes five calls to a plugin. Every tenth has a slow call, which is cancelled, and
a reply that is stopped. Last comes a tool that sends 10,000 updates a second.
"""

import asyncio
import gc
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.end_to_end.driver import ROOT, virtual_screen
from tests.fakes.openai_server import OpenAIServer
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.virtual_audio import virtual_sound_card

WARM_UP = 10
TICK = 0.01
STALL = 0.1
PLUGIN = """
import asyncio, time
from meanwhile import RunContext, Tools

tools = Tools()

@tools.action("Step")
def step(number: int, ctx: RunContext) -> str:
    ctx.update("Halfway", progress=0.5)
    if number % 50 == 1:
        raise ValueError("A failure now and then")
    return f"Step {number} is done."

@tools.action("Wait", is_long_running=True, holding_instruction="Wait.")
async def linger(number: int) -> None:
    await asyncio.Event().wait()

@tools.action("Flood", is_long_running=True, holding_instruction="Wait.")
def flood(ctx: RunContext) -> str:
    began = time.monotonic()
    for number in range(50_000):
        ctx.update(f"Update {number}", progress=number / 50_000)
        time.sleep(max(0, began + number / 10_000 - time.monotonic()))
    return f"{50_000 / (time.monotonic() - began):.0f}"
"""


class EndlessModel(ScriptedModel):
    def __init__(self):
        super().__init__()
        self.server = None

    def answer(self, conversation, tool_names):
        del self.server.session.items[:-60]  # the stand-in slows down as its own lists grow
        self.server.session.received.clear()
        words = next(text for role, text in reversed(conversation) if role == "user")
        if words == "Flood":
            return Reply(calls=(("flood", "{}"),))
        turn = int(words.split()[1])
        names = ["step"] * 4 + ["linger" if turn % 10 == 0 else "step"]
        numbered = enumerate(names, 5 * turn)
        return Reply(calls=tuple((name, json.dumps({"number": n})) for n, name in numbered))

    def report(self, results):
        return Reply("Ok")


class Driver:
    """Runs inside the app, on the window's own event loop."""

    def __init__(self, session):
        self.session, self.calls, self.last_result = session, 0, ""
        self.lingering = asyncio.Queue()

    async def run(self, turns):
        from meanwhile import ToolCallStarted, ToolCallUpdated

        self.session.bus.subscribe(ToolCallStarted, self.note_start)
        self.session.bus.subscribe(ToolCallUpdated, self.note_update)
        await self.session.ready()
        for turn in range(WARM_UP):
            await self.turn(turn)
        before, self.calls = await self.census(), 0
        stall = await self.watched(*(self.turn(WARM_UP + turn) for turn in range(turns)))
        calls, after = self.calls, await self.census()
        flood_stall = await self.watched(self.say("Flood"))
        print(f"{turns:,} turns, {calls:,} calls. Longest stall of the window: {stall:.0f} ms")
        for name in before:
            print(f"{name}: {before[name]} before, {after[name]} after")
        print(f"{self.last_result} updates a second. Longest stall: {flood_stall:.0f} ms")

    async def note_start(self, started):
        self.calls += 1
        if started.name == "linger":
            self.lingering.put_nowait(started.call_id)

    async def note_update(self, update):
        self.last_result = update.message

    async def say(self, text):
        self.session.say(text)
        await self.session.idle()

    async def turn(self, number):
        self.session.say(f"Turn {number}")
        if number % 10 == 0:
            self.session.cancel(await self.lingering.get())
            await asyncio.sleep(0.4)
            self.session.stop()
        await self.session.idle()

    async def watched(self, *steps):
        """The longest that the event loop was late while they ran, in milliseconds."""
        longest, loop = 0.0, asyncio.get_running_loop()

        def tick(began=None, spent=0.0):
            nonlocal longest, timer
            now, used = time.perf_counter(), time.thread_time()
            late = now - began - TICK if began else 0.0
            longest, timer = max(longest, late), loop.call_later(TICK, tick, now, used)
            if late > STALL:
                print(f"Stalled for {late:.3f} s, working for {used - spent:.3f} s", flush=True)

        timer = loop.call_soon(tick)
        for step in steps:
            await step
        timer.cancel()
        return 1000 * longest

    async def census(self):
        """The least of several looks, since pollers come and go."""
        gc.collect()
        app, looks = psutil.Process(), []
        for _ in range(10):
            await asyncio.sleep(0.13)
            family = [app, *app.children(recursive=True)]
            looks.append(
                {
                    "Memory in MB": round(sum(each.memory_info().rss for each in family) / 1e6),
                    "Tasks": len(asyncio.all_tasks()),
                    "Threads": sum(each.num_threads() for each in family),
                    "Processes": len(family),
                    "Open files": app.num_fds(),
                }
            )
        return {name: min(look[name] for look in looks) for name in looks[0]}


def be_the_app(turns, url):
    from meanwhile.session.session import Session
    from meanwhile_app.main import run

    enter, driving = Session.__aenter__, []

    async def enter_and_drive(session):
        driving.append(asyncio.create_task(Driver(session).run(turns)))
        driving[0].add_done_callback(finish)
        return await enter(session)

    def finish(task):
        if task.exception():
            task.print_stack()
        psutil.Process().terminate()

    Session.__aenter__ = enter_and_drive
    run(["--engine", "openai", "--url", url])
    sys.stdout.flush()
    os._exit(1 if driving[0].exception() else 0)


async def soak(turns):
    model = EndlessModel()
    with tempfile.TemporaryDirectory() as home, virtual_screen() as screen:
        (plugins := Path(home, "plugins")).mkdir()
        (plugins / "soak.py").write_text(PLUGIN)
        own = {"MEANWHILE_HOME": home, "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
        with virtual_sound_card() as card:
            async with OpenAIServer(model) as model.server:
                app = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-m", __spec__.name, str(turns), model.server.url),
                    cwd=ROOT,
                    env=os.environ | card.env | screen | own,
                )
                return await app.wait()


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1_000
    if sys.argv[2:]:
        be_the_app(count, sys.argv[2])
    sys.exit(asyncio.run(soak(count)))
