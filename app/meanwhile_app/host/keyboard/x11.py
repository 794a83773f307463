"""Typing on X11, by its XTEST extension. A character that the layout lacks borrows a spare key."""

import ctypes
import select
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from Xlib import X, error
from Xlib.protocol import event, rq

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.x11 import focused_window, numbers_in, opened_display

_MODIFIERS = X.ShiftMask | X.ControlMask | X.Mod1Mask | X.Mod4Mask | X.Mod5Mask
_GROUP_BITS = 13
_CORE_KEYBOARD = 0x100
_PING_ANSWERS = X.SubstructureNotifyMask | X.StructureNotifyMask  # Qt uses the second
_PING_PATIENCE = 5.0
_SETTLING_SECONDS = 0.25


class _UseXkb(rq.ReplyRequest):  # type: ignore[misc]
    _request = rq.Struct(
        rq.Card8("opcode"), rq.Opcode(0), rq.RequestLength(), rq.Card16("major"), rq.Pad(2)
    )
    _reply = rq.Struct(
        rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength(), rq.Pad(24)
    )


class _LatchLockState(rq.Request):  # type: ignore[misc]
    _request = rq.Struct(
        *(rq.Card8("opcode"), rq.Opcode(5), rq.RequestLength(), rq.Card16("device")),
        *(rq.Card8("affected"), rq.Card8("locked"), rq.Pad(8)),
    )


@contextmanager
def opened_keyboard() -> Iterator["Keyboard"]:
    with opened_display() as display:
        if not display.has_extension("XTEST"):
            raise MeanwhileError("This X server lacks the XTEST extension, which typing needs.")
        keyboard = Keyboard(display)
        try:
            yield keyboard
        finally:
            keyboard.restore()


class Keyboard:
    """Presses only keys that give characters, and Shift."""

    def __init__(self, display: Any) -> None:
        self._display, self._root = display, display.screen().root
        self._keysym_of = ctypes.CDLL("libxkbcommon.so.0").xkb_utf32_to_keysym
        self._keysyms: dict[int, list[int]] = {}
        self._spare: list[int] = []
        self._borrowed: dict[int, int] = {}
        """The key that stands for each keysym, for now."""
        self._had_caps_lock = False

    def type(self, character: str) -> bool:
        """False, with nothing typed, while the user holds a key."""
        if self._is_in_use():
            return False
        if not self._keysyms:
            self._learn_layout()
        if (state := self._state()) & X.LockMask:
            self._had_caps_lock = True
            self._set_caps_lock(False)
        keysym = self._keysym_of(ord(character))
        codes = self._keys_for(keysym, state >> _GROUP_BITS & 3) or [self._borrow(keysym)]
        if self._is_in_use():  # borrowing a key takes time
            return False
        self._press(*codes)
        return True

    def restore(self) -> None:
        self._give_keys_back()
        if self._had_caps_lock:
            self._set_caps_lock(True)
        self._display.sync()

    def _is_in_use(self) -> bool:
        """Any key counts: while a hotkey is down, all keys go to its owner."""
        return bool(self._state() & _MODIFIERS) or any(self._display.query_keymap())

    def _state(self) -> int:
        return int(self._root.query_pointer().mask)

    def _learn_layout(self) -> None:
        self._read_keys()
        if not self._spare:
            raise MeanwhileError("This keyboard layout has no unused key, which typing needs.")
        # XTEST's keyboard may have a layout of its own, which is in force once it has been used.
        self._press(self._spare[0])
        self._read_keys()

    def _read_keys(self) -> None:
        first, last = self._display.display.info.min_keycode, self._display.display.info.max_keycode
        rows = self._display.get_keyboard_mapping(first, last - first + 1)
        self._keysyms = {code: list(row) for code, row in enumerate(rows, first)}
        self._spare = [code for code, row in self._keysyms.items() if code > first and not any(row)]
        self._shift = next(filter(None, self._display.get_modifier_mapping()[X.ShiftMapIndex]), 0)

    def _keys_for(self, keysym: int, group: int) -> list[int]:
        """Only the first two layouts, and their first two levels, have fixed places in the map."""
        for level in range(2 if self._shift else 1) if group < 2 else ():
            for code, row in self._keysyms.items():
                if row[2 * group + level :][:1] == [keysym]:
                    return [self._shift, code] if level else [code]
        return []

    def _borrow(self, keysym: int) -> int:
        if keysym not in self._borrowed:
            if len(self._borrowed) == len(self._spare):
                self._give_keys_back()
            self._borrowed[keysym] = code = self._spare[len(self._borrowed)]
            # Twice, or the server would pair a capital with its small letter.
            self._display.change_keyboard_mapping(code, [(keysym, keysym)])
        return self._borrowed[keysym]

    def _give_keys_back(self) -> None:
        if self._borrowed:
            self._wait_for_app()
        for code in self._borrowed.values():
            self._display.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])
        self._borrowed.clear()

    def _wait_for_app(self) -> None:
        """An app looks a key up when it gets round to it, so the key must keep its meaning."""
        display = self._display
        ping, protocols = display.get_atom("_NET_WM_PING"), display.get_atom("WM_PROTOCOLS")
        with suppress(error.XError):  # the window has closed
            window = focused_window(display)
            if window and ping in numbers_in(display, window, "WM_PROTOCOLS"):
                self._root.change_attributes(event_mask=_PING_ANSWERS)
                data = (32, [ping, X.CurrentTime, window.id, 0, 0])
                window.send_event(
                    event.ClientMessage(window=window, client_type=protocols, data=data)
                )
                self._wait_for_answer(ping)
        time.sleep(_SETTLING_SECONDS)  # for an app that answers no ping, or passes its keys on

    def _wait_for_answer(self, ping: int) -> None:
        self._display.flush()
        deadline = time.monotonic() + _PING_PATIENCE
        while (left := deadline - time.monotonic()) > 0:
            if not self._display.pending_events():
                select.select([self._display], [], [], left)
            elif (news := self._display.next_event()).type == X.ClientMessage and (
                news.data[1][0] == ping
            ):
                return

    def _press(self, *codes: int) -> None:
        for code in codes:
            self._display.xtest_fake_input(X.KeyPress, code)
        for code in reversed(codes):
            self._display.xtest_fake_input(X.KeyRelease, code)
        self._display.sync()

    def _set_caps_lock(self, on: bool) -> None:
        """By XKB, as the Caps Lock key may have been given another meaning."""
        xkb = {
            "display": self._display.display,
            "opcode": self._display.query_extension("XKEYBOARD").major_opcode,
        }
        _UseXkb(**xkb, major=1)
        _LatchLockState(**xkb, device=_CORE_KEYBOARD, affected=X.LockMask, locked=X.LockMask * on)
