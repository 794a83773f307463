"""The words of a page, without its menus and code."""

import re

from bs4 import BeautifulSoup, UnicodeDammit
from bs4.dammit import EncodingDetector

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
    for tag in soup.find_all(SKIPPED):
        tag.extract()
    title = soup.title.extract().get_text() if soup.title else ""
    for tag in soup.find_all():
        if gap := "\n" if BLOCK.fullmatch(tag.name) else " " * (tag.name in ("td", "th")):
            tag.insert(0, gap)
            tag.append(gap)
    marked = soup.find_all(["main", "article"])
    main = "".join(tag.get_text() for tag in marked if not tag.find_parent(["main", "article"]))
    return f"{title}\n{main.strip() or soup.get_text()}"
