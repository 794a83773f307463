"""Sends client events, and reads the server's errors."""

import re
from dataclasses import dataclass
from itertools import count

from meanwhile.engines.cloud.json_socket import Json, JsonSocket

RATE = 24_000
BYTES_PER_MS = 48

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class EventSender:
    """Numbers the client's events, and sends them."""

    def __init__(self, socket: JsonSocket) -> None:
        self._socket = socket
        self._numbers = count(1)

    def send(self, kind: str, **fields: object) -> str:
        """Returns the event's id, which an error about it repeats."""
        event_id = f"event_mw_{next(self._numbers)}"
        self._socket.send({"type": kind, "event_id": event_id, **fields})
        return event_id


@dataclass(frozen=True)
class ServerError:
    """The content of the server's `error` event."""

    names: str
    """Its code and its type: servers differ in which of them names the error."""
    message: str
    event_id: str | None

    @classmethod
    def read(cls, error: Json | None) -> "ServerError":
        error = error or {}
        names = " ".join(filter(None, [error.get("code"), error.get("type")]))
        message = error.get("message") or names or "no reason given"
        return cls(names, message, error.get("event_id") or None)

    @property
    def clues(self) -> str:
        return f"{self.names} {self.message}"

    @property
    def is_rate_limit(self) -> bool:
        return "rate_limit" in self.names

    @property
    def wait(self) -> float | None:
        """The seconds in "try again in 1m26.4s"."""
        _, _, advice = self.message.lower().partition("again in ")
        parts = re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h)", advice.partition(" ")[0])
        return sum(float(number) * _SECONDS_IN[unit] for number, unit in parts) if parts else None
