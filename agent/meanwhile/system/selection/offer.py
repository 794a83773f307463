"""What each system's reader returns, and what they share."""

from typing import NamedTuple

MAX_BYTES = 1_000_000
"""The rest of a longer selection is not read."""
SECRET_TYPE = "x-kde-passwordManagerHint"
"""On Linux, password managers offer this type beside a secret."""
SECRET = "That text is a password manager's, so I leave it alone."
NO_ANSWER = "The app in front did not hand over its text in time. Try again."


class Offer(NamedTuple):
    """The text as a system gives it, which may be empty."""

    text: str = ""
    app: str = ""
    is_clipboard: bool = False
