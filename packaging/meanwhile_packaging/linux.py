"""The .deb and the portable archive."""

from pathlib import Path
from string import Template

from meanwhile_packaging import icon, notices, runtime
from meanwhile_packaging.project import PACKAGING, SUMMARY, VERSION, place, remove, run
from meanwhile_packaging.systems import LINUX, OLDEST_GLIBC

_FILES = PACKAGING / "linux"
_ZSTD_LEVEL = 12
# What many desktops lack. The libraries under these, ALSA and libxcb, must be the system's own.
_XCB_HELPERS = (
    "xcb-util",
    *(f"xcb-util-{x}" for x in ("cursor", "image", "keysyms", "renderutil", "wm")),
)


def debian_dependencies() -> list[str]:
    """What a checkout needs, by setup.sh, and what any checkout's computer has already."""
    needs = run("bash", "-c", 'source "$0" && echo "$APP_NEEDS"', PACKAGING / "setup.sh")
    libraries = [line.split()[1] for line in needs.splitlines() if line]
    fonts = "fonts-dejavu-core | fonts-noto-core | fonts-liberation"
    return [f"libc6 (>= {OLDEST_GLIBC})", "libstdc++6", "ca-certificates", fonts, *libraries]


def deb(stage: Path, output: Path) -> Path:
    app, share = stage / "opt" / "meanwhile", stage / "usr" / "share"
    _assemble(app)
    notices.write_index(app / "licences")
    (stage / "usr" / "bin").mkdir(parents=True)
    (stage / "usr" / "bin" / "meanwhile").symlink_to("/opt/meanwhile/meanwhile")
    place(_FILES / "meanwhile.desktop", share / "applications" / "meanwhile.desktop")
    place(icon.SVG, share / "icons/hicolor/scalable/apps/meanwhile.svg")
    icon.draw(share / "icons/hicolor/256x256/apps/meanwhile.png", 256)
    place(app / "licences" / "README.txt", share / "doc" / "meanwhile" / "copyright")
    (share / "doc" / "meanwhile" / "licences").symlink_to("/opt/meanwhile/licences")

    control = Template((_FILES / "control").read_text("utf-8")).substitute(
        version=VERSION,
        summary=SUMMARY,
        depends=", ".join(debian_dependencies()),
        kilobytes=run("du", "--summarize", "-k", stage).split()[0],
    )
    (stage / "DEBIAN").mkdir()
    (stage / "DEBIAN" / "control").write_text(control, "utf-8")
    run("chmod", "-R", "u=rwX,go=rX", stage)
    package = output / f"meanwhile_{VERSION}_amd64.deb"
    run("dpkg-deb", "--root-owner-group", "-Zzstd", f"-z{_ZSTD_LEVEL}", "--build", stage, package)
    return package


def portable(stage: Path, output: Path) -> Path:
    app, extras = stage / "meanwhile", stage / "extras"
    _assemble(app)
    runtime.conda_create(LINUX, extras, app / "licences", "--no-deps", "portaudio", *_XCB_HELPERS)
    notices.write_index(app / "licences")
    # This Python's find_library looks in its own lib/ first, and Qt's libraries beside themselves.
    place(extras / "lib" / "libportaudio.so", app / "runtime" / "lib" / "libportaudio.so")
    for library in extras.glob("lib/libxcb-*.so.?"):
        place(library, app / "runtime" / LINUX.site_packages / "PySide6/Qt/lib" / library.name)
    place(icon.SVG, app / "meanwhile.svg")

    archive = output / f"meanwhile-{VERSION}-linux-x86_64.tar.zst"
    compress = f"--use-compress-program=zstd -{_ZSTD_LEVEL} -T0"
    anyones = ["--owner=0", "--group=0", "--numeric-owner", "--mode=u=rwX,go=rX"]
    run("tar", "--create", compress, *anyones, "--file", archive, "--directory", stage, app.name)
    return archive


def _assemble(app: Path) -> None:
    runtime.assemble(LINUX, app)
    remove(app / "runtime", "include")
    place(_FILES / "meanwhile", app / "meanwhile")
