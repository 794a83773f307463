"""Meanwhile.app in a disk image."""

import plistlib
import shutil
import sys
from pathlib import Path

from meanwhile_packaging import icon, notices, runtime
from meanwhile_packaging.project import PACKAGING, VERSION, BuildError, remove, run
from meanwhile_packaging.systems import MACOS, OLDEST_MACOS, PYTHON

_FILES = PACKAGING / "macos"


def dmg(stage: Path, output: Path) -> Path:
    if sys.platform != MACOS.sys_platform:
        raise BuildError("The macOS package can be built only on a Mac.")
    app = stage / "Meanwhile.app"
    contents = app / "Contents"
    resources, python = contents / "Resources", contents / "Resources" / "runtime"
    runtime.assemble(MACOS, resources)
    notices.write_index(resources / "licences")
    icon.draw_for_mac(resources / "meanwhile.icns")

    information = plistlib.loads((_FILES / "Info.plist").read_bytes())
    information |= {"CFBundleVersion": VERSION, "CFBundleShortVersionString": VERSION}
    information["LSMinimumSystemVersion"] = OLDEST_MACOS
    (contents / "Info.plist").write_bytes(plistlib.dumps(information))

    (contents / "MacOS").mkdir()
    run(
        "clang",
        _FILES / "launcher.c",
        f"-mmacosx-version-min={OLDEST_MACOS}",
        f"-I{python}/include/python{PYTHON}",
        python / "lib" / f"libpython{PYTHON}.dylib",
        "-Wl,-rpath,@executable_path/../Resources/runtime/lib",
        "-o",
        contents / "MacOS" / "meanwhile",
    )
    remove(python, "include")
    # The libraries in Resources come signed. This seals them in, and signs the launcher ad hoc.
    entitlements = _FILES / "entitlements.plist"
    run(
        "codesign",
        "--force",
        "--sign",
        "-",
        "--options=runtime",
        "--entitlements",
        entitlements,
        app,
    )
    run(str(contents / "MacOS" / "meanwhile"), "--version")

    (stage / "Applications").symlink_to("/Applications")
    shutil.copy(resources / "licences" / "README.txt", stage / "Licences.txt")
    image = output / f"Meanwhile-{VERSION}-macos-arm64.dmg"
    run(
        "hdiutil",
        "create",
        "-ov",
        "-format",
        "ULFO",
        "-volname",
        "Meanwhile",
        "-srcfolder",
        stage,
        image,
    )
    return image
