"""Stand-ins for a Linux desktop's helper programs. The real ones are off the PATH."""

import shutil


class DesktopPrograms:
    def __init__(self, folder, monkeypatch):
        self._folder = folder
        self._log = folder / "log"
        folder.mkdir()
        self._log.touch()
        for needed in ("env", "cat"):
            (folder / needed).symlink_to(shutil.which(needed))
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.setenv("DISPLAY", "none")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    def install(self, name, script=""):
        program = self._folder / name
        program.write_text(f"#!/bin/sh\necho \"{name} $*\" >> '{self._log}'\n{script}\n")
        program.chmod(0o755)

    @property
    def calls(self):
        return self._log.read_text().splitlines()
