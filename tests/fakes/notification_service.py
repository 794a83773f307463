"""A message bus of the test's own, with a desktop's notification service on it."""

import contextlib
import subprocess
import threading

from jeepney import HeaderFields, MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

CONFIG = """<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


@contextlib.contextmanager
def private_bus(folder):
    """Yields its address. It starts no service by itself."""
    (config := folder / "bus.conf").write_text(CONFIG)
    command = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            yield daemon.stdout.readline().strip()
        finally:
            daemon.terminate()


def serve_notifications(address):
    """Returns a list that gets each title and body, for as long as the bus runs."""
    shown, bus = [], open_dbus_connection(address)
    bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))

    def serve():
        with bus, contextlib.suppress(OSError):
            while call := bus.receive():
                if call.header.message_type != MessageType.method_call:
                    continue
                if call.header.fields[HeaderFields.member] == "Notify":
                    shown.append(call.body[3:5])
                    bus.send(new_method_return(call, "u", (len(shown),)))
                else:
                    bus.send(new_method_return(call, "as", (["body", "body-markup"],)))

    threading.Thread(target=serve, daemon=True).start()
    return shown
