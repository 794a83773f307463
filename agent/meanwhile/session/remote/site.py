from http import HTTPStatus
from pathlib import Path

from websockets.datastructures import Headers
from websockets.http11 import Response

from meanwhile.session.remote.schema import events_schema
from meanwhile.system.errors import MeanwhileError

_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)


class Site:
    """The files served over HTTP. All are read at the start, so no request names a path on disk."""

    def __init__(self, page: Path | None) -> None:
        self._files = {"/events.schema.json": ("application/schema+json", events_schema().encode())}
        if page is None:
            return
        try:
            self._files["/"] = (_MEDIA_TYPES[".html"], (page / "index.html").read_bytes())
            for file in page.iterdir():
                if file.suffix in _MEDIA_TYPES:
                    self._files[f"/{file.name}"] = (_MEDIA_TYPES[file.suffix], file.read_bytes())
        except OSError as error:
            raise MeanwhileError(
                f"Cannot read the remote page's file {error.filename}: {error.strerror}. "
                "Put it back, or install Meanwhile again."
            ) from error

    def get(self, path: str) -> Response | None:
        if path not in self._files:
            return None
        media_type, body = self._files[path]
        headers = {
            "Content-Type": media_type,
            "Content-Length": str(len(body)),
            "Content-Security-Policy": _POLICY,
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
            "Connection": "close",
        }
        return Response(HTTPStatus.OK, HTTPStatus.OK.phrase, Headers(headers), body)
