"""A slow tool with progress, as an example. Run it with `meanwhile plugins call`."""

import asyncio
from typing import Annotated

from pydantic import Field

from meanwhile import RunContext, Tools

tools = Tools()


@tools.action(
    "Count down, as a demonstration",
    hidden=True,
    read_only=True,
    is_long_running=True,
    holding_instruction="Starting the countdown.",
    idempotent=True,
)
async def countdown_start(seconds: Annotated[int, Field(ge=1, le=3600)], ctx: RunContext) -> str:
    clock = asyncio.get_running_loop().time
    began = clock()
    step = max(1, seconds // 20)
    for passed in range(0, seconds, step):
        left = seconds - passed
        await ctx.update(f"{left} second{'' if left == 1 else 's'} left", passed / seconds)
        await asyncio.sleep(began + min(passed + step, seconds) - clock())
    return f"The {seconds} second countdown is over."
