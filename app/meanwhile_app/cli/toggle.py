"""`meanwhile toggle`: for a shortcut on desktops that allow no global hotkey."""

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders
from meanwhile_app.config.options import Options
from meanwhile_app.host.instance import Instance, Request


def run(options: Options) -> int:
    return send("toggle")


def send(request: Request) -> int:
    if Instance(Folders.find().data).ask(request) is None:
        raise MeanwhileError(
            "Meanwhile is not running. Start it with `meanwhile` or `meanwhile listen`, "
            "with the same MEANWHILE_HOME if you set one."
        )
    return 0
