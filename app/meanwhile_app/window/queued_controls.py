"""Lets the window take commands before there is anything to carry them out."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any


class QueuedControls:
    """Stands in for a session or its audio. Commands wait, in order, for `attach`."""

    def __init__(self) -> None:
        self._target: Any = None
        self._waiting: list[methodcaller] = []

    def attach(self, target: object) -> None:
        self._target = target
        while self._waiting:
            self._waiting.pop(0)(target)

    @property
    def level(self) -> float:
        return float(self._target.level) if self._target else 0.0

    def __getattr__(self, name: str) -> Callable[..., None]:
        def command(*values: object, **named: object) -> None:
            self._waiting.append(methodcaller(name, *values, **named))
            if self._target:
                self.attach(self._target)

        return command
