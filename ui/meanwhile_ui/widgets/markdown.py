"""Markdown from a stranger, drawn safely: its HTML stays text, and nothing is fetched."""

import base64
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from PySide6.QtCore import QBuffer, QByteArray, QEvent, QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QImageReader,
    QMouseEvent,
    QTextDocument,
    QWheelEvent,
)

from meanwhile_ui import theme
from meanwhile_ui.widgets.text import Paragraph

_MOST_PICTURES = 12
_MOST_PICTURE_BYTES = 20_000_000
_LARGEST_PICTURE = QSize(1200, 1200)
_PICTURE_FORMATS = (b"png", b"jpeg", b"gif", b"webp")
_DIFF_TONES = {"+": "good", "-": "bad", "@": "accent"}
_LONGEST_LINE = 1_000
"""Qt takes minutes to wrap one huge line."""
_MOST_CELLS = 3_000
"""Qt takes seconds to lay out more, so then tables stay lines of text."""


class MarkdownView(Paragraph):
    """What a tool shows. It is as tall as its content."""

    def __init__(self) -> None:
        self._markdown = ""
        super().__init__()
        self.setAccessibleName("Shown by the tool")
        self.setUndoRedoEnabled(False)

    def display(self, markdown: str) -> None:
        if markdown != self._markdown:
            self._markdown = markdown
            self._rewrite()

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        return None  # the document already has each picture that may be shown

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._markdown and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._rewrite()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # it is the panel's

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        address = self.anchorAt(event.position().toPoint())
        is_click = (
            event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection()
        )
        if address and is_click:
            QDesktopServices.openUrl(QUrl(address))

    def _rewrite(self) -> None:
        parser = MarkdownIt("commonmark", {"html": False}, renderer_cls=_Renderer)
        parser.enable(["table", "strikethrough"])
        parser.validateLink = lambda url: True  # type: ignore[method-assign]  # _Renderer decides
        pictures: list[QImage] = []
        tokens = parser.parse(self._markdown)
        if sum(token.type in ("th_open", "td_open") for token in tokens) > _MOST_CELLS:
            parser.options["breaks"] = True
            tokens = parser.disable("table").parse(self._markdown)
        html = parser.renderer.render(tokens, parser.options, {"pictures": pictures})
        self.clear()
        self.document().setIndentWidth(18)
        self.document().setDefaultStyleSheet(theme.markdown_sheet())
        for number, picture in enumerate(pictures):
            kind = QTextDocument.ResourceType.ImageResource
            self.document().addResource(kind, QUrl(f"picture:{number}"), picture)
        self.setHtml(html)
        self._forget_sizes()


class _Renderer(RendererHTML):
    """Each method writes the token of its name as the HTML that Qt knows."""

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        is_diff = tokens[idx].info.strip() in ("diff", "patch")
        colours, lines = theme.colours(), []
        for line in tokens[idx].content.rstrip("\n").expandtabs(4).split("\n"):
            text = escape(line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE))
            tone = _DIFF_TONES.get(line[:1]) if is_diff else None
            lines.append(f'<span style="color: {colours[tone]}">{text}</span>' if tone else text)
        code = "\n".join(lines)
        return f'<table width="100%"><tr><td class="code"><pre>{code}</pre></td></tr></table>'

    code_block = fence

    def table_open(self, *_: Any) -> str:
        return '<table width="100%" cellspacing="0" class="data">'

    def thead_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        end = next(at for at in range(idx, len(tokens)) if tokens[at].type == "thead_close")
        if not any(token.content for token in tokens[idx:end]):
            for token in tokens[idx + 1 : end]:
                token.hidden = True
        return "<thead>"

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        address = env["address"] = str(tokens[idx].attrGet("href"))
        opens = address.lower().startswith(("http://", "https://"))
        return f'<a href="{escape(address)}">' if opens else "<a>"

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        is_shown = tokens[idx].markup == "autolink" and tokens[idx - 1].content == env["address"]
        return "</a>" if is_shown else f"</a> {_aside(env['address'])}"

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Mapping[str, Any]) -> str:
        source, pictures = str(tokens[idx].attrGet("src")), env["pictures"]
        picture = _picture(source) if len(pictures) < _MOST_PICTURES else QImage()
        if picture.isNull():
            where = "" if source.startswith("data:") else f": {source}"
            return f"{escape(tokens[idx].content)} {_aside(f'picture not shown{where}')}"
        pictures.append(picture)
        return f'<img src="picture:{len(pictures) - 1}" style="max-width: 100%">'


def _aside(text: str) -> str:
    return f'<span class="aside">({escape(text[:_LONGEST_LINE])})</span>'


def _picture(source: str) -> QImage:
    try:
        buffer = QBuffer()
        buffer.setData(QByteArray(_bytes_at(source)))
    except (OSError, ValueError):
        return QImage()
    reader = QImageReader(buffer)
    if reader.format().data() not in _PICTURE_FORMATS:  # an SVG can refer to other files
        return QImage()
    if (size := reader.size()) != size.boundedTo(_LARGEST_PICTURE):
        reader.setScaledSize(size.scaled(_LARGEST_PICTURE, Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()


def _bytes_at(source: str) -> bytes:
    if source.startswith("data:"):
        return base64.b64decode(unquote(source.partition(";base64,")[2]))
    name = QUrl(source).toLocalFile() if source.startswith("file:") else unquote(source)
    path = Path(name)
    # Windows would fetch //host/share over the network.
    is_local = path.is_absolute() and not name.replace("\\", "/").startswith("//")
    if is_local and path.is_file() and path.stat().st_size <= _MOST_PICTURE_BYTES:
        return path.read_bytes()
    return b""
