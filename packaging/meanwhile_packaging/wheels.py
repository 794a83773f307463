"""Works out the wheels that a package holds. As a program, checks that each system has them all."""

import re
import sys
import tempfile
from pathlib import Path

from meanwhile_packaging.project import DEPENDENCIES, SOURCE, UV, BuildError, run
from meanwhile_packaging.systems import LINUX, MACOS, OLDEST_MACOS, PYTHON, WINDOWS, System


def pip(system: System, *arguments: str | Path) -> str:
    target = ["--python-platform", system.wheel_platform, "--python-version", PYTHON]
    options = ["--python", sys.executable, "--only-binary", ":all:", *target]
    return run(UV, "pip", *arguments, *options, env={"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS})


def requirements(system: System) -> list[str]:
    """Every dependency, pinned, apart from PyAV: 130 MB of FFmpeg that the app never calls."""
    with tempfile.TemporaryDirectory() as folder:
        wanted, pins = Path(folder, "wanted.txt"), Path(folder, "pins.txt")
        wanted.write_text(_for_a_recent_release("\n".join(DEPENDENCIES)), "utf-8")
        constraints = (SOURCE / "constraints.txt").read_text("utf-8")
        pins.write_text(_for_a_recent_release(constraints), "utf-8")
        form = ["--no-header", "--no-annotate", "--no-emit-package", "av"]
        return pip(system, "compile", wanted, "--constraints", pins, *form).split()


def _for_a_recent_release(lines: str) -> str:
    """uv has no `platform_release` for a target, and would quietly drop what asks for one."""
    return re.sub(r"'[\d.]+' <= platform_release", "python_version >= '3'", lines)


def main() -> int:
    status = 0
    for system in (LINUX, MACOS, WINDOWS):
        try:
            print(f"{system.name}: all {len(requirements(system))} dependencies have wheels")
        except BuildError as error:
            print(f"{system.name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
