"""One server's entry, checked and filled in: what to run, or where to connect."""

import difflib
import hashlib
import json
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import parse_qs, urlsplit

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from meanwhile.system import credentials, keys
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import register_secret

_VARIABLE = re.compile(r"\$\{(?:(\w+):(?!-))?([^}]*?)(?::-([^}]*))?\}")
_OUR_SECRETS = re.compile("|".join([*keys.KEY_VARIABLES, "MEANWHILE_.*(KEY|TOKEN)"]), re.IGNORECASE)
_SOUNDS_SECRET = re.compile(r"key|token|secret|pass|auth|cookie|credential", re.IGNORECASE)
_HARMLESS_HEADERS = {"accept", "accept-language", "content-type", "user-agent"}
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_KEYS = ("command", "args", "env", "cwd", "headers", "type", "disabled", "enabled", *_URL_KEYS)
_HTTP = ("http", "streamablehttp")

Text = Annotated[str, BeforeValidator(lambda v: json.dumps(v) if isinstance(v, bool) else v)]


class FieldError(MeanwhileError):
    """A fault in one field of a server's entry."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Written(BaseModel, extra="allow"):
    """Other apps' own keys pass. Their `autoApprove` and `alwaysAllow` approve nothing here."""

    command: str = ""
    args: list[Text] = []
    env: dict[str, Text] = {}
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices(*_URL_KEYS))
    headers: dict[str, Text] = {}
    type: str = ""
    disabled: bool = False
    enabled: bool = True
    disabled_tools: list[str] = Field([], validation_alias="disabledTools")


@dataclass(frozen=True)
class Launch:
    """The command or address of one MCP server, with its variables filled in."""

    transport: Literal["stdio", "http", "sse"]
    shown: str
    """What the user agrees to. Variables are not filled in, and secrets are left out."""
    fingerprint: str
    """Changes when what the user agreed to does."""
    command: tuple[str, ...] = field(default=(), repr=False)
    cwd: Path = Path()
    env: dict[str, str] = field(default_factory=dict, repr=False)
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    def register_secrets(self) -> None:
        """Not before the user has allowed it, or a file could have any text hidden from them."""
        found = [*credentials.secrets_in_command(self.command)]
        for name, value in (*self.env.items(), *self.headers.items(), ("", self.url)):
            found += credentials.secrets_in_command([value])
            if credentials.is_secret(name, value):
                found.append(value)
        for secret in found:
            register_secret(secret)


def launch_of(written: Written, folder: Path) -> Launch:
    for key in written.model_extra or ():
        if key == "envFile":
            raise FieldError(key, '"envFile" is not supported. Put the variables under "env".')
        if meant := difflib.get_close_matches(key.strip().lower(), _KEYS, n=1, cutoff=0.8):
            raise FieldError(key, f'there is no setting "{key}". Did you mean "{meant[0]}"?')
    if bool(written.command.strip()) == bool(written.url.strip()):
        raise FieldError("", 'it needs either a "command" or a "url".')
    kind = re.sub(r"[-_ ]", "", written.type.lower())
    if kind not in (("", *_HTTP, "sse", "remote") if written.url else ("", "stdio", "local")):
        raise FieldError(
            "type", f'"type" is "{written.type}". Use "stdio" for a command, "http" for a url.'
        )
    if written.url:
        return _remote(written, "sse" if kind == "sse" else "http")
    return _local(written, folder)


def _local(written: Written, folder: Path) -> Launch:
    command = (
        _home(_filled("command", written.command.strip())),
        *(_home(_filled("args", each)) for each in written.args),
    )
    # Not the plugin folder by default: a plugin named calendar.py would break a Python server.
    cwd = folder / _home(_filled("cwd", written.cwd)) if written.cwd else Path.home()
    shown = [
        shlex.join(credentials.command_without_credentials([written.command, *written.args])),
        *([f"in {written.cwd}"] if written.cwd else []),
        *(f"with {name}={_masked(name, value)}" for name, value in written.env.items()),
    ]
    env = {name: _filled("env", value) for name, value in written.env.items()}
    return Launch("stdio", _visible(shown), _hash(command, cwd, written.env), command, cwd, env)


def _remote(written: Written, transport: Literal["http", "sse"]) -> Launch:
    url = _filled("url", written.url).strip()
    headers = {name: _filled("headers", value).strip() for name, value in written.headers.items()}
    if not url.lower().startswith(("http://", "https://")):
        raise FieldError("url", '"url" must start with http:// or https://.')
    for name, value in headers.items():
        if not re.fullmatch(r"[\w-]+: [ -~]*", f"{name}: {value}", re.ASCII):
            raise FieldError("headers", f'the header "{name}" has unusual characters in it.')
    try:
        keys.host_of(url)
        in_query = any(map(_SOUNDS_SECRET.search, parse_qs(urlsplit(url).query)))
        has_secret = in_query or {name.lower() for name in headers} - _HARMLESS_HEADERS
        keys.check_key(url, "secret" if has_secret else None)
    except MeanwhileError as error:
        raise FieldError("url", str(error)) from None
    shown = [
        credentials.without_credentials(written.url),
        *(f"with {name}: {_masked(name, value)}" for name, value in written.headers.items()),
    ]
    return Launch(transport, _visible(shown), _hash(url, written.headers), url=url, headers=headers)


def _filled(key: str, text: str) -> str:
    def fill(match: re.Match[str]) -> str:
        kind, name, default = match.groups()
        known = {"userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}
        if kind is None and name in known:
            return known[name]
        if kind not in (None, "env") or name.startswith("workspace"):
            raise FieldError(key, f"{match[0]} has no meaning here. Write the value in its place.")
        if _OUR_SECRETS.fullmatch(name):
            raise FieldError(
                key, f"{name} is kept from servers. Give this one a variable of another name."
            )
        if (value := os.environ.get(name) or default) is None:
            raise FieldError(key, f"the environment variable {name} is not set.")
        return str(value)

    return _VARIABLE.sub(fill, text)


def _home(text: str) -> str:
    return str(Path.home()) + text[1:] if re.match(r"~($|[/\\])", text) else text


def _masked(name: str, value: str) -> str:
    """Which of the user's variables a server gets is part of what they agree to."""
    if not (_SOUNDS_SECRET.search(name) or credentials.is_secret(name, value)):
        return credentials.without_credentials(value)
    return " ".join(match[0] for match in _VARIABLE.finditer(value)) or credentials.HIDDEN


def _visible(lines: list[str]) -> str:
    """Control characters could hide a part of the command from the one who approves it."""
    return "\n".join(
        "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
        for line in lines
    )


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
