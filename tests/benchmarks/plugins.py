"""What plugins cost in time and memory: `python -m tests.benchmarks.plugins`."""

import asyncio
import contextlib
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from meanwhile.system.watching import LOOK_EVERY
from meanwhile.tools.plugins import pool
from meanwhile.tools.plugins.folder import PluginFolder
from tests.support.tool_bench import eventually, tool_bench

ROOT = Path(__file__).parents[2]
PLUGINS, SAVES, IDLE_SECONDS = 50, 10, 10
PLUGIN = """
from typing import Annotated, Literal

from meanwhile import Tools

tools = Tools()


@tools.action("Order a drink")
def order_{name}(size: Literal["small", "large"] = "small", cups: Annotated[int, "How many"] = 1):
    return "{answer}"


@tools.action("Say where an order is")
async def track_{name}(number: int) -> str:
    return "On its way."
"""


def save(folder, name, answer="first"):
    (folder / f"p{name}.py").write_text(PLUGIN.format(name=name, answer=answer))


def total(measure):
    """Over this process and all that it has started."""
    amount = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            amount += measure(process)
    return amount


def cpu_seconds():
    return total(lambda process: sum(process.cpu_times()[:4]))


def megabytes():
    """A page that forked workers share counts once."""
    field = "pss" if sys.platform == "linux" else "uss"
    return total(lambda process: getattr(process.memory_full_info(), field)) / 1e6


@contextlib.asynccontextmanager
async def started(what, folders, cache):
    memory, cpu, began = megabytes(), cpu_seconds(), time.perf_counter()
    source = PluginFolder(folders, cache)
    async with tool_bench(source) as bench:
        await asyncio.gather(*(plugin.settled() for plugin in source.plugins))
        taken, cpu = time.perf_counter() - began, cpu_seconds() - cpu
        assert [plugin.error for plugin in source.plugins if plugin.status != "loaded"] == []
        await asyncio.sleep(2)  # for the spare to warm up, and the others to end
        print(
            f"{len(source.plugins)} {what}: {taken:.2f} s ({cpu:.2f} s of CPU), "
            f"{megabytes() - memory:.0f} MB"
        )
        yield bench


async def timed(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


def summary(seconds):
    return f"median {statistics.median(seconds):.3f} s, most {max(seconds):.3f} s"


async def until_usable(bench, folder, number):
    save(folder, f"new{number}", answer="new")
    await eventually(lambda: any(s.name == f"order_new{number}" for s in bench.runner.specs))
    assert await bench.text(f"order_new{number}") == "new"


async def main(root):
    folder, builtins = root / "plugins", ROOT / "plugins"
    folder.mkdir()
    for number in range(PLUGINS):
        save(folder, number)
    async with started("built-ins, first start", [root / "none", builtins], root / "other"):
        pass
    async with started("built-ins, later start", [root / "none", builtins], root / "other") as b:
        print(f"a built-in's first call: {await timed(b.call('clock_time')):.3f} s")
    async with started("plugins, first start", [folder], root / "cache"):
        pass
    memory = megabytes()
    async with started("plugins, later start", [folder], root / "cache") as bench:
        cpu = time.process_time()
        await asyncio.sleep(IDLE_SECONDS)
        print(f"watching them: {(time.process_time() - cpu) / IDLE_SECONDS:.2%} of a core")
        calls = [await timed(bench.call(f"order_{number}")) for number in range(PLUGINS)]
        print(f"a first call: {summary(calls)}")
        print(f"with all {PLUGINS} running: {megabytes() - memory:.0f} MB")
        saves = []
        for number in range(SAVES):
            await asyncio.sleep(0.5 + random.uniform(0, LOOK_EVERY))
            saves.append(await timed(until_usable(bench, folder, number)))
        print(f"from a save to a result: {summary(saves)}")


if __name__ == "__main__":
    pool.FORKS = "--no-fork" not in sys.argv  # as on macOS and Windows
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
