"""A connection to the X server, and what its windows say about themselves."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from Xlib import X, error
from Xlib.display import Display

from meanwhile.system.errors import MeanwhileError


@contextmanager
def opened_display() -> Iterator[Any]:
    """For one thread. Raises `MeanwhileError` if there is no server, or it goes away."""
    try:
        with closing(Display()) as display:
            display.set_error_handler(lambda *_: None)  # any window may close at any time
            yield display
    except (error.DisplayError, error.ConnectionClosedError, OSError) as fault:
        raise MeanwhileError(f"There is no desktop here that I can reach ({fault}).") from fault


def numbers_in(display: Any, window: Any, name: str) -> list[int]:
    """A property that lists windows or atoms."""
    found = window.get_full_property(display.get_atom(name), X.AnyPropertyType)
    return list(found.value) if found else []


def focused_window(display: Any) -> Any:
    """By the window manager's word if there is one. None if no window has the focus."""
    if active := numbers_in(display, display.screen().root, "_NET_ACTIVE_WINDOW"):
        return display.create_resource_object("window", active[0]) if active[0] else None
    focus = display.get_input_focus().focus
    return None if isinstance(focus, int) or focus == display.screen().root else focus
