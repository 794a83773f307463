"""The program behind packaging/build."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from meanwhile_packaging import linux, macos, windows
from meanwhile_packaging.project import CACHE, BuildError

BUILDERS = {
    "deb": linux.deb,
    "portable": linux.portable,
    "macos": macos.dmg,
    "windows": windows.installer,
}
USUAL = {"linux": ["deb", "portable"], "darwin": ["macos"], "win32": ["windows"]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="packaging/build")
    parser.add_argument("packages", nargs="*", metavar="|".join(BUILDERS))
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.packages) - set(BUILDERS):
        parser.error(f"there is no package {unknown.pop()}. Choose from {', '.join(BUILDERS)}")

    os.umask(0o022)
    output = options.output.resolve()
    for folder in (CACHE, output):
        folder.mkdir(parents=True, exist_ok=True)
    for name in options.packages or USUAL[sys.platform]:
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            try:
                package = BUILDERS[name](Path(scratch) / "stage", output)
            except BuildError as error:
                sys.exit(str(error))
        print(f"{package}: {package.stat().st_size / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
