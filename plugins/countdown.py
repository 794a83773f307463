"""A slow tool with progress: start it, and ask something else meanwhile."""

import asyncio
from typing import Annotated

from pydantic import Field

from meanwhile import RunContext, Tools

tools = Tools()


@tools.action(
    "Show a demonstration count, second by second. Not a timer: it does not ring",
    is_long_running=True,
    holding_instruction="Starting the countdown.",
    idempotent=True,
    phrases=["count (down|backwards) from {seconds} [seconds|to zero]"],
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
