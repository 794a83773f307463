"""The words of a page, without its menus and code."""

import codecs
import re
from collections import Counter
from html.parser import HTMLParser

from .fetch import Page

SKIPPED = {"script", "style", "noscript", "template", "svg", "nav", "footer", "aside", "select"}
MAIN = {"main", "article"}
BLOCK = re.compile(
    r"p|div|br|li|tr|h\d|d[dt]|pre|blockquote|section|header|figcaption|main|article"
)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title: list[str] = []
        self.everything: list[str] = []
        self.main: list[str] = []
        self._open: Counter[str] = Counter()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._separate(tag)
        self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        self._separate(tag)
        self._open[tag] = max(0, self._open[tag] - 1)

    def handle_data(self, data: str) -> None:
        self._keep(re.sub(r"\s+", " ", data))

    def _separate(self, tag: str) -> None:
        if BLOCK.fullmatch(tag):
            self._keep("\n")
        elif tag in ("td", "th"):
            self._keep(" ")

    def _keep(self, text: str) -> None:
        if any(self._open[tag] for tag in SKIPPED):
            return
        if self._open["title"]:
            self.title.append(text)
            return
        self.everything.append(text)
        if any(self._open[tag] for tag in MAIN):
            self.main.append(text)


def readable(page: Page) -> str:
    text = _decode(page)
    if page.is_html:
        reader = _Reader()
        reader.feed(text)
        reader.close()
        body = "".join(reader.main).strip() or "".join(reader.everything)
        text = f"{''.join(reader.title)}\n{body}"
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _decode(page: Page) -> str:
    if page.body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return page.body.decode("utf-16", "replace")
    meta = re.search(rb"""(?i)<meta[^>]+charset=["']?([\w-]+)""", page.body[:2048])
    charset = page.charset or (meta[1].decode() if meta else "utf-8")
    try:
        return page.body.decode(charset, "replace").removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        return page.body.decode("utf-8-sig", "replace")
