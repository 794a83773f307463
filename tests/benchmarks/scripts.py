"""Scores a model on writing scripts that make the right calls and give the right output.

python -m tests.benchmarks.scripts [--llm local:smollm3-3b] [--sets tuning held-out] [--only NAME]
"""

import argparse
import asyncio
import time

from meanwhile import MeanwhileError, execute_agent, infer_agent
from meanwhile.scripts.llm import opened
from tests.benchmarks.script_cases import SETS, World


class Counted:
    def __init__(self, llm):
        self.llm, self.replies = llm, []

    async def complete(self, messages):
        self.replies.append(await self.llm.complete(messages))
        return self.replies[-1]


async def fault_in(case, llm):
    world = World()
    tools = [tool for tool in world.tools if tool.spec.name in case.tools.split()]
    try:
        agent = await infer_agent(tools=tools, output=case.kind, llm=llm, prompt=case.task)
        async with asyncio.timeout(10):
            output = (await execute_agent(agent)).output
    except (MeanwhileError, TimeoutError) as error:
        return repr(error)
    if world.actions != case.actions:
        return f"it did {world.actions}"
    return f"it gave {output!r}" if case.kind and output != case.output else None


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", default="local:smollm3-3b")
    parser.add_argument("--sets", nargs="*", choices=list(SETS), default=list(SETS))
    parser.add_argument("--only", nargs="*", help="names of cases")
    options = parser.parse_args()
    async with opened(options.llm) as model:
        for name in options.sets:
            cases = [c for c in SETS[name] if not options.only or c.name in options.only]
            right = repaired = 0
            for case in cases:
                llm, began = Counted(model), time.perf_counter()
                fault = await fault_in(case, llm)
                right += not fault
                repaired += not fault and len(llm.replies) > 1
                seconds = time.perf_counter() - began
                print(
                    f"{case.name}: {fault or 'right'} ({len(llm.replies)} tries, {seconds:.0f} s)"
                )
                if fault:
                    print(*dict.fromkeys(llm.replies), sep="\n", flush=True)
            print(
                f"Set {name}: {right}/{len(cases)}, {repaired} of them after a repair", flush=True
            )


if __name__ == "__main__":
    asyncio.run(main())
