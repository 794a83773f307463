"""Draws every page of the window, to be looked at: `python -m tests.ui.gallery FOLDER [WORD…]`.

Each is drawn light and dark, at its smallest size and at its usual size at 200%. The files named
`sheet-*` hold them all, those at 200% halved. Words narrow it to the scenes with those names.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import qasync
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPalette
from PySide6.QtWidgets import QApplication

from tests.fakes.key_stores import MemoryKeyring, no_real_keys
from tests.ui.scenes import SCENES, pages

SCALES = {"smallest": 1, "double": 2}
PALETTES = {"light": "#efefef", "dark": "#2b2b2b"}
SHEET_WIDTH = 2170
GAP, CAPTION = 10, 20


async def draw(folder, size, scenes):
    pictures = {}
    for theme, colour in PALETTES.items():
        QApplication.setPalette(QPalette(QColor(colour)))
        with tempfile.TemporaryDirectory() as home:
            os.environ["MEANWHILE_HOME"] = home
            async for name, widget in pages(scenes, Path(home), smallest=size == "smallest"):
                picture = widget.grab().toImage()
                picture.save(str(folder / f"{name}-{theme}-{size}.png"))
                pictures.setdefault(name, []).append(picture)
    for number, sheet in enumerate(contact_sheets(pictures), 1):
        sheet.save(str(folder / f"sheet-{size}-{number:02}.png"))


def contact_sheets(pictures):
    """Light stands above dark."""
    sheet, left = None, 0
    for name, (light, dark) in pictures.items():
        size = light.deviceIndependentSize().toSize()
        if sheet is None or left + size.width() > SHEET_WIDTH:
            if sheet:
                yield sheet
            height = 2 * max(each.deviceIndependentSize().height() for each, _ in pictures.values())
            sheet = QImage(SHEET_WIDTH, int(height) + CAPTION + GAP, QImage.Format.Format_RGB32)
            sheet.fill(QColor("#909090"))
            left = 0
        with QPainter(sheet) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.GlobalColor.black)
            painter.drawText(left + 2, CAPTION - 5, name)
            for top, picture in ((CAPTION, light), (CAPTION + size.height() + GAP, dark)):
                painter.drawImage(QRect(QPoint(left, top), size), picture)
        left += size.width() + GAP
    yield sheet


def main(folder, *words):
    Path(folder).mkdir(parents=True, exist_ok=True)
    if size := os.environ.get("GALLERY_SIZE"):
        scenes = [scene for scene in SCENES if not words or scene.__name__ in words]
        application = QApplication([])
        with (
            no_real_keys(MemoryKeyring()),
            asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(application)) as runner,
        ):
            runner.get_loop().run_until_complete(draw(Path(folder), size, scenes))
        return
    for size, scale in SCALES.items():  # Qt reads its scale only once
        variables = {"GALLERY_SIZE": size, "QT_SCALE_FACTOR": str(scale)}
        command = [sys.executable, "-m", "tests.ui.gallery", folder, *words]
        subprocess.run(command, env=os.environ | variables, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
