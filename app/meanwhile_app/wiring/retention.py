"""Deletes conversations that are older than the user wants to keep."""

import logging
import time
from pathlib import Path

from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.store import Store
from meanwhile.system.threads import in_thread

log = logging.getLogger(__name__)

_DAY = 24 * 60 * 60


async def forget_old(path: Path, days: int) -> None:
    """With no `days`, everything is kept."""
    try:
        if days and await in_thread(path.exists):
            async with Store(path) as store:
                await store.conversations.delete_ended_before(time.time() - days * _DAY)
    except (OSError, StoreError) as error:  # the session reports a store that cannot be used
        log.info("Old conversations were not deleted: %s", error)
