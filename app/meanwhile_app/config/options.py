from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """What the command line asked for."""

    command: str
    action: str = ""
    """The second word, in `plugins list` and the like."""
    plugins: Path | None = None
    no_builtins: bool = False
    engine: str | None = None
    url: str | None = None
    model: str | None = None
    serve: int | None = None
    """The port for remote frontends."""
    hidden: bool = False
    yes: bool = False
    json: bool = False
    inputs: tuple[str | Path, ...] = ()
    """Text, or a recording, for each turn."""
    save_audio: Path | None = None
    name: str = ""
    arguments: str = "{}"
