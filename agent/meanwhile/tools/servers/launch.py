"""One server's entry, checked and filled in: what to run, or where to connect."""

import difflib
import hashlib
import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import parse_qs, urlsplit

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from meanwhile.system import credentials, keys
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import register_secret
from meanwhile.tools.results import visible
from meanwhile.tools.servers.credentials import Credentials
from meanwhile.tools.servers.variables import (
    INPUT,
    VARIABLE,
    FieldError,
    Input,
    Variables,
    with_home,
)

_SOUNDS_SECRET = re.compile(r"key|token|secret|pass|auth|cookie|credential", re.IGNORECASE)
_HARMLESS_HEADERS = {"accept", "accept-language", "content-type", "user-agent"}
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_OTHER_KEYS = ("command", "args", "env", "envFile", "cwd", "headers", "type", "disabled", "enabled")
_KEYS = {key.lower(): key for key in (*_URL_KEYS, *_OTHER_KEYS)}
_USER_IN_URL = re.compile(r"\w+://[^/?#]*@")
_HTTP = ("http", "streamablehttp")

Text = Annotated[str, BeforeValidator(lambda v: json.dumps(v) if isinstance(v, bool) else v)]


class MissingInputError(MeanwhileError):
    """The user has not yet given a value that a server's entry asks for."""


class Written(BaseModel, extra="allow"):
    """Other apps' own keys pass. Their `autoApprove` and `alwaysAllow` approve nothing here."""

    command: str = ""
    args: list[Text] = []
    env: dict[str, Text] = {}
    env_file: str = Field("", validation_alias="envFile")
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices(*_URL_KEYS))
    headers: dict[str, Text] = {}
    type: str = ""
    disabled: bool = False
    enabled: bool = True
    disabled_tools: list[str] = Field([], validation_alias="disabledTools")


@dataclass(frozen=True)
class Launch:
    """The command or address of one MCP server or agent, with its variables filled in."""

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
    inputs: tuple[Input, ...] = ()
    """What the user must give. Until `with_inputs`, each stands as `${input:ID}` in the rest."""
    passwords: tuple[str, ...] = field(default=(), repr=False)
    """The values of the secret inputs."""

    @property
    def may_sign_in(self) -> bool:
        """OAuth's token would take the place of one that the file gives."""
        has_own = "authorization" in map(str.lower, self.headers) or _USER_IN_URL.match(self.url)
        return self.transport != "stdio" and not has_own

    @property
    def origin(self) -> str:
        """The address up to its path, with any input still unfilled. Empty for a command."""
        return "/".join(self.url.split("/")[:3])

    @property
    def has_own_folder(self) -> bool:
        return self.cwd != Path.home()

    def ready(self, stored: Credentials) -> "Launch":
        """With its inputs filled in and its secrets masked from now on. It may block."""
        launch = self.with_inputs(stored.inputs() if self.inputs else {})
        launch.register_secrets()
        return launch

    def with_inputs(self, values: Mapping[str, str]) -> "Launch":
        if not self.inputs:
            return self
        if missing := [each.id for each in self.inputs if each.id not in values]:
            raise MissingInputError(f"It needs a value for {', '.join(missing)}.")
        given = {f"${{input:{each.id}}}": values[each.id] for each in self.inputs}

        def fill(text: str) -> str:
            return INPUT.sub(lambda match: given.get(match[0], match[0]), text)

        filled = replace(
            self,
            command=tuple(with_home(fill(each)) for each in self.command),
            # Part by part, so that an absolute path takes the place of the plugin folder.
            cwd=Path(*(with_home(fill(part)) for part in self.cwd.parts)),
            env={name: fill(value) for name, value in self.env.items()},
            url=fill(self.url),
            headers={name: fill(value).strip() for name, value in self.headers.items()},
            passwords=tuple(values[each.id] for each in self.inputs if each.password),
        )
        if filled.transport != "stdio":
            _check_remote(filled.url, filled.headers, has_password=bool(filled.passwords))
        return filled

    def register_secrets(self) -> None:
        """Not before the user has allowed it, or a file could have any text hidden from them."""
        found = [*self.passwords, *credentials.secrets_in_command(self.command)]
        for name, value in (*self.env.items(), *self.headers.items(), ("", self.url)):
            found += credentials.secrets_in_command([value])
            if credentials.is_secret(name, value):
                found.append(value)
        for secret in found:
            register_secret(secret)


def launch_of(written: Written, variables: Variables) -> Launch:
    for key in written.model_extra or ():
        if meant := difflib.get_close_matches(key.strip().lower(), _KEYS, n=1, cutoff=0.8):
            raise FieldError(key, f'there is no setting "{key}". Did you mean "{_KEYS[meant[0]]}"?')
    if bool(written.command.strip()) == bool(written.url.strip()):
        raise FieldError("", 'it needs either a "command" or a "url".')
    kind = re.sub(r"[-_ ]", "", written.type.lower())
    if kind not in (("", *_HTTP, "sse", "remote") if written.url else ("", "stdio", "local")):
        raise FieldError(
            "type", f'"type" is "{written.type}". Use "stdio" for a command, "http" for a url.'
        )
    if written.url:
        launch = _remote(written, variables, "sse" if kind == "sse" else "http")
    else:
        launch = _local(written, variables)
    return replace(launch, inputs=tuple(variables.inputs.values()))


def _local(written: Written, variables: Variables) -> Launch:
    command = (
        with_home(variables.fill("command", written.command.strip())),
        *(with_home(variables.fill("args", each)) for each in written.args),
    )
    # Not the plugin folder by default: a plugin named calendar.py would break a Python server.
    cwd = variables.path("cwd", written.cwd) if written.cwd else Path.home()
    shown = [
        shlex.join(credentials.command_without_credentials([written.command, *written.args])),
        *([f"in {written.cwd}"] if written.cwd else []),
        *(f"with {name}={_masked(name, value)}" for name, value in written.env.items()),
    ]
    agreed: list[object] = [command, cwd, written.env]
    env = {name: variables.fill("env", value) for name, value in written.env.items()}
    if written.env_file:
        from_file = variables.read_env_file(written.env_file)
        shown.append(f"with {', '.join(from_file) or 'nothing'} from {written.env_file}")
        agreed += [variables.env_file, sorted(from_file)]
        env = from_file | env
    return Launch("stdio", visible(shown), _hash(*agreed), command, cwd, env)


def _remote(written: Written, variables: Variables, transport: Literal["http", "sse"]) -> Launch:
    url = variables.fill("url", written.url).strip()
    headers = {
        name: variables.fill("headers", value).strip() for name, value in written.headers.items()
    }
    if not INPUT.search(url):  # or else it is checked once the user has given it
        _check_remote(url, {name: INPUT.sub("", value) for name, value in headers.items()})
    shown = [
        credentials.without_credentials(written.url),
        *(f"with {name}: {_masked(name, value)}" for name, value in written.headers.items()),
    ]
    return Launch(transport, visible(shown), _hash(url, written.headers), url=url, headers=headers)


def _check_remote(url: str, headers: dict[str, str], *, has_password: bool = False) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise FieldError("url", '"url" must start with http:// or https://.')
    for name, value in headers.items():
        if not re.fullmatch(r"[\w-]+: [ -~]*", f"{name}: {value}", re.ASCII):
            raise FieldError("headers", f'the header "{name}" has unusual characters in it.')
    try:
        keys.host_of(url)
        in_query = any(map(_SOUNDS_SECRET.search, parse_qs(urlsplit(url).query)))
        has_secret = in_query or {name.lower() for name in headers} - _HARMLESS_HEADERS
        keys.check_key(url, "secret" if has_secret or has_password else None)
    except MeanwhileError as error:
        raise FieldError("url", str(error)) from None


def _masked(name: str, value: str) -> str:
    """Which of the user's variables a server gets is part of what they agree to."""
    if not (_SOUNDS_SECRET.search(name) or credentials.is_secret(name, value)):
        return credentials.without_credentials(value)
    return " ".join(match[0] for match in VARIABLE.finditer(value)) or credentials.HIDDEN


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
