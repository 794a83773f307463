"""Scores an engine or model on conversations, through the real session."""

import argparse
import asyncio
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

from meanwhile.engines.local.loading import PartsLoader
from meanwhile.engines.options import ENGINE_NAMES, SpeechChoices
from meanwhile.system.errors import MeanwhileError
from tests.benchmarks.conversation.engines import Engines
from tests.benchmarks.conversation.parts import SPLIT_PARTS, WHOLE_PARTS, WITHOUT_DATA, Run

PARTS = [*SPLIT_PARTS, *WHOLE_PARTS]


def read_options():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.conversation", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    add("--half", choices=("tuning", "held-out"), action="append", help="one or both (tuning)")
    add("--engine", choices=ENGINE_NAMES, default="local")
    add("--url", help="the engine's address, or your own model server's")
    add("--model")
    add("--data", type=Path, default=Path("../shared/data"))
    add("--sample", type=int, metavar="N", help="a seeded N rows or conversations of each set")
    add("--misses", action="store_true", help="print each miss, unless it is held out")
    log = Path(tempfile.gettempdir()) / time.strftime("conversation-%Y%m%d-%H%M%S.jsonl")
    add("--log", type=Path, default=log, help="a file for a line of JSON about each turn")
    options = parser.parse_args()
    options.parts = options.parts or PARTS
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    if set(options.parts) - WITHOUT_DATA and not (options.data / "requests").is_dir():
        parser.error(f"{options.data} holds no data: name its folder with --data, or run `natural`")
    return options


async def score(options, log):
    loader = PartsLoader(options.model, options.url, SpeechChoices())
    async with aclosing(Engines(loader, options.engine, options.model, options.url)) as engines:
        run = Run(engines, options.data, options.sample, options.misses, log)
        try:
            for name in options.parts:
                if name in WHOLE_PARTS:
                    await WHOLE_PARTS[name](run)
                else:
                    for half in options.half or ["tuning"]:
                        await SPLIT_PARTS[name](run, half)
        finally:  # a run that is cut short still has its figures
            print("", *(scores.summary() for scores in run.all_scores), sep="\n")


def main():
    options = read_options()
    print(f"log: {options.log}", flush=True)
    try:
        with options.log.open("w", encoding="utf-8") as log:
            asyncio.run(score(options, log))
    except MeanwhileError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
