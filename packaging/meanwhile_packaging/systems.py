"""The systems that get a package, and where things are in each one's Python."""

from dataclasses import dataclass

PYTHON = "3.11"
OLDEST_GLIBC = "2.35"
OLDEST_MACOS = "15.0"


@dataclass(frozen=True)
class System:
    """An operating system and processor that a package is built for."""

    name: str
    sys_platform: str
    conda_platform: str
    wheel_platform: str
    interpreter: str
    library: str
    scripts: str

    @property
    def site_packages(self) -> str:
        return f"{self.library}/site-packages"


_POSIX = (f"bin/python{PYTHON}", f"lib/python{PYTHON}", "bin")
_MANYLINUX = f"x86_64-manylinux_{OLDEST_GLIBC.replace('.', '_')}"

LINUX = System("Linux x86-64", "linux", "linux-64", _MANYLINUX, *_POSIX)
MACOS = System("macOS arm64", "darwin", "osx-arm64", "aarch64-apple-darwin", *_POSIX)
WINDOWS = System(
    "Windows x64", "win32", "win-64", "x86_64-pc-windows-msvc", "python.exe", "Lib", "Scripts"
)
