"""Hotkeys on Wayland, by the desktop's GlobalShortcuts portal. The desktop may ask the user."""

import secrets
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jeepney import (
    DBusAddress,
    HeaderFields,
    MatchRule,
    Message,
    MessageType,
    message_bus,
    new_method_call,
)
from jeepney.io.asyncio import DBusConnection, open_dbus_connection

from meanwhile.system.errors import MeanwhileError
from meanwhile_app.host.hotkey.keys import USE_TOGGLE, Shortcut, parse_keys

_NAME, _PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
_SHORTCUTS = DBusAddress(_PATH, _NAME, "org.freedesktop.portal.GlobalShortcuts")
_REGISTRY = DBusAddress(_PATH, _NAME, "org.freedesktop.host.portal.Registry")
_APP_ID = "meanwhile"
"""The name of its .desktop file."""
_MODIFIERS = {"ctrl": "CTRL", "alt": "ALT", "shift": "SHIFT", "super": "LOGO"}
NO_PORTAL = f"This Wayland desktop offers no global shortcuts. {USE_TOGGLE}"
REFUSED = f"The desktop did not grant the shortcuts. Restart Meanwhile to be asked. {USE_TOGGLE}"
CLOSED = "The desktop has withdrawn the shortcuts. Restart Meanwhile to ask for them again."

OnBound = Callable[[Mapping[str, str]], None]
"""Gets the keys of each shortcut that is bound, by its name, as the desktop writes them."""


async def hold_shortcuts(shortcuts: Sequence[Shortcut], on_bound: OnBound) -> None:
    """Runs until it is cancelled. Raises `MeanwhileError` if they cannot be had, or kept."""
    try:
        while True:  # a portal that has restarted knows nothing of the old session
            async with await open_dbus_connection() as bus:
                await _Session(bus, shortcuts, on_bound).run()
    except (KeyError, OSError, EOFError, ValueError, RuntimeError) as error:  # there is no bus
        raise MeanwhileError(NO_PORTAL) from error


class _Session:
    """One session with the portal, which ends with its connection."""

    def __init__(self, bus: DBusConnection, shortcuts: Sequence[Shortcut], on_bound: OnBound):
        self._bus, self._on_bound = bus, on_bound
        # A desktop keeps the keys that an id first got, so other keys need another id.
        self._shortcuts = {f"{each.name}-{_trigger(each.keys)}": each for each in shortcuts}
        self._signals: deque[Message] = deque()
        self._down: set[str] = set()

    async def run(self) -> None:
        """Returns when another portal has taken this one's place."""
        await self._call(message_bus.AddMatch(MatchRule(type="signal", sender=_NAME)))
        # Older portals lack the registry, and find the app's id by themselves.
        await self._call(new_method_call(_REGISTRY, "Register", "sa{sv}", (_APP_ID, {})))
        options = {"session_handle_token": ("s", _token())}
        handle = (await self._request("CreateSession", "", (), options))["session_handle"][1]
        owner = MatchRule(type="signal", sender=message_bus.bus_name, member="NameOwnerChanged")
        owner.add_arg_condition(0, _NAME)
        await self._call(message_bus.AddMatch(owner))
        wanted = [
            (
                key,
                {
                    "description": ("s", each.purpose),
                    "preferred_trigger": ("s", _trigger(each.keys)),
                },
            )
            for key, each in self._shortcuts.items()
        ]
        results = await self._request("BindShortcuts", "oa(sa{sv})s", (handle, wanted, ""), {})
        self._report(results.get("shortcuts", ("", []))[1])
        try:
            await self._follow(handle)
        finally:
            self._let_go()

    async def _follow(self, handle: str) -> None:
        while signal := await self._next_signal():
            fields = signal.header.fields
            match fields[HeaderFields.member], *signal.body:
                case "Activated" | "Deactivated" as change, session, key, *_ if session == handle:
                    self._set_down(key, change == "Activated")
                case "ShortcutsChanged", session, bound if session == handle:
                    self._report(bound)
                case "Closed", _ if fields[HeaderFields.path] == handle:
                    raise MeanwhileError(CLOSED)
                case "NameOwnerChanged", _, _, new_owner:
                    self._let_go()
                    if new_owner:
                        return

    def _set_down(self, key: str, down: bool) -> None:
        if key in self._shortcuts and down != (key in self._down):  # a held key may repeat
            self._down ^= {key}
            self._shortcuts[key].on_change(down)

    def _let_go(self) -> None:
        for key in list(self._down):
            self._set_down(key, False)

    def _report(self, bound: list[tuple[str, dict[str, Any]]]) -> None:
        keys = {key: about.get("trigger_description", ("", ""))[1] for key, about in bound}
        self._on_bound(
            {each.name: keys[key] for key, each in self._shortcuts.items() if key in keys}
        )

    async def _request(
        self, method: str, signature: str, arguments: tuple[object, ...], options: dict[str, Any]
    ) -> Any:
        """The results come later in a signal, when the user has answered."""
        body = (*arguments, {**options, "handle_token": ("s", _token())})
        reply = await self._call(new_method_call(_SHORTCUTS, method, signature + "a{sv}", body))
        if reply.header.message_type == MessageType.error:
            raise MeanwhileError(NO_PORTAL)
        while signal := await self._next_signal():
            if signal.header.fields[HeaderFields.path] == reply.body[0]:
                break
        response, results = signal.body
        if response:
            raise MeanwhileError(REFUSED)
        return results

    async def _call(self, call: Message) -> Message:
        serial = next(self._bus.outgoing_serial)
        await self._bus.send(call, serial=serial)
        while True:
            message = await self._bus.receive()
            if message.header.fields.get(HeaderFields.reply_serial) == serial:
                return message
            if message.header.message_type == MessageType.signal:
                self._signals.append(message)

    async def _next_signal(self) -> Message:
        while not self._signals:
            if (message := await self._bus.receive()).header.message_type == MessageType.signal:
                self._signals.append(message)
        return self._signals.popleft()


def _trigger(text: str) -> str:
    """As the XDG shortcuts specification writes keys: "CTRL+ALT+space"."""
    keys = parse_keys(text)
    held = [name for modifier, name in _MODIFIERS.items() if modifier in keys.modifiers]
    return "+".join([*held, keys.key.x11])


def _token() -> str:
    return f"meanwhile_{secrets.token_hex(8)}"
