"""`meanwhile toggle`: for a shortcut on desktops that allow no global hotkey."""

from meanwhile.errors import MeanwhileError
from meanwhile.folders import Folders
from meanwhile_app.instance import Instance
from meanwhile_app.options import Options


def run(options: Options) -> int:
    if Instance(Folders.find().data).ask("toggle") is None:
        raise MeanwhileError(
            "Meanwhile is not running. Start it with `meanwhile` or `meanwhile listen`, "
            "with the same MEANWHILE_HOME if you set one."
        )
    return 0
