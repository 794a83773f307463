"""A Meanwhile plugin. Save this file, and the assistant has the new version at once."""

import asyncio
from typing import Annotated

from meanwhile import RunContext, Tools

tools = Tools()


@tools.action(
    "Greet someone by name",  # the model reads this to decide when to call the tool
    phrases=[
        "greet {name}",
        "say (hello|hi) to {name}",
    ],  # the local engine needs no model for these
    is_long_running=True,  # for a quick tool, remove this line and the next
    holding_instruction="Working on it.",
)
async def my_tool(name: Annotated[str, "Who to greet"], ctx: RunContext) -> str:
    await ctx.update("Finding the words", progress=0.5)
    await asyncio.sleep(2)
    return f"Hello, {name}."
