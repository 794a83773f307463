from meanwhile.core.bus import EventBus
from meanwhile.core.events import Notification
from meanwhile.tools.results import cut

MAX_CHARACTERS = 500


class Notifier:
    """Getting the user's attention without speaking."""

    def __init__(self, bus: EventBus) -> None:
        self._bus = bus

    def notify(self, text: str, title: str = "", *, ring: bool = False) -> None:
        """Show a desktop notification. With `ring` a bell sounds too, even when muted."""
        title, text = (cut(str(each), MAX_CHARACTERS) for each in (title, text))
        self._bus.dispatch(Notification(title=title, text=text, ring=bool(ring)))
