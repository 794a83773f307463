"""Why a connection ended, in words for the user. Each message follows the server's name."""

import re

BAD_KEY = "did not accept the key, or needs one. Check the key."
NO_QUOTA = "says that the account has no quota or credit left. Check its plan and billing."
UNKNOWN_MODEL = "does not offer this model. Check the model's name and the address."

_FINAL_CLUES = {
    r"api[ _-]?key|unauthenticated|unauthorized|unregistered caller": BAD_KEY,
    r"quota|resource.*exhausted|credit_balance|billing|account_deactivated": NO_QUOTA,
    r"model_not_found|invalid_model|deployment_?not_?found"
    r"|model.*(not (found|exist|supported))|unknown model": UNKNOWN_MODEL,
}


class LinkError(Exception):
    """The connection is of no more use."""


class DroppedError(LinkError):
    """The connection was lost, and a new one may work."""


class RefusedError(LinkError):
    """The server refused, and would refuse a new connection too."""


def refusal_in(clues: str) -> RefusedError | None:
    """The server's words are not passed on, as they may quote part of the key."""
    if re.search("rate[_ ]limit", clues, re.IGNORECASE):  # its advice mentions quotas and keys
        return None
    for pattern, message in _FINAL_CLUES.items():
        if re.search(pattern, clues, re.IGNORECASE):
            return RefusedError(message)
    return None


def handshake_fault(status: int, body: str) -> LinkError:
    if refusal := refusal_in(body):
        return refusal
    if status in (401, 403):
        return RefusedError(BAD_KEY)
    if status == 404:
        return RefusedError(UNKNOWN_MODEL)
    if status in (408, 429) or status >= 500:
        return DroppedError(f"status {status}")
    return RefusedError(f"refused the connection (status {status}). Check the address.")
