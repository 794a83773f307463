"""`meanwhile dictate`: for a shortcut on desktops that allow no global hotkey."""

from meanwhile_app.cli.toggle import send
from meanwhile_app.config.options import Options


def run(options: Options) -> int:
    return send("dictate")
