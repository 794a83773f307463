"""Which requests get in. Any web page can reach loopback, so loopback alone is no guard."""

import hmac
import re
from urllib.parse import parse_qs

from websockets.http11 import Request

_LOOPBACK_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)


def why_foreign(request: Request) -> str | None:
    """Why this looks like another site's doing, if it does."""
    # Host stops a site that points its own name at 127.0.0.1. A tunnel may change the port.
    host = _LOOPBACK_HOST.fullmatch(",".join(request.headers.get_all("Host")))
    if host is None:
        return "The Host header must be 127.0.0.1 or localhost."
    own = {f"http://{name}{host[1] or ''}" for name in ("127.0.0.1", "localhost")}
    if not own.issuperset(request.headers.get_all("Origin")):
        return "Pages from another origin may not connect. Send no Origin header, or this one's."
    return None


def shows_token(request: Request, token: str) -> bool:
    # A token has no spaces, so a space here was a "+" that the client did not escape.
    query = parse_qs(request.path.partition("?")[2])
    shown = [each.replace(" ", "+") for each in query.get("token", [])]
    for header in request.headers.get_all("Authorization"):
        scheme, _, credentials = header.partition(" ")
        if scheme.lower() == "bearer":
            shown.append(credentials.strip())
    return any(hmac.compare_digest(each.encode(errors="replace"), token.encode()) for each in shown)
