"""Progress and cancellation for the slow steps of getting a model."""

import threading
import time
from collections.abc import Callable
from typing import Literal

from meanwhile.core.events import ModelUpdated
from meanwhile.engines.models.catalog import Role
from meanwhile.system.errors import MeanwhileError

_SECONDS_BETWEEN_REPORTS = 0.2


class SetupCancelledError(MeanwhileError):
    def __init__(self) -> None:
        super().__init__("Getting the model was cancelled. It carries on at the next start.")


class Progress:
    """Work calls `advance` after each small piece, which is also where a cancel takes effect."""

    def __init__(
        self,
        role: Role,
        name: str,
        note: str | None,
        report: Callable[[ModelUpdated], None],
        cancelled: threading.Event,
    ) -> None:
        self._latest = ModelUpdated(role=role, name=name, stage="downloading", note=note)
        self._report = report
        self._cancelled = cancelled
        self._done = 0
        self._reported_at = 0.0

    def begin(
        self,
        stage: Literal["downloading", "converting", "loading"],
        total: int | None,
        done: int = 0,
    ) -> None:
        self._latest = self._latest.model_copy(update={"stage": stage, "total_bytes": total})
        self._done = done
        self._send()

    def advance(self, count: int) -> None:
        self.pause(0)
        self._done += count
        is_due = time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS
        if count and (is_due or self._done == self._latest.total_bytes):
            self._send()

    def pause(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise SetupCancelledError

    def _send(self) -> None:
        self._reported_at = time.monotonic()
        self._report(self._latest.model_copy(update={"done_bytes": self._done, "at": time.time()}))
