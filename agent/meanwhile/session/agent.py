"""The assistant as a library: a microphone, a speaker and some tools, in any asyncio program."""

import asyncio
import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from meanwhile.core.bus import EventBus
from meanwhile.core.events import Event, ModelUpdated, Problem
from meanwhile.core.prompts import DEFAULT_INSTRUCTIONS
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.registry import ToolLike, as_tools

if TYPE_CHECKING:
    from meanwhile.engines.base import Engine

log = logging.getLogger("meanwhile")


class RealtimeAgent:
    """Talks through the default microphone and speaker, and runs `tools` in this process.

    `engine` is a name or an engine object. `model` and `url` go with a name, and mean what
    `--model` and `--url` do. `context` is given to each tool that has a parameter of that name.
    """

    def __init__(
        self,
        *,
        instructions: str = DEFAULT_INSTRUCTIONS,
        tools: Iterable[ToolLike] | None = None,
        context: object = None,
        engine: "str | Engine" = "local",
        model: str | None = None,
        url: str | None = None,
    ) -> None:
        from meanwhile.engines.options import check_engine_name

        if isinstance(engine, str):
            check_engine_name(engine)
        elif model or url:
            raise ValueError("model= and url= go with an engine's name, not with an engine object.")
        self.event_bus = EventBus()
        self._instructions = instructions
        self._tools = as_tools(tools)
        self._context = context
        self._engine, self._model, self._url = engine, model, url

    async def run(self) -> None:
        """Listen and talk until cancelled. Raises `MeanwhileError` if the engine cannot start."""
        if plugin := os.environ.get("MEANWHILE_PLUGIN"):
            raise MeanwhileError(
                f"The plugin {plugin} calls RealtimeAgent.run(), but the app runs the assistant. "
                'Remove that line, or put it under `if __name__ == "__main__":`.'
            )
        # Imported late, so that a plugin pays for none of it.
        from meanwhile.audio.live import LiveAudio
        from meanwhile.engines.factory import create_engine
        from meanwhile.session.session import Session
        from meanwhile.tools.local_source import LocalSource

        engine = self._engine
        if isinstance(engine, str):
            engine = create_engine(engine, self._model, self._url)
        self.event_bus.subscribe(_log_trouble)
        async with Session(
            engine=engine,
            audio=LiveAudio(),
            sources=[LocalSource(self._tools)],
            instructions=self._instructions,
            context=self._context,
            bus=self.event_bus,
            workspace=Workspace.of_program(Path(sys.argv[0]).stem or "python"),
        ) as session:
            await session.ready()
            await asyncio.Event().wait()


async def _log_trouble(event: Event) -> None:
    """A script has no window, and should not sit silent through a fault or a long download."""
    match event:
        case Problem(source=source) if source != "engine":  # that one is raised
            log.warning("%s", event.message)
        case ModelUpdated(stage="downloading", done_bytes=0, total_bytes=int(size)):
            log.warning("Downloading %s (%.0f MB), once.", event.name, size / 1e6)
