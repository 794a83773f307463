"""X11's primary selection, which stays on offer after its window has gone to the back."""

import select
import time
from typing import Any

from Xlib import X, Xatom, error
from Xlib.ext.res import LocalClientPIDMask

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.selection.offer import MAX_BYTES, NO_ANSWER, SECRET, SECRET_TYPE, Offer
from meanwhile.system.x11 import focused_window, numbers_in, opened_display

PATIENCE = 5.0
STALE = "The selected text is not in the app in front. Select it again, and ask once more."
_ENCODINGS = {"UTF8_STRING": "utf-8", "text/plain;charset=utf-8": "utf-8", "STRING": "latin-1"}
_APP_WINDOWS = ("_NET_WM_WINDOW_TYPE_NORMAL", "_NET_WM_WINDOW_TYPE_DIALOG")


def primary_selection() -> Offer:
    with opened_display() as display:
        if not (owner := display.get_selection_owner(Xatom.PRIMARY)):
            return Offer()
        try:
            front = _in_front(display)
            apps = [_app_of(window) for window in front if _same_program(display, window, owner)]
        except error.XError:  # a window has just closed
            raise MeanwhileError(STALE) from None
        if front and not apps:
            raise MeanwhileError(STALE)
        return Offer(_Transfer(display).text(), " ".join(apps))


def _in_front(display: Any) -> list[Any]:
    """The window with the focus. If that is Meanwhile's own, also the app right behind it."""
    focused = focused_window(display)
    if focused and not _is_ours(focused):
        return [focused]
    stack = numbers_in(display, display.screen().root, "_NET_CLIENT_LIST_STACKING")
    windows = (display.create_resource_object("window", each) for each in reversed(stack))
    behind = next((each for each in windows if _is_other_app(display, each)), None)
    return [window for window in (focused, behind) if window]


def _is_other_app(display: Any, window: Any) -> bool:
    kinds = map(display.get_atom_name, numbers_in(display, window, "_NET_WM_WINDOW_TYPE"))
    is_app = next((kind for kind in kinds if kind.startswith("_NET")), _APP_WINDOWS[0])
    is_shown = window.get_attributes().map_state == X.IsViewable
    return is_app in _APP_WINDOWS and is_shown and not _is_ours(window)


def _is_ours(window: Any) -> bool:
    return "Meanwhile" in (window.get_wm_class() or ())


def _app_of(window: Any) -> str:
    return " ".join(window.get_wm_class() or ())


def _same_program(display: Any, one: Any, other: Any) -> bool:
    """A selection's owner is a hidden window, and some programs give it a connection of its own."""
    if not (one.id ^ other.id) & ~display.display.info.resource_id_mask:
        return True
    if not display.has_extension("X-Resource"):
        return False
    wanted = [{"client": window.id, "mask": LocalClientPIDMask} for window in (one, other)]
    processes = [found.value for found in display.res_query_client_ids(wanted).ids]
    return len(processes) == 2 and processes[0] == processes[1]


class _Transfer:
    """Fetches the selection from its owner, as the ICCCM describes."""

    def __init__(self, display: Any) -> None:
        self._display, self._deadline = display, time.monotonic() + PATIENCE
        self._place = display.get_atom("MEANWHILE_SELECTION")
        self._window = display.screen().root.create_window(
            0, 0, 1, 1, 0, X.CopyFromParent, event_mask=X.PropertyChangeMask
        )

    def text(self) -> str:
        targets = self._convert("TARGETS")
        offered = set(targets.value) if targets else set()
        if self._display.get_atom(SECRET_TYPE) in offered:
            raise MeanwhileError(SECRET)
        for target, encoding in _ENCODINGS.items():
            if self._display.get_atom(target) in offered and (answer := self._convert(target)):
                is_in_parts = answer.property_type == self._display.get_atom("INCR")
                data = self._parts() if is_in_parts else bytes(answer.value)
                return data[:MAX_BYTES].decode(encoding, "replace")
        return ""

    def _convert(self, target: str) -> Any:
        atom = self._display.get_atom(target)
        self._window.convert_selection(Xatom.PRIMARY, atom, self._place, X.CurrentTime)
        return self._take() if self._next(X.SelectionNotify).property else None

    def _parts(self) -> bytes:
        data = b""
        while len(data) < MAX_BYTES:
            if self._next(X.PropertyNotify).state == X.PropertyNewValue and (part := self._take()):
                if not part.value:
                    break
                data += part.value
        return data

    def _take(self) -> Any:
        """Deleting the property asks for the next part."""
        value = self._window.get_property(self._place, X.AnyPropertyType, 0, MAX_BYTES // 4)
        self._window.delete_property(self._place)
        return value

    def _next(self, kind: int) -> Any:
        self._display.flush()
        while (left := self._deadline - time.monotonic()) > 0:
            if not self._display.pending_events():
                select.select([self._display], [], [], left)
            elif (event := self._display.next_event()).type == kind:
                return event
        raise MeanwhileError(NO_ANSWER)
