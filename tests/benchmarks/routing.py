"""Scores any engine or model on the calls that it makes, as `meanwhile route` would show them.

python -m tests.benchmarks.routing [PART ...] [--engine E] [--url U] [--model M] [--sample N]
"""

import argparse
import asyncio
import random
import statistics
import time
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from meanwhile import ModelUpdated
from meanwhile.audio.files import read_sound
from meanwhile.core.bus import EventBus
from meanwhile.core.prompts import DEFAULT_INSTRUCTIONS
from meanwhile.engines.factory import create_engine
from meanwhile.engines.options import ENGINE_NAMES
from meanwhile.engines.probe import EngineProbe
from meanwhile.session.dry_run import loaded
from meanwhile.system.folders import Folders
from meanwhile.tools.plugins.folder import PluginFolder
from meanwhile.tools.script_tools import job_tools
from meanwhile_app.config.paths import BUILTIN_PLUGINS
from tests.benchmarks import routing_cases as cases
from tests.benchmarks import routing_rows as rows


class Bench:
    def __init__(self, options, probe, engine, builtins):
        self.options, self.builtins = options, builtins
        self._router, self._engine = probe, engine

    def sample(self, items):
        items, size = list(items), self.options.sample
        return random.Random(0).sample(items, size) if size and size < len(items) else items

    async def route(self, request, tools):
        self._engine.set_tools(tuple(tools))
        return await self._router.route(
            read_sound(request) if isinstance(request, Path) else request
        )

    def note(self, right, route):
        if not right and self.options.misses:
            print(f"  missed: {route.heard!r} -> {route.calls or route.asks} by {route.by}")
        return right


def names(route):
    """Asking for a missing argument counts as choosing the tool."""
    return [call["name"] for call in route.calls or filter(None, [route.asks])]


def tell(title, results):
    if results:
        print(
            f"{title}: {sum(results)}/{len(results)} = {sum(results) / len(results):.1%}",
            flush=True,
        )


async def score_rows(bench, title, chosen):
    results = []
    for row in bench.sample(chosen):
        route = await bench.route(row.request, bench.builtins)
        right = row.is_right(names(route) if row.covered else [c["name"] for c in route.calls])
        results.append((row, route, bench.note(right, route)))
    for covered, kind in ((True, "right tool"), (False, "no wrong call")):
        part = [(route, right) for row, route, right in results if row.covered == covered]
        tell(f"{title}, {kind}", [right for _, right in part])
        tell("  by phrase", [right for route, right in part if route.by == "phrase"])
        tell("  by model", [right for route, right in part if route.by != "phrase"])
    needless = [
        r for row, r, _ in results if not row.covered and not row.is_right(names(r)) and r.asks
    ]
    print(f"  needless questions: {len(needless)}")


async def held_out(bench):
    await score_rows(
        bench, "Held out", [r for r in rows.request_rows(bench.options.data) if r.held_out]
    )


async def tuned(bench):
    chosen = [row for row in rows.request_rows(bench.options.data) if not row.held_out]
    await score_rows(bench, "Tuned on", chosen)


async def everyday(bench):
    await score_rows(bench, "Everyday", rows.everyday_rows())


async def commands(bench):
    await score_rows(bench, "Spoken commands", rows.command_rows(bench.options.data))


async def coffee(bench):
    folder = bench.options.data / "speech"
    orders = [
        line for line in rows.read_lines(folder / "cases.jsonl") if line["category"] == "coffee"
    ]
    heard = {}
    for title, tool in cases.COFFEE.items():
        results = []
        for order in bench.sample(orders):
            request = heard.get(order["file"], folder / order["file"])
            route = await bench.route(request, [*bench.builtins, tool])
            heard[order["file"]] = route.heard
            results.append(bench.note(cases.is_right_coffee(route.calls, order["slots"]), route))
        tell(f"Coffee, {title}", results)


async def leaderboard(bench):
    for path in sorted((bench.options.data / "tool-calls").glob("*.jsonl")):
        tools_right, all_right = [], []
        for line in bench.sample(rows.read_lines(path)):
            route = await bench.route(
                line["question"], map(rows.leaderboard_tool, line["functions"])
            )
            wanted = rows.leaderboard_answers(line)
            chosen = names(route) if wanted else [call["name"] for call in route.calls]
            is_right = sorted(chosen) == sorted(name for name, _ in wanted)
            tools_right.append(bench.note(is_right, route))
            all_right.append(rows.are_accepted(route.calls, wanted))
        tell(f"Leaderboard, {path.stem}, tools", tools_right)
        tell("  and arguments", all_right)


async def many_tools(bench):
    """Tools with no phrases, so that every request goes the slow way."""
    lines = rows.read_lines(bench.options.data / "tool-calls" / "multiple.jsonl")
    others = {f["name"]: rows.leaderboard_tool(f) for line in lines for f in line["functions"]}
    crowd = [tool for name, tool in others.items() if not cases.RIVAL.search(name)]
    random.Random(0).shuffle(crowd)
    results = {20: [], 200: []}
    for words, name, wanted in bench.sample(cases.REQUESTS):
        for size, found in results.items():  # in turn, so that both meet the same load
            tools = [*cases.TOOLS, *crowd][:size]
            await bench.route(
                "Hello.", tools
            )  # new tools are taken in, and the last turn is forgotten
            began = time.perf_counter()
            route = await bench.route(words, tools)
            right = bench.note(cases.matches(route.calls, name, wanted), route)
            found.append((right, time.perf_counter() - began))
    for size, found in results.items():
        tell(f"{size} tools", [right for right, _ in found])
        print(f"  mean time to decide: {statistics.mean(seconds for _, seconds in found):.2f} s")


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (held_out, tuned, everyday, commands, coffee, leaderboard, many_tools)
}


def name_model(event):
    if isinstance(event, ModelUpdated) and event.stage == "ready":
        print(f"{event.role}: {event.name}")


@asynccontextmanager
async def opened(options):
    engine = create_engine(options.engine, options.model, options.url)
    probe = EngineProbe(engine, DEFAULT_INSTRUCTIONS, name_model)
    probe.skip_speech()
    plugins = PluginFolder([BUILTIN_PLUGINS], Folders.find().cache / "plugins", watch=False)
    async with loaded(plugins, EventBus()) as tools, aclosing(probe):
        builtins = (*tools, *job_tools())
        await probe.start(builtins)
        yield Bench(options, probe, engine, builtins)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    parser.add_argument("--engine", choices=ENGINE_NAMES, default="local")
    parser.add_argument("--url", help="the engine's address, or your own model server's")
    parser.add_argument("--model")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument(
        "--sample", type=int, help="a seeded sample of this many rows from each set"
    )
    parser.add_argument("--misses", action="store_true", help="print each miss")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    if options.parts != ["everyday"] and not (options.data / "requests").is_dir():
        parser.error(
            f"{options.data} holds no data: name its folder with --data, or run `everyday`"
        )
    async with opened(options) as bench:
        for name in options.parts or PARTS:
            await PARTS[name](bench)


if __name__ == "__main__":
    asyncio.run(main())
