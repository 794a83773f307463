"""Names for a server's tools that every engine accepts."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

MAX_NAME = 64


def tool_names(server: str, tools: Iterable[str]) -> dict[str, str]:
    """By the server's name for each. Ours begin with the server's, as many have a `search`."""
    prefix, names = _ascii(server) or "mcp", dict[str, str]()
    # Names that need no change come first, so that they keep theirs in a clash.
    for tool in sorted(tools, key=lambda each: (_ascii(each) != each, each)):
        plain = _ascii(tool)
        name = plain if plain.lower().startswith(f"{prefix.lower()}_") else f"{prefix}_{plain}"
        name = f"_{name}" if name[0].isdigit() else name
        if len(name) > MAX_NAME or name in names.values() or not plain:
            digest = hashlib.sha256(f"{server}/{tool}".encode()).hexdigest()[:6]
            name = f"{name[: MAX_NAME - 7]}_{digest}"
        names[tool] = name
    return names


def _ascii(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"\W+", "_", letters).strip("_")
