"""A server's inputs and OAuth tokens, in the system keyring. Everything here blocks."""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from meanwhile.tools.servers.jsonc import ServerError

_SERVICE = "Meanwhile MCP servers"
_PART = 1_000
"""Characters in one keyring item. Windows takes 1,280, and tokens with their details are longer."""
_LOCK_PATIENCE = 60


class KeyringText:
    """A text of any length in the keyring, which the window and the command line may share."""

    def __init__(self, account: str, lock: Path, advice: str) -> None:
        self._account, self._lock, self._advice = account, lock, advice

    def read(self) -> str:
        with self._locked():
            return "".join(self._parts())

    def update(self, change: Callable[[str], str]) -> None:
        """No other process reads or writes meanwhile. An empty text leaves no item behind."""
        import keyring

        with self._locked():
            old = self._parts()
            text = change("".join(old))
            new = [text[start : start + _PART] for start in range(0, len(text), _PART)]
            for index, part in enumerate(new):
                keyring.set_password(_SERVICE, f"{self._account}/{index}", part)
            for index in reversed(range(len(new), len(old))):
                keyring.delete_password(_SERVICE, f"{self._account}/{index}")

    def _parts(self) -> list[str]:
        import keyring

        parts: list[str] = []
        for index in itertools.count():
            if not (part := keyring.get_password(_SERVICE, f"{self._account}/{index}")):
                break
            parts.append(part)
        return parts

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with FileLock(self._lock, timeout=_LOCK_PATIENCE):
                yield
        except Exception as error:  # each backend has errors of its own
            raise ServerError(
                f"The system keyring is missing or locked ({type(error).__name__}). "
                f"Unlock it, or {self._advice}."
            ) from None


class Credentials:
    """What the keyring holds for one server. Another server never gets it, whatever it asks for."""

    def __init__(self, server: str, origin: str, state_dir: Path) -> None:
        """Inputs that were given for one `origin` are not known to a server at another."""
        self._origin = origin
        lock = state_dir / "keyring.lock"
        self.tokens = KeyringText(f"{server}/tokens", lock, 'put a token in "headers"')
        self._inputs = KeyringText(f"{server}/inputs", lock, "write ${env:NAME} for the input")

    def inputs(self) -> dict[str, str]:
        return self._values(self._inputs.read())

    def save_inputs(self, changes: Mapping[str, str | None]) -> None:
        """None removes a value."""

        def change(stored: str) -> str:
            values = {k: v for k, v in {**self._values(stored), **changes}.items() if v is not None}
            return json.dumps({self._origin: values}) if values else ""

        self._inputs.update(change)

    def _values(self, stored: str) -> dict[str, str]:
        try:
            return dict(json.loads(stored).get(self._origin, {}))
        except ValueError:  # there are none, or a crash cut the writing short, so the user is asked
            return {}
