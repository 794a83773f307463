"""Reading a key combination, and what each system calls its key."""

import string
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from meanwhile.system.errors import MeanwhileError

Modifier = Literal["ctrl", "alt", "shift", "super"]
USE_TOGGLE = (
    "Bind shortcuts to the commands `meanwhile toggle` and `meanwhile dictate` in the desktop's "
    "keyboard settings."
)


class Shortcut(NamedTuple):
    """A hotkey that the app wants. `on_change` is called once for each press and each release."""

    name: str
    purpose: str
    """As a desktop lists it."""
    keys: str
    on_change: Callable[[bool], None]


class Key(NamedTuple):
    x11: str
    windows: int
    macos: int | None


_MODIFIERS: dict[str, Modifier] = {
    "ctrl": "ctrl",
    "control": "ctrl",
    "alt": "alt",
    "option": "alt",
    "shift": "shift",
    "super": "super",
    "meta": "super",
    "win": "super",
    "cmd": "super",
    "command": "super",
}
# A Mac numbers its keys by place. These are the places on a US keyboard.
_MAC_CHARACTERS = "asdfhgzxcv bqweryt123465 97 80 ou ip lj k    nm"
_MAC_F = (122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111, 105, 107, 113, 106, 64, 79, 80)
# Taken alone, these would be lost to typing everywhere.
_TYPING_KEYS = {
    **{
        c: Key(c, ord(c.upper()), _MAC_CHARACTERS.index(c))
        for c in string.ascii_lowercase + string.digits
    },
    "space": Key("space", 0x20, 49),
    "tab": Key("Tab", 0x09, 48),
    "enter": Key("Return", 0x0D, 36),
    "return": Key("Return", 0x0D, 36),
    "home": Key("Home", 0x24, 115),
    "end": Key("End", 0x23, 119),
}
_SPARE_KEYS = {
    **{f"f{n}": Key(f"F{n}", 0x6F + n, code) for n, code in enumerate(_MAC_F, start=1)},
    "pause": Key("Pause", 0x13, None),
    "insert": Key("Insert", 0x2D, None),
    "ins": Key("Insert", 0x2D, None),
    "scrolllock": Key("Scroll_Lock", 0x91, None),
}


@dataclass(frozen=True)
class Keys:
    """A parsed key combination."""

    text: str = field(compare=False)
    modifiers: frozenset[Modifier]
    key: Key

    def mask(self, **bits: int) -> int:
        return sum(bits[modifier] for modifier in self.modifiers)

    def taken(self) -> MeanwhileError:
        return MeanwhileError(f"Another program already uses {self.text}. Choose other keys.")

    def missing(self) -> MeanwhileError:
        return MeanwhileError(f"This keyboard cannot press {self.text}. Choose other keys.")


def parse_keys(text: str) -> Keys:
    *held, name = text.lower().replace(" ", "").split("+")
    key = _TYPING_KEYS.get(name) or _SPARE_KEYS.get(name)
    if key is None or not set(held) <= _MODIFIERS.keys():
        raise MeanwhileError(
            f"“{text}” cannot be a hotkey. Write any of Ctrl, Alt, Shift and Super, and then a "
            "letter, a digit, Space, Tab, Enter, Home, End, Insert, Pause, ScrollLock or F1 to "
            "F19, as in Ctrl+Alt+Space."
        )
    modifiers = frozenset(_MODIFIERS[modifier] for modifier in held)
    if name in _TYPING_KEYS and modifiers <= {"shift"}:
        raise MeanwhileError(f"“{text}” is needed for typing. Add Ctrl, Alt or Super.")
    return Keys(text, modifiers, key)
