from collections import Counter

from meanwhile.core import events
from meanwhile.core.events import Event
from meanwhile.session.store.event_rows import update_of

PASSING = (
    events.UserSpeaking,
    events.DictationUpdated,
    events.AssistantSpeaking,
    events.StateChanged,
    events.ModelUpdated,
    events.PluginUpdated,
    events.ConnectionUpdated,
    events.UpcomingChanged,
)
KEPT_IN_FULL = 128
KEPT_PER_DOUBLING = 32


class EventThinner:
    """Chooses the events to store. A flood of progress is thinned, but its last update is kept."""

    def __init__(self) -> None:
        self._progress: Counter[str] = Counter()
        self._custom: Counter[str] = Counter()
        self._held: dict[str, Event] = {}

    def take(self, event: Event) -> list[Event]:
        """What to store now."""
        if isinstance(event, PASSING):
            return []
        if isinstance(event, events.CustomEvent):
            self._custom[event.name] += 1
            return [event] if _is_kept(self._custom[event.name]) else []
        if isinstance(update := update_of(event), events.ToolCallUpdated):
            return self._take_update(event, update)
        return [event]

    def _take_update(self, event: Event, update: events.ToolCallUpdated) -> list[Event]:
        call_id = update.call_id
        held = self._held.pop(call_id, None)
        if update.status == "running":
            self._progress[call_id] += 1
            if _is_kept(self._progress[call_id]):
                return [event]
            self._held[call_id] = event
            return []
        if update.is_terminal:
            del self._progress[call_id]
        return [held, event] if held else [event]


def _is_kept(number: int) -> bool:
    stride = max(1, (1 << number.bit_length()) // (2 * KEPT_PER_DOUBLING))
    return number <= KEPT_IN_FULL or number % stride == 0
