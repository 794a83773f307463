from itertools import count

from meanwhile.core.conductor.commands import Command, Remember
from meanwhile.core.events import Event, ToolExecutionUpdated, ToolUpdate
from meanwhile.core.model_history import Entry

Output = Command | Event


class Outbox:
    """Collects the commands and events that one fact leads to, and holds the current time."""

    def __init__(self, id_prefix: str) -> None:
        self.now = 0.0
        self._id_prefix = id_prefix
        self._numbers = count(1)
        self._outputs: list[Output] = []

    def new_id(self, kind: str) -> str:
        return f"{kind}_{self._id_prefix}{next(self._numbers)}"

    def send(self, output: Output) -> None:
        self._outputs.append(output)

    def publish(self, update: ToolUpdate) -> None:
        self.send(ToolExecutionUpdated(update=update, at=self.now))

    def remember(self, entry: Entry) -> None:
        self.send(Remember(entry))

    def take(self) -> list[Output]:
        outputs, self._outputs = self._outputs, []
        return outputs
