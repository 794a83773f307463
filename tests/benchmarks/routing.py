"""Scores a language model on which tool it calls for a request, and how fast.

python -m tests.benchmarks.routing [--model NAME] [--url URL] [--sets A B] [--bfcl FOLDER]
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import threading
import time
from pathlib import Path

from meanwhile.engines.local.language.builtin import BuiltinModel
from meanwhile.engines.local.language.server import ServerModel
from meanwhile.models import store
from meanwhile.tools.spec import ToolSpec
from tests.benchmarks.routing_cases import SETS, TOOLS
from tests.support.prompts import collect, prompt


def matches(calls, name, wanted):
    if name is None or len(calls) != 1 or calls[0][0] != name:
        return name is None and not calls
    given = json.loads(calls[0][1])
    return all(
        value in str(given.get(key)).lower() if isinstance(value, str) else value == given.get(key)
        for key, value in wanted.items()
    )


async def score_set(model, name):
    await model.start(prompt(tools=TOOLS))
    results = {"tool": [], "no tool": []}
    for words, tool, wanted in SETS[name]:
        began = time.perf_counter()
        text, calls = await collect(model.generate(prompt(words, tools=TOOLS)))
        right = matches(calls, tool, wanted)
        results["tool" if tool else "no tool"].append((right, time.perf_counter() - began))
        if not right:
            print(f"  wrong: {words} -> {calls or text}")
    for kind, rows in results.items():
        rights, seconds = zip(*rows, strict=True)
        median = statistics.median(seconds)
        print(f"Set {name}, {kind}: {sum(rights)}/{len(rows)}, median {median:.1f} s a whole reply")


def json_schema(text):
    """The Berkeley Function Calling Leaderboard names types as Python does."""
    for theirs, ours in (("dict", "object"), ("float", "number"), ("tuple", "array")):
        text = text.replace(f'"type": "{theirs}"', f'"type": "{ours}"')
    return json.loads(text)


async def score_bfcl(model, folder, sample):
    """Only the names of the calls are scored."""
    for path in sorted(folder.glob("*.jsonl")):
        right = 0
        for line in random.Random(0).sample(path.read_text("utf-8").splitlines(), sample):
            row = json_schema(line)
            tools = [ToolSpec(**function) for function in row["functions"]]
            _, calls = await collect(model.generate(prompt(row["question"], tools=tools)))
            wanted = sorted(name for answer in row["accepted_answers"] for name in answer)
            right += sorted(name for name, _ in calls) == wanted
        print(f"{path.stem}: {right}/{sample} with the right tools")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--url", help="an OpenAI-compatible server, instead of a built-in model")
    parser.add_argument("--sets", nargs="*", choices=list(SETS), default=list(SETS))
    parser.add_argument("--bfcl", type=Path, help="a folder of leaderboard rows, as JSON lines")
    parser.add_argument("--sample", type=int, default=5, help="rows from each of its files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        if options.url:
            model = ServerModel(options.url, options.model)
        else:
            files = store.obtain("language", options.model, lambda _: None, threading.Event())
            model = BuiltinModel(files.path, Path(cache))
        try:
            for name in options.sets:
                await score_set(model, name)
            if options.bfcl:
                await score_bfcl(model, options.bfcl, options.sample)
        finally:
            await model.close()


if __name__ == "__main__":
    asyncio.run(main())
