"""Run by a package's own Python: fails if a part that the app or a plugin needs is not there."""

import importlib
import importlib.metadata
import pkgutil
import shutil
import ssl
import subprocess
import sys
import sysconfig
import traceback
import unittest
import zoneinfo

# Not for importing: they open a browser or a window, print, or are the interpreter's own tests.
SHOWS = {"antigravity", "this", "idlelib", "turtledemo", "test"}
WINDOWS_ONLY = {"msilib", "msvcrt", "nt", "winreg", "winsound"}
POSIX_ONLY = {"crypt", "curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource"}
POSIX_ONLY |= {"syslog", "termios", "tty"}
LINUX_ONLY = {"nis", "ossaudiodev", "spwd"}
ELSEWHERE = {
    "linux": WINDOWS_ONLY,
    "darwin": WINDOWS_ONLY | LINUX_ONLY,
    "win32": POSIX_ONLY | LINUX_ONLY,
}[sys.platform]


def import_unless_for_another_system(name: str) -> None:
    try:
        importlib.import_module(name)
    except AssertionError as error:
        line = traceback.extract_tb(error.__traceback__)[-1].line or ""
        if not line.startswith("assert sys.platform"):
            raise


class Package(unittest.TestCase):
    def import_all(self, names: set[str]) -> None:
        assert names
        for name in sorted(names):
            if not name.rpartition(".")[2].startswith("_"):
                with self.subTest(name):
                    import_unless_for_another_system(name)

    def test_the_standard_library(self) -> None:
        self.import_all(set(sys.stdlib_module_names) - SHOWS - ELSEWHERE)

    def test_the_app(self) -> None:
        for name in ("meanwhile", "meanwhile_app", "meanwhile_ui"):
            modules = pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}.")
            self.import_all({module.name for module in modules})

    def test_qt(self) -> None:
        modules = pkgutil.iter_modules(importlib.import_module("PySide6").__path__, "PySide6.")
        self.import_all({module.name for module in modules if ".Qt" in module.name})

    def test_certificates_and_time_zones(self) -> None:
        assert ssl.create_default_context().get_ca_certs()
        assert "Europe/Oslo" in zoneinfo.available_timezones()

    def test_the_keyring_finds_its_back_ends(self) -> None:
        back_ends = importlib.metadata.entry_points(group="keyring.backends")
        assert {"SecretService", "macOS", "Windows"} <= back_ends.names

    def test_the_script_sandbox_finds_its_program(self) -> None:
        program = shutil.which("monty", path=sysconfig.get_path("scripts"))  # where it looks
        assert program
        subprocess.run([program, "--version"], check=True, capture_output=True)

    def test_child_processes_run_modules(self) -> None:
        for module in ("pip", "meanwhile_app"):
            command = [sys.executable, "-P", "-m", module, "--version"]
            subprocess.run(command, check=True, capture_output=True)

    def test_child_processes_ignore_the_users_own_packages(self) -> None:
        command = [sys.executable, "-c", "import site; print(site.ENABLE_USER_SITE)"]
        assert subprocess.check_output(command, text=True).strip() == "False"


if __name__ == "__main__":
    unittest.main(warnings="ignore")
