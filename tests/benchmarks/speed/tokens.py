"""Tokens read and written a second, beside a llama-bench that was built for this processor."""

import asyncio
import json
import statistics
import subprocess
import threading

from meanwhile.engines.local.cores import language_threads
from meanwhile.engines.local.language.process import ModelProcess
from meanwhile.engines.local.language.profiles import profile_of
from meanwhile.engines.local.language.transport import Transport
from meanwhile.engines.models import store
from tests.benchmarks.speed.table import print_table, verdict

READ, WRITTEN = 64, 16
ROUNDS, REPEATS = 3, 2
"""The two take turns, so that a change in the computer's load meets both."""
TARGET = 0.9


async def _meanwhile(model):
    process = ModelProcess(model, None, context_tokens=profile_of(model).context_tokens)
    try:
        server = Transport(await process.address(), process.key)
        request = {"prompt": [*range(1000, 1000 + READ)], "cache_prompt": False}
        request |= {"n_predict": WRITTEN + 1, "ignore_eos": True}  # the first comes with reading
        await server.fetch("/completion", request | {"prompt": "Hi", "n_predict": 1})
        runs = [(await server.fetch("/completion", request))["timings"] for _ in range(REPEATS)]
        await server.aclose()
    finally:
        process.kill()
    reads = [READ * 1000 / run["prompt_ms"] for run in runs]
    return (
        f"Meanwhile, {process.runtime} runtime",
        reads,
        [WRITTEN * 1000 / run["predicted_ms"] for run in runs],
    )


def _llama_bench(program, model):
    options = {"-m": model, "-p": READ, "-n": WRITTEN, "-r": REPEATS, "-t": language_threads()}
    arguments = [str(word) for option in options.items() for word in option]
    reading, writing = json.loads(subprocess.check_output([program, *arguments, "-o", "json"]))
    return "llama-bench", reading["samples_ts"], writing["samples_ts"]


def _medians(rounds):
    """Each round is a name, the speeds of reading, and those of writing."""
    return [statistics.median(s for each in rounds for s in each[column]) for column in (1, 2)]


def run(llama_bench):
    model = store.obtain("language", None, lambda _: None, threading.Event()).path
    our_rounds, their_rounds = [], []
    for _ in range(ROUNDS):
        our_rounds.append(asyncio.run(_meanwhile(model)))
        if llama_bench:
            their_rounds.append(_llama_bench(llama_bench, model))
    head = [f"{model.name}, tokens a second", "Reading", "Writing"]
    ours = _medians(our_rounds)
    rows = [[our_rounds[0][0], *(f"{speed:.1f}" for speed in ours)]]
    if not llama_bench:
        print_table(head, rows)
        print("Name a llama-bench with --llama-bench to compare.")
        return
    theirs = _medians(their_rounds)
    ratios = [our / their for our, their in zip(ours, theirs, strict=True)]
    rows += [[their_rounds[0][0], *(f"{speed:.1f}" for speed in theirs)]]
    print_table(head, [*rows, ["Ratio", *(f"{ratio:.2f}" for ratio in ratios)]])
    verdict(f"both at least {TARGET} of llama-bench's speed", min(ratios) >= TARGET)
