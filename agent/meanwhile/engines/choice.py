"""Makes an engine from its name."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meanwhile.engines.base import Engine

ENGINE_NAMES = ("local",)


def check_engine_name(name: str) -> None:
    if name not in ENGINE_NAMES:
        raise ValueError(f"There is no engine {name!r}. Choose from: {', '.join(ENGINE_NAMES)}.")


def create_engine(name: str, model: str | None = None, url: str | None = None) -> "Engine":
    """Quick, and cannot fail for a valid name: all loading and connecting is in `start`."""
    check_engine_name(name)
    from meanwhile.engines.local.engine import LocalEngine
    from meanwhile.engines.local.loading import PartsLoader

    return LocalEngine(PartsLoader(model, url))
