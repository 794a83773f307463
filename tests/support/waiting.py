"""Waiting for what another thread or process brings about."""

import asyncio

PATIENCE = 60


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
