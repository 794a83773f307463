"""Meanwhile's tools. The benchmark copies this into a plugin, with work.py beside it."""

from pathlib import Path

from meanwhile import Tools

from . import work

tools = Tools()


@tools.action("Look an entry up", read_only=True)
async def look_up(number: int) -> str:
    return await work.look_up(number)


@tools.action(
    "Research an entry", is_long_running=True, read_only=True, holding_instruction="I'm on it."
)
async def research(number: int, gate: str) -> str:
    return await work.research(number, gate)


@tools.action(
    "Compute for ever", is_long_running=True, read_only=True, holding_instruction="I'm on it."
)
def spin(gate: str) -> None:
    Path(gate).touch()
    while True:
        pass
