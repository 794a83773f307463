"""Draws the app's icon in the form that a file's name asks for."""

import struct
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from meanwhile_packaging.project import SOURCE, BuildError

SVG = SOURCE / "resources" / "icons" / "meanwhile.svg"


def draw(target: Path, size: int) -> None:
    reader = QImageReader(str(SVG))
    reader.setScaledSize(QSize(size, size))
    target.parent.mkdir(parents=True, exist_ok=True)
    if not reader.read().save(str(target)):
        raise BuildError(f"Qt could not write the icon {target.name}.")


def draw_for_mac(target: Path) -> None:
    """Qt's own .icns has a faulty table of contents. This one is a single PNG, and needs none."""
    png = target.with_suffix(".png")
    draw(png, 512)
    entry = b"ic09" + struct.pack(">I", 8 + png.stat().st_size) + png.read_bytes()
    target.write_bytes(b"icns" + struct.pack(">I", 8 + len(entry)) + entry)
    png.unlink()
