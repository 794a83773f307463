import math
from collections.abc import Callable

from meanwhile.core import events
from meanwhile_ui.models.formats import clipped

_LONGEST = 300
_ECHO_SECONDS = 2.0
_HEADINGS = {
    "done": "{}",
    "error": "{} failed",
    "approval": "{} needs your approval",
    "question": "{} has a question",
}


class Alerts:
    """Decides what the desktop is told: every notification, and what a hidden window would show."""

    def __init__(self, is_hidden: Callable[[], bool], tell: Callable[[str, str], object]) -> None:
        """`tell` takes a title and a text."""
        self._is_hidden, self._tell = is_hidden, tell
        self._calls: dict[str, events.ToolCallStarted] = {}
        self._last = events.Notification(text="", at=-math.inf)

    async def take(self, event: events.Event) -> None:
        match event:
            case events.Notification(title=title, text=text):
                self._last = event
                self._tell(title or "Meanwhile", clipped(text, _LONGEST))
            case events.Problem(source="engine") if self._is_hidden():
                self._tell("Meanwhile could not start", clipped(event.message, _LONGEST))
            case events.ToolExecutionUpdated(update=events.ToolCallStarted() as call):
                self._calls[call.call_id] = call
            case events.ToolExecutionUpdated(update=events.ToolCallUpdated() as update):
                self._take_update(update, event.at)

    def _take_update(self, update: events.ToolCallUpdated, at: float) -> None:
        call = (self._calls.pop if update.is_terminal else self._calls.get)(update.call_id, None)
        if call is None or not self._is_hidden():
            return
        # A timer both notifies and returns its news.
        is_echo = at - self._last.at < _ECHO_SECONDS and self._last.text in update.message
        is_result = update.status in ("done", "error") and update.message and not call.parent_id
        if (is_result and not is_echo) or update.reason in ("approval", "question"):
            title = _HEADINGS[update.reason or update.status].format(
                call.name.replace("_", " ").capitalize()
            )
            self._tell(title, clipped(update.message, _LONGEST))
