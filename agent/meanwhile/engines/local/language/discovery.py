"""Finds the model servers on this computer, and lists a server's models."""

import asyncio
import contextlib
import os
import re
from dataclasses import dataclass

from meanwhile.engines.local.language.server_faults import base_url, explained
from meanwhile.engines.local.language.transport import Transport
from meanwhile.system.errors import MeanwhileError

USUAL_PORTS = {
    11434: "Ollama",
    1234: "LM Studio",
    9931: "llama.cpp",
    8080: "llama.cpp",
    8000: "vLLM",
}
PORTS_VARIABLE = "MEANWHILE_SERVER_PORTS"
PATIENCE_SECONDS = 3

_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|\btts\b|\bbge\b|minilm", re.IGNORECASE)
_IN_OLLAMAS_CLOUD = (":cloud", "-cloud")
"""Ollama lists these among its own. They send the conversation away, so the user must name one."""


@dataclass(frozen=True)
class FoundServer:
    """A server on this computer that has chat models."""

    name: str
    url: str
    models: tuple[str, ...]


async def list_models(url: str, key: str | None = None) -> list[str]:
    """The names of the chat models that the server runs itself."""
    base = base_url(url, key)
    with explained(base, None):
        async with contextlib.aclosing(Transport(base, key)) as server:
            listed = (await server.fetch("models")).get("data")
    models = listed if isinstance(listed, list) else []
    names = [str(model["id"]) for model in models if isinstance(model, dict) and "id" in model]
    return [n for n in names if not (_NOT_FOR_CHAT.search(n) or n.endswith(_IN_OLLAMAS_CLOUD))]


def ports_to_try() -> list[int]:
    listed = os.environ.get(PORTS_VARIABLE)
    if listed is None:
        return list(USUAL_PORTS)
    ports = listed.replace(",", " ").split()
    if not all(port.isdecimal() and 0 < int(port) < 65536 for port in ports):
        raise MeanwhileError(f"{PORTS_VARIABLE} is not a list of ports, such as 11434,8080.")
    return [int(port) for port in ports]


async def find_servers() -> list[FoundServer]:
    """Each port is asked only for its list of models, with no key."""
    return [found for found in await asyncio.gather(*map(_server_at, ports_to_try())) if found]


async def _server_at(port: int) -> FoundServer | None:
    url = f"http://127.0.0.1:{port}"
    try:
        models = await asyncio.wait_for(list_models(url), PATIENCE_SECONDS)
    except (MeanwhileError, TimeoutError):  # nothing is there, or some other program
        return None
    name = USUAL_PORTS.get(port, f"port {port}")
    return FoundServer(name, url, tuple(models)) if models else None
