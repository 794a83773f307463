"""A slow tool for the local engine, whose holding phrase is timed."""

import asyncio

from meanwhile import Tools

tools = Tools()


@tools.action(
    "Count down",
    is_long_running=True,
    holding_instruction="Starting the countdown.",
    phrases=["count down from {seconds} seconds"],
)
async def slow_count(seconds: int) -> None:
    await asyncio.sleep(seconds)
