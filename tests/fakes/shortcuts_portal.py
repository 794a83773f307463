"""A desktop's GlobalShortcuts portal, as xdg-desktop-portal's documentation describes it."""

import contextlib
import socket
import threading

from jeepney import (
    DBusAddress,
    HeaderFields,
    MessageType,
    message_bus,
    new_error,
    new_method_return,
    new_signal,
)
from jeepney.io.blocking import open_dbus_connection

PATH = "/org/freedesktop/portal/desktop"
SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"
METHODS = {
    ("org.freedesktop.host.portal.Registry", "Register", "sa{sv}"),
    (SHORTCUTS, "CreateSession", "a{sv}"),
    (SHORTCUTS, "BindShortcuts", "oa(sa{sv})sa{sv}"),
}


class ShortcutsPortal:
    """`response` is the user's answer to its dialog. It lacks the methods in `without`."""

    def __init__(self, address, response=0, without=()):
        self.calls = []
        self.triggers = {}
        """The preferred keys, by the shortcut's id."""
        self._response, self._without = response, without
        self._bus = open_dbus_connection(address)
        self._bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.portal.Desktop"))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._bus.sock.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._bus.close()

    def press(self, trigger, down, session=None):
        [key] = [key for key, each in self.triggers.items() if each == trigger]
        body = (session or self._session, key, 0, {})
        self._signal(PATH, SHORTCUTS, "Activated" if down else "Deactivated", "osta{sv}", body)

    def change(self, descriptions):
        body = (self._session, self._listed(descriptions))
        self._signal(PATH, SHORTCUTS, "ShortcutsChanged", "oa(sa{sv})", body)

    def close_session(self):
        self._signal(self._session, "org.freedesktop.portal.Session", "Closed", "a{sv}", ({},))

    def _serve(self):
        with contextlib.suppress(OSError):
            while call := self._bus.receive():
                if call.header.message_type == MessageType.method_call:
                    self._answer(call, call.header.fields)

    def _answer(self, call, fields):
        names = (HeaderFields.interface, HeaderFields.member, HeaderFields.signature)
        _, member, _ = method = tuple(fields[name] for name in names)
        if method not in METHODS or member in self._without or fields[HeaderFields.path] != PATH:
            self._bus.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))
            return
        self.calls.append(member)
        if member == "Register":
            self._bus.send(new_method_return(call))
            return
        self._client, options = fields[HeaderFields.sender], call.body[-1]
        sender = self._client[1:].replace(".", "_")
        if member == "CreateSession":
            self._session = f"{PATH}/session/{sender}/{options['session_handle_token'][1]}"
            response = (0, {"session_handle": ("s", self._session)})
        else:
            assert call.body[0] == self._session
            assert all(about["description"][1] for _, about in call.body[1])
            self.triggers = {key: about["preferred_trigger"][1] for key, about in call.body[1]}
            bound = self._listed({each: each.title() for each in self.triggers.values()})
            response = (self._response, {"shortcuts": ("a(sa{sv})", bound)})
        request = f"{PATH}/request/{sender}/{options['handle_token'][1]}"
        # The response may overtake the method's own reply.
        self._signal(request, "org.freedesktop.portal.Request", "Response", "ua{sv}", response)
        self._bus.send(new_method_return(call, "o", (request,)))

    def _listed(self, descriptions):
        return [
            (key, {"trigger_description": ("s", descriptions[trigger])})
            for key, trigger in self.triggers.items()
            if trigger in descriptions
        ]

    def _signal(self, path, interface, member, signature, body):
        signal = new_signal(DBusAddress(path, interface=interface), member, signature, body)
        signal.header.fields[HeaderFields.destination] = self._client
        self._bus.send(signal)
