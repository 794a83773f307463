"""The words of a page, without its menus and code."""

import re

from bs4 import BeautifulSoup, Tag, UnicodeDammit
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString

from .fetch import Page

SKIPPED = {"script", "style", "noscript", "template", "svg", "nav", "footer", "aside", "select"}
BLOCK = re.compile(
    r"p|div|br|li|tr|h\d|d[dt]|pre|blockquote|section|header|figcaption|main|article"
)


def readable(page: Page) -> str:
    declared = page.charset or EncodingDetector.find_declared_encoding(page.body, page.is_html)
    encodings = [declared or "utf-8", "utf-8", "windows-1252"]
    text = UnicodeDammit(page.body, user_encodings=encodings).unicode_markup or ""
    if page.is_html:
        text = _words(BeautifulSoup(re.sub(r"\s+", " ", text), "html.parser"))
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _words(soup: BeautifulSoup) -> str:
    """The title, then the main content if the page marks any, and otherwise everything."""
    parts: dict[str, list[str]] = {"title": [], "main": [], "rest": []}
    # One pass, because editing the tree takes quadratic time where tags are left open.
    pending: list[tuple[object, str]] = [(soup, "rest")]
    while pending:
        node, part = pending.pop()
        if isinstance(node, Tag) and node.name not in SKIPPED:
            part = {"title": "title", "main": "main", "article": "main"}.get(node.name, part)
            gap = "\n" if BLOCK.fullmatch(node.name) else " " * (node.name in ("td", "th"))
            pending += [(each, part) for each in (gap, *reversed(node.contents), gap)]
        elif type(node) in (str, NavigableString):  # not comments or declarations
            parts[part].append(str(node))
    title, main, rest = map("".join, parts.values())
    return f"{title}\n{main.strip() or rest}"
