"""Finds the secrets in text that nobody has marked: addresses, arguments, variables, headers."""

import base64
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from urllib.parse import unquote, unquote_plus

HIDDEN = "(hidden)"

_SECRET_NAME = re.compile(
    r"(key|token|secret|pass(word|wd|phrase)?|pwd|auth(orization)?|cookie|credentials?)(?![a-z])"
    r"|(?<![a-z])(pat|pw|sig|signature)(?![a-z])",
    re.IGNORECASE,
)
_SHORTEST_KEY = 6
_SWITCHES = {"true", "false", "yes", "no", "on", "off", "none", "bearer", "basic"}
_RANDOM = r"(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z])[\w+=-]{20,}"
_IN_URL = re.compile(r"://(?:[^\s/:@]*:(?P<value>[^\s/]+)|(?P<user>[^\s/:@]{16,}))@")
_IN_PATH = re.compile(rf"/({_RANDOM})(?![^/?])")
_SCHEME = re.compile(r"\b(?:Bearer|Basic) +(?P<value>[\w.~+/=-]+)", re.IGNORECASE)
_PAIR = re.compile(r"""(?<![\w-])(?=([\w-]+)["']?[=:] ?["']?(?P<value>[^\s"'&;,]+))""")
_PLAIN_VALUE = re.compile(r"[\w.~+/=%@!#*^:-]+")


def is_secret(name: str, value: str) -> bool:
    """Whether a variable, header or option is named like a secret, or has a random value."""
    if value.lower() in _SWITCHES or (os.path.isabs(value) and os.path.exists(value)):  # noqa: PTH110, PTH117 (they never raise)
        return False
    if _SECRET_NAME.search(name):  # a short "key" is a project's or a column's
        return len(value) >= _SHORTEST_KEY or bool(re.search("pass|pw|secret", name.lower()))
    # A model needs the ids that a server's results hold.
    return bool(re.fullmatch(_RANDOM, value)) and not name.lower().endswith("id")


def secrets_in(text: str) -> Iterator[str]:
    """An address's password, a `Bearer` token, and values as in `token=…` or `"password": "…"`."""
    for start, end in _spans(text):
        found = text[start:end]
        yield from {found, unquote(found), unquote_plus(found)}
        if text[:start].rstrip().lower().endswith("basic"):
            with suppress(ValueError):
                yield base64.b64decode(found).decode().partition(":")[2]


def secrets_in_url(url: str) -> Iterator[str]:
    """Some services put the key in the path."""
    yield from secrets_in(url)
    yield from _IN_PATH.findall(url)


def secrets_in_command(words: Sequence[str]) -> Iterator[str]:
    for before, word in pairwise(["", *words]):
        if _is_secret_option(before, word):
            yield word
        yield from secrets_in_url(word) if "://" in word else secrets_in(word)


def without_credentials(text: str) -> str:
    """For text that the user must judge. It hides by place alone, and never anything like code."""
    for start, end in sorted(set(_spans(text)), reverse=True):
        if _PLAIN_VALUE.fullmatch(text[start:end]):
            text = text[:start] + HIDDEN + text[end:]
    return text


def command_without_credentials(words: Sequence[str]) -> list[str]:
    return [
        HIDDEN
        if _is_secret_option(before, word) and _PLAIN_VALUE.fullmatch(word)
        else without_credentials(word)
        for before, word in pairwise(["", *words])
    ]


def _is_secret_option(option: str, value: str) -> bool:
    is_option = re.fullmatch(r"--[\w-]+", option) and not value.startswith("-")
    return bool(is_option and _SECRET_NAME.search(option)) and is_secret(option, value)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for match in _IN_URL.finditer(text):
        yield match.span("value" if match["value"] else "user")
    for match in _SCHEME.finditer(text):
        yield match.span("value")
    for match in _PAIR.finditer(text):
        is_user = text[: match.start()].endswith("://")  # as in https://x-access-token:…@host
        if not is_user and _SECRET_NAME.search(match[1]) and is_secret(match[1], match["value"]):
            yield match.span("value")
