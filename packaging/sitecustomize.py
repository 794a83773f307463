"""Fits the packaged Python to the computer that it finds itself on. Every process runs this."""

import os
import sys
from pathlib import Path

if sys.platform == "win32":
    os.add_dll_directory(str(Path(sys.prefix, "Library", "bin")))
    # These belong to a Python of the user's own, and would reach the app's child processes.
    os.environ["PYTHONNOUSERSITE"] = "1"
    if sys.flags.isolated:
        os.environ.pop("PYTHONHOME", None)
        os.environ.pop("PYTHONPATH", None)
    for name in ("stdout", "stderr"):  # pythonw.exe has neither
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
else:
    # OpenSSL would look in the folder that it was built for.
    for bundle in (
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    ):
        if Path(bundle).exists():
            os.environ.setdefault("SSL_CERT_FILE", bundle)
            break
    # So would zoneinfo and curses.
    os.environ.setdefault("PYTHONTZPATH", "/usr/share/zoneinfo")
    os.environ.setdefault("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo")
