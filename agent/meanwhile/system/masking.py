"""Keeps secrets out of all that a model, an event, the store, a log or the screen gets.

A source of tools calls `register_secret` before its tool can use the secret. The runner masks all
that a call reports, the bus every event, and `results.cut` a text before it cuts it. What a child
process prints goes through a `StreamMask`. Secrets are known to the whole process, and for good:
one tool may print another's, or one that has since been replaced.
"""

import copy
import dataclasses
import functools
import html
import logging
import operator
import re
import threading
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from meanwhile.system.credentials import HIDDEN, secrets_in

T = TypeVar("T")

SHORTEST_SECRET = 3
_WHOLE_WORD_BELOW = 6
"""A shorter secret is hidden only where it stands alone, or it would eat into other words."""
_SHORTEST_PART = 8
_SHORT_TEXT = 200
_ELLIPSES = ("...", "…")
_ESCAPES = {"\n": r"\\+n", "\r": r"\\+r", "\t": r"\\+t", " ": r"\+"}
_IDENTIFIERS = re.compile(
    r"(.*_)?ids?|type|kind|status|state|stage|role|reason|name|source|plugin|tools?"
)
"""Fields that programs act on. A server's password may well be its own name."""


class _Secret:
    def __init__(self, value: str) -> None:
        self.forms = {value, quote(value, safe=""), quote(value), quote_plus(value)}
        pattern = "".join(map(_spellings, value))
        if len(value) < _WHOLE_WORD_BELOW:
            pattern = rf"(?:(?<![^\W_])|(?<=%\w\w)|(?<=\\[nrt])){pattern}(?![^\W_])"
        self.whole = re.compile(pattern)

    def parts_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Where its beginning or its end is left, after someone else has cut the text."""
        for form in (each for each in self.forms if len(each) > _SHORTEST_PART):
            for start in _places(form[:_SHORTEST_PART], text):
                end = start + _shared(form, text[start : start + len(form)])
                is_cut = end == len(text) or text.startswith(_ELLIPSES, end)
                if is_cut or _is_no_word(text[start:end]):
                    yield start, end
            for place in _places(form[-_SHORTEST_PART:], text):
                end = place + _SHORTEST_PART
                start = end - _shared(form[::-1], text[max(0, end - len(form)) : end][::-1])
                is_cut = start == 0 or text.endswith(_ELLIPSES, 0, start)
                if is_cut or _is_no_word(text[start:end]):
                    yield start, end


_secrets: dict[str, _Secret] = {}
_registering = threading.RLock()
watchers: list[Callable[[str], None]] = []
"""Each is called with a new secret, before `register_secret` returns."""


def register_secret(value: str) -> None:
    """Mask `value` from now on, and any password or token inside it. Works from any thread."""
    value = value.encode(errors="replace").decode().strip()
    with _registering:
        for each in (value, *secrets_in(value)):
            if len(each) >= SHORTEST_SECRET and each not in _secrets and each not in HIDDEN:
                _secrets[each] = _Secret(each)
                for watcher in watchers:
                    watcher(each)


def mask(text: str) -> str:
    """`text` with each secret hidden, whether plain, URL-encoded, escaped or cut short."""
    if not _secrets or (len(text) < _SHORT_TEXT and not _any_trace(_known()).search(text)):
        return text
    text = _mask_whole(text)
    return _hide(text, [span for each in _known() for span in each.parts_in(text)])


def masked(value: T) -> T:
    """`mask` for all text in JSON data, dataclasses and models. A copy only if it had a secret."""
    return _masked(value) if _secrets else value


def mask_log_record(record: logging.LogRecord) -> bool:
    """A filter for a logger or a handler."""
    if _secrets:
        if (message := mask(record.getMessage())) != record.getMessage():
            record.msg, record.args = message, ()
        if record.exc_info:
            record.exc_text = mask(logging.Formatter().formatException(record.exc_info))
    return True


class StreamMask:
    """Masks text that comes in pieces, by holding back an end that may begin a secret."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, piece: str) -> str:
        text = _mask_whole(self._held + piece)
        end = len(text)
        for form in (form for each in _known() for form in each.forms):
            places = _places(form[0], text, max(0, len(text) - len(form)))
            end = min(end, next((at for at in places if form.startswith(text[at:])), end))
        self._held = text[end:]
        return mask(text[:end])

    def flush(self) -> str:
        held, self._held = self._held, ""
        return mask(held)


def _known() -> tuple[_Secret, ...]:
    return tuple(_secrets.values())


@functools.lru_cache(maxsize=1)
def _any_trace(secrets: tuple[_Secret, ...]) -> re.Pattern[str]:
    """One search rules out a short text, of which a result's data may have 100,000."""
    forms = [form for each in secrets for form in each.forms]
    ends = {end for form in forms for end in (form[:_SHORTEST_PART], form[-_SHORTEST_PART:])}
    return re.compile("|".join([*(each.whole.pattern for each in secrets), *map(re.escape, ends)]))


def _mask_whole(text: str) -> str:
    return _hide(text, [found.span() for each in _known() for found in each.whole.finditer(text)])


def _hide(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], HIDDEN]
        done = max(done, end)
    return "".join(pieces) + text[done:] if pieces else text


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return mask(value)
    if type(value) in (list, tuple):
        items = list(map(_masked, value))
        return value if all(map(operator.is_, items, value)) else type(value)(items)
    if isinstance(value, dict):
        keys, items = list(map(_masked, value)), list(map(_masked, value.values()))
        is_same = all(map(operator.is_, [*keys, *items], [*value, *value.values()]))
        return value if is_same else dict(zip(keys, items, strict=True))
    kind, result = type(value), value
    names = kind.__dataclass_fields__ if dataclasses.is_dataclass(kind) else ()
    for name in names or getattr(kind, "model_fields", ()):
        field = getattr(value, name)
        if not _IDENTIFIERS.fullmatch(name) and (new := _masked(field)) is not field:
            result = copy.copy(result)
            object.__setattr__(result, name, new)  # they are frozen
    return result


def _spellings(character: str) -> str:
    """A pattern for it as itself, and as a URL, JSON, `repr` or HTML would have it."""
    if character.isascii() and character.isalnum():
        return character
    in_url = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode())
    units = re.findall("....", character.encode("utf-16be").hex())
    in_json = "".join(rf"\\{{1,2}}u{unit}" for unit in units)
    in_bytes = "".join(rf"\\{{1,2}}x{byte:02x}" for byte in character.encode())
    forms = [rf"\\{{0,3}}{re.escape(character)}", f"(?i:{in_url}|{in_json}|{in_bytes})"]
    if character in _ESCAPES:
        forms.append(_ESCAPES[character])
    if (entity := html.escape(character)) != character:
        forms.insert(0, entity)
    return f"(?:{'|'.join(forms)})"


def _places(part: str, text: str, start: int = 0) -> Iterator[int]:
    while (start := text.find(part, start)) >= 0:
        yield start
        start += 1


def _shared(first: str, second: str) -> int:
    return len(list(takewhile(bool, map(operator.eq, first, second))))


def _is_no_word(part: str) -> bool:
    """A secret may begin like ordinary text, as "password1" or "https://…" do."""
    return any(map(str.isdigit, part)) and any(map(str.isalpha, part))
