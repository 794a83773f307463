"""The Windows installer. NSIS runs on Linux too, and so does this."""

from pathlib import Path

from meanwhile_packaging import icon, notices, runtime
from meanwhile_packaging.project import PACKAGING, VERSION, place, remove, run
from meanwhile_packaging.systems import WINDOWS

_FILES = PACKAGING / "windows"


def installer(stage: Path, output: Path) -> Path:
    app = stage / "app"
    runtime.assemble(WINDOWS, app)
    remove(app / "runtime", "include")
    notices.write_index(app / "licences")
    icon.draw(app / "meanwhile.ico", 256)
    place(_FILES / "meanwhile.cmd", app / "meanwhile.cmd")
    setup = output / f"Meanwhile-{VERSION}-windows-x64-setup.exe"
    definitions = [f"-DVERSION={VERSION}", f"-DAPP={app}", f"-DOUTPUT={setup}"]
    run("makensis", "-V2", "-WX", *definitions, _FILES / "installer.nsi")
    return setup
