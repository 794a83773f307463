"""What the tools do, the same in every program."""

import asyncio
import time
from pathlib import Path


async def look_up(number):
    started = time.monotonic()
    await asyncio.sleep(0.1)
    return f"Result {number} took from {started:.6f} to {time.monotonic():.6f} exactly."


async def research(number, gate):
    """Makes the file `gate`, and ends when the benchmark removes it."""
    await asyncio.to_thread(_wait_at, Path(gate))
    return f"Result {number} is ready."


def _wait_at(gate):
    gate.touch()
    while gate.exists():
        time.sleep(0.01)
