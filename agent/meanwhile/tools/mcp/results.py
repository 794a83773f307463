"""What a server's tool returned, in words. Imports the SDK."""

import json
import re
from collections.abc import Sequence

import mcp_types as types

from meanwhile.core.conductor import stock_replies
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools import tool_result
from meanwhile.tools.results import MAX_RESULT_CHARACTERS, as_json, cut, result_value
from meanwhile.tools.source import Outcome

MAX_PICTURE_CHARACTERS = 4_000_000
"""Of all pictures of one result, in base64: 3 MB."""

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_WORD = re.compile(r"-?\w+(?:\.\w+)*|\[\]|\{\}")


def outcome_of(result: types.CallToolResult, wants_value: bool) -> Outcome:
    blocks = [_describe(block) for block in result.content]
    text = "\n".join(blocks)
    data = result.structured_content
    if not text and data is not None:
        text = as_json(data)
    elif data not in (None, {}) and not _is_repeated(data, blocks):
        encoded = as_json(data)
        room = max(MAX_RESULT_CHARACTERS - len(encoded) - 1, MAX_RESULT_CHARACTERS // 2)
        text = f"{cut(text, room)}\n{encoded}"
    pictures = _pictures(result.content)
    if result.is_error:
        message = cut(text) or "The server reported an error, and gave no reason."
        return Outcome("error", message, show="\n\n".join(pictures))
    try:
        value = result_value(text if data is None else data) if wants_value else None
    except MeanwhileError as error:
        return Outcome("error", str(error))
    words = "\n".join(_describe(block) for block in result.content if not _picture(block))
    plain = tool_result.outcome_of(words or data)
    say = plain.say
    if pictures and not plain.show:
        say = words.strip() or stock_replies.without_words(failed=False, shows=True)
    show = "\n\n".join(filter(None, [plain.show, *pictures]))
    return Outcome("done", cut(text), value=value, say=cut(say), show=show)


def _pictures(blocks: Sequence[types.ContentBlock]) -> list[str]:
    """As Markdown, for as many as there is room."""
    found, room = [], MAX_PICTURE_CHARACTERS
    for picture in filter(None, map(_picture, blocks)):
        fits = len(picture) <= room
        room -= len(picture) * fits
        found.append(picture if fits else "*A picture was too large to show.*")
    return found


def _picture(block: types.ContentBlock) -> str:
    match block:
        case (
            types.ImageContent(mime_type=kind, data=data)
            | types.EmbeddedResource(resource=types.BlobResourceContents(mime_type=kind, blob=data))
        ) if kind in _PICTURE_TYPES and _BASE64.fullmatch(data):
            return f"![Picture](data:{kind};base64,{''.join(data.split())})"
    return ""


def _is_repeated(data: object, blocks: list[str]) -> bool:
    """Whether the text holds the data already: as JSON, or in all of its names and values."""
    text, parsed = "\n".join(blocks), [_parsed(block) for block in blocks]
    if data in parsed:
        return True
    if isinstance(data, dict) and len(data) == 1:  # SDKs wrap what is no object: {"result": 7}
        (inner,) = data.values()
        if not isinstance(inner, bool) and inner in (text, blocks, parsed, *parsed):
            return True
    return _words(as_json(data)) <= _words(text)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _describe(block: types.ContentBlock) -> str:
    match block:
        case _ if _picture(block):
            return "[a picture, for the user's screen]"
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return _attachment(block.type, block.mime_type, block.data)
        case types.ResourceLink():
            return f"[link: {block.title or block.name}, {block.uri}]"
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.EmbeddedResource(resource=types.BlobResourceContents() as file):
            return _attachment(f"file {file.uri}", file.mime_type, file.blob)
    return f"[{block.type}, not shown]"


def _attachment(what: str, kind: str | None, base64: str) -> str:
    kilobytes = max(1, round(len(base64) * 3 / 4 / 1000))
    return f"[{what}: {kind or 'unknown type'}, {kilobytes:,} kB, not shown]"
