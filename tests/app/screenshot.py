"""Takes the README's picture: python -m tests.app.screenshot

It is the real app and its built-in tools, with typed turns, a scripted voice and the tests' agent.
"""

import asyncio
import json
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication

from meanwhile.engines.local.understanding.router import Router
from meanwhile_app import main as command
from meanwhile_ui.overlay.view import Overlay
from tests.app.window_rig import App, shows
from tests.fakes.key_stores import MemoryKeyring, no_real_keys
from tests.fakes.local_parts import FakeParts
from tests.support.agent_files import FakeAgents
from tests.support.waiting import until

PICTURE = Path(__file__).parents[2] / "docs" / "screenshot.png"
SCALE = 2
MARGIN = 28
TURNS = {
    "Set a pasta timer for nine minutes.": "9 minutes",
    "Have the agent repair the failing test in shop.": "Running",
    "What is 18 times 24?": "432",
}


async def story(app):
    window = app.window
    window.resize(820, 600)
    window.footer.hide()  # it has no model to name
    await until(lambda: window.session.state == "listening")
    await until(lambda: getattr(window.session.plugins.get("agent:Coder"), "tools", None))
    for words, answer in TURNS.items():
        window.composer.entry.setText(words)
        window.composer.send_button.click()
        await shows(window, answer)
        await until(lambda: window.session.state == "listening")
    await shows(window.conversation, "Do you allow")
    window.body.setSizes([445, 375])
    await asyncio.sleep(2)  # for the layout and the buttons to settle
    front = window.grab()
    (overlay,) = (each for each in QApplication.topLevelWidgets() if isinstance(each, Overlay))
    window.hide()
    overlay.refresh()  # with no screen, the focus goes nowhere else
    await asyncio.sleep(2)
    side_by_side(front, overlay.grab()).save(str(PICTURE))


def side_by_side(*pictures):
    sizes = [picture.deviceIndependentSize() for picture in pictures]
    width = sum(size.width() + MARGIN for size in sizes) + MARGIN
    height = sizes[0].height() + 2 * MARGIN
    canvas = QImage(int(width * SCALE), int(height * SCALE), QImage.Format.Format_RGB32)
    canvas.setDevicePixelRatio(SCALE)
    ground = QLinearGradient(0, 0, width, 0)
    ground.setStops([(0, QColor("#d9d6f7")), (1, QColor("#5145d8"))])
    with QPainter(canvas) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(canvas.rect(), ground)
        left = MARGIN
        for picture, size in zip(pictures, sizes, strict=True):
            area = QRectF(QPointF(left, (height - size.height()) // 2), size)
            outline = QPainterPath()
            outline.addRoundedRect(area, 14, 14)
            painter.setClipPath(outline, Qt.ClipOperation.ReplaceClip)
            painter.drawPixmap(area.topLeft(), picture)
            left += size.width() + MARGIN
    return canvas


def main(home):
    screen = home / "screen.json"
    screen.write_text(json.dumps({"screens": [{"width": 2560, "height": 1600}]}))
    os.environ.update(
        MEANWHILE_HOME=str(home),
        QT_QPA_PLATFORM=f"offscreen:configfile={screen}",
        QT_SCALE_FACTOR=str(SCALE),
    )
    os.environ.pop("DBUS_SESSION_BUS_ADDRESS", None)
    agents, app = FakeAgents(home), App()
    app.parts.language_model = Router(FakeParts(app.parts.script), None)
    agents.write(home / "plugins", Coder=agents.entry(cwd=str(agents.shop)))
    with no_real_keys(MemoryKeyring()), pytest.MonkeyPatch.context() as patch:
        patch.setattr("meanwhile_app.window.first_run._download_size", lambda _: 0)
        command.run(["plugins", "allow", "--yes", "Coder"])

        def launch():
            return SimpleNamespace(status=command.run(["--engine", "local"]))

        app.run(lambda: story(app), launch, patch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
