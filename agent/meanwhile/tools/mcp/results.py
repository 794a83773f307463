"""What a server's tool returned, in words. Imports the SDK."""

import mcp_types as types

from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.results import as_json, cut, result_value
from meanwhile.tools.source import Outcome


def outcome_of(result: types.CallToolResult, wants_value: bool) -> Outcome:
    text = "\n".join(map(_describe, result.content))
    data = result.structured_content
    if not text and data is not None:
        text = as_json(data)
    if result.is_error:
        return Outcome("error", cut(text) or "The server reported an error, and gave no reason.")
    try:
        value = result_value(text if data is None else data) if wants_value else None
    except MeanwhileError as error:
        return Outcome("error", str(error))
    return Outcome("done", cut(text), value=value)


def _describe(block: types.ContentBlock) -> str:
    match block:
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
