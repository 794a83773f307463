"""The notification service of a Linux desktop. Other systems show notifications by the tray."""

import html
import os
import sys

_PATIENCE = 3.0
_NAME = "org.freedesktop.Notifications"


def notify_desktop(title: str, text: str, icon: str) -> bool:
    """Blocks, and tells whether a service took it."""
    if sys.platform != "linux" or not os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return False
    from jeepney import DBusAddress, DBusErrorResponse, new_method_call
    from jeepney.io.blocking import open_dbus_connection
    from jeepney.wrappers import unwrap_msg

    service = DBusAddress("/org/freedesktop/Notifications", _NAME, _NAME)
    try:
        with open_dbus_connection(auth_timeout=_PATIENCE) as bus:
            question = new_method_call(service, "GetCapabilities")
            [abilities] = unwrap_msg(bus.send_and_get_reply(question, timeout=_PATIENCE))
            body = html.escape(text, quote=False) if "body-markup" in abilities else text
            actions: list[str] = []
            hints = {"desktop-entry": ("s", "meanwhile")}
            details = ("Meanwhile", 0, icon, title, body, actions, hints, -1)
            request = new_method_call(service, "Notify", "susssasa{sv}i", details)
            unwrap_msg(bus.send_and_get_reply(request, timeout=_PATIENCE))
    except (OSError, ValueError, RuntimeError, DBusErrorResponse):
        return False
    return True
