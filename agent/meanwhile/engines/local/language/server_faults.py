"""Checks a model server's address, and puts its failures into words for the user."""

import contextlib
import re
from collections.abc import Iterator

import httpx2

from meanwhile.engines.local.language.transport import RefusedError, UnreachableError
from meanwhile.system import keys
from meanwhile.system.credentials import without_credentials
from meanwhile.system.errors import MeanwhileError

_OVERFLOW = re.compile(r"context[ _](size|length|window)|maximum context|too long|n_ctx")
_NO_TOOLS = re.compile(r"support\w* tool|tool[- _]choice|tool-call-parser|--jinja")
_NO_MODEL = re.compile(r"model.*not (found|exist)|model_not_found|invalid model")


def is_overflow(error: RefusedError) -> bool:
    return bool(_OVERFLOW.search(error.clues))


def is_missing_model(error: RefusedError) -> bool:
    return bool(_NO_MODEL.search(error.clues))


def base_url(url: str, key: str | None) -> str:
    try:
        parsed = httpx2.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        valid = parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 65536
    except httpx2.InvalidURL:
        valid = False
    if not valid:
        shown = without_credentials(url)
        raise MeanwhileError(f"{shown!r} is not a server's address. Try http://localhost:11434.")
    keys.check_key(url, key)
    path = parsed.path.rstrip("/").removesuffix("/chat/completions")
    return str(parsed.copy_with(path=path if re.search(r"/v\d", path) else f"{path}/v1"))


@contextlib.contextmanager
def explained(base: str, model: str | None) -> Iterator[None]:
    server = f"The model server at {httpx2.URL(base).copy_with(userinfo=b'', query=None)}"
    try:
        yield
    except UnreachableError as error:
        advice = error.advice or "Start it, or check the address."
        raise MeanwhileError(f"{server} does not answer ({error}). {advice}") from error
    except RefusedError as error:
        raise MeanwhileError(f"{server} {_fault(error, model)}") from error


def _fault(error: RefusedError, model: str | None) -> str:
    if error.status in (401, 403):
        return "did not accept the key, or needs one. Check the key."
    if is_overflow(error):
        return "has too small a context for the tools. Enlarge it there, or remove some plugins."
    if _NO_TOOLS.search(error.clues):
        return f"cannot call tools with {model} ({error}). Turn that on, or choose another model."
    if model and is_missing_model(error):
        return f"has no model named {model}. Install it there, or choose another model."
    if error.status in (429, 529):
        return f"is busy, or the account's limit is reached ({error}). Try again later."
    if error.status in (404, 405) or 300 <= error.status < 400:
        return f"offers no OpenAI-compatible API (status {error.status}). Check the address."
    return f"reported an error ({error}). Its log may say more."
