"""The text that is selected in the app in front. Nothing here presses a key or copies anything."""

import os
import re
import sys
from dataclasses import dataclass

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.selection import helpers
from meanwhile.system.selection.offer import SECRET, Offer

_PASSWORD_MANAGER = re.compile(
    r"keepass|password|bitwarden|enpass|dashlane|lastpass|nordpass|proton.?pass|qtpass|keychain"
    r"|kwallet|seahorse|\bsecrets\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Selection:
    """What the user means by "this". Strangers may have written it."""

    text: str
    is_clipboard: bool = False
    """The system shows no selection, so this is what was last copied. Tell the user so."""


def is_wayland() -> bool:
    is_named = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    return sys.platform == "linux" and bool(is_named)


def read_selection() -> Selection:
    """Blocks. Raises `MeanwhileError`, in words for the user, if there is none that may be read."""
    offer = _offer()
    if _PASSWORD_MANAGER.search(offer.app):
        raise MeanwhileError(SECRET)
    if not (text := offer.text.replace("\0", "").strip()):
        raise MeanwhileError(
            "This desktop does not show me the selection. Copy the text, and ask again."
            if offer.is_clipboard
            else "No text is selected in the app in front. Select some, and ask again."
        )
    return Selection(text, offer.is_clipboard)


def _offer() -> Offer:
    if sys.platform == "win32":
        return helpers.on_windows()
    if sys.platform == "darwin":
        return helpers.on_macos()
    if is_wayland():
        return helpers.on_wayland()
    from meanwhile.system.selection import x11  # only Linux has its library

    return x11.primary_selection()
