"""Shows events in a terminal: results on standard output, all else on standard error."""

import asyncio
import json
import re
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from meanwhile.core import events
from meanwhile.core.bus import EventBus
from meanwhile_app.host.signals import on_signal

T = TypeVar("T")

_PRINTING_PATIENCE = 5.0
_PICTURE = re.compile(r"data:image/[^)\s]+")
_CONTROL_CHARACTERS = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10}, " ")


def show(text: str) -> None:
    """Text from tools and models must not be able to drive the terminal."""
    print(text.translate(_CONTROL_CHARACTERS))


def warn(text: str) -> None:
    print(text.translate(_CONTROL_CHARACTERS), file=sys.stderr)


def show_json(value: object) -> None:
    print(json.dumps(value))


class ModelProgress:
    """A bar for the download or conversion that is under way."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._bar: Progress | None = None
        self._step: tuple[str, str] | None = None

    def show(self, event: events.ModelUpdated) -> None:
        if (event.name, event.stage) != self._step:
            self.close()
            self._step = (event.name, event.stage)
            self._begin(event)
        if self._bar:
            [task] = self._bar.task_ids
            self._bar.update(task, completed=event.done_bytes, total=event.total_bytes)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def _begin(self, event: events.ModelUpdated) -> None:
        if event.stage in ("downloading", "converting"):
            size = f" ({event.total_bytes / 1e6:,.0f} MB)" if event.total_bytes else ""
            warn(f"{event.stage.capitalize()} {event.name}{size}")
            if self._console.is_terminal:
                columns = (TextColumn(" "), BarColumn(), DownloadColumn(), TimeRemainingColumn())
                self._bar = Progress(
                    *columns, console=self._console, transient=True, redirect_stdout=False
                )
                self._bar.add_task("", total=event.total_bytes)
                self._bar.start()
        elif event.stage == "loading" and event.role == "language":
            warn(f"Loading {event.name}. {event.note or ''}".strip())


class Printer:
    """With `quiet` it shows only downloads and problems, and leaves standard output alone."""

    def __init__(self, *, as_json: bool, quiet: bool = False) -> None:
        self.failed = False
        """The engine did not start, or a reply failed."""
        self.models = ModelProgress()
        self._as_json, self._quiet = as_json, quiet
        self._names: dict[str, str] = {}

    def take(self, event: object) -> None:
        if isinstance(event, events.ModelUpdated):
            self.models.show(event)
        elif isinstance(event, events.Problem):
            self.models.close()
            self.failed |= event.source in ("engine", "reply")
            warn(f"meanwhile: {event.message}")
        if self._quiet or not isinstance(event, events.Event):
            return
        if self._as_json:
            print(event.model_dump_json(ensure_ascii=True))
        elif line := self._line(event):
            show(line)

    def _line(self, event: events.Event) -> str | None:
        match event:
            case events.UserSaid(text=text):
                return f"You: {text}"
            case events.AssistantSaid(text=text, interrupted=interrupted):
                return f"Meanwhile: {text}{' [interrupted]' if interrupted else ''}"
            case events.Notification(title=title, text=text):
                return f"Notification: {': '.join(filter(None, (title, text)))}"
            case events.ToolExecutionUpdated(update=events.ToolCallStarted() as call):
                self._names[call.call_id] = call.name
                return f"  {call.name} {json.dumps(call.arguments, ensure_ascii=False)}"
            case events.ToolExecutionUpdated(update=events.ToolCallUpdated() as update):
                share = "" if update.progress is None else f" {update.progress:.0%}"
                choices = f" [{' | '.join(update.choices)}]" if update.choices else ""
                name = self._names[update.call_id]
                line = f"  {name} {update.status}{share}: {update.message}{choices}"
                is_extra = update.show and update.message in ("", update.say)
                return f"{line}\n{_PICTURE.sub('…', update.show)}" if is_extra else line
        return None


def run_printing(printer: Printer, work: Callable[[EventBus], Coroutine[None, None, T]]) -> T:
    """Run `work` with its events printed. Ctrl+C, `kill` or a closed pipe ends it in good order."""

    async def main() -> T:
        bus, task = EventBus(), asyncio.current_task()
        assert task is not None

        async def take(event: object) -> None:
            try:
                printer.take(event)
            except BrokenPipeError:
                bus.unsubscribe(take)
                if not task.cancelling():
                    task.cancel()

        bus.subscribe(take)
        try:
            with on_signal(task.cancel, signal.SIGTERM):
                return await work(bus)
        finally:
            await bus.drain(_PRINTING_PATIENCE)
            printer.models.close()

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
