"""What an entry takes from elsewhere: `${...}` variables, an `envFile`, and the user's inputs."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.text_files import read_text

VARIABLE = re.compile(r"\$\{(?:(\w+):(?!-))?([^}]*?)(?::-([^}]*))?\}")
INPUT = re.compile(r"\$\{input:([^}]*)\}")
_OUR_SECRETS = re.compile("|".join([*keys.KEY_VARIABLES, "MEANWHILE_.*(KEY|TOKEN)"]), re.IGNORECASE)


class FieldError(MeanwhileError):
    """A fault in one field of a server's entry."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class _Option(BaseModel, frozen=True):
    value: str


class Input(BaseModel, frozen=True):
    """A value that a file has us ask the user for, as VS Code declares it under `inputs`."""

    id: str
    description: str = ""
    password: bool = False
    default: str | None = None
    options: tuple[str | _Option, ...] = ()

    @property
    def choices(self) -> list[str]:
        return [each if isinstance(each, str) else each.value for each in self.options]


class Variables:
    """Fills in one entry's variables, and notes the inputs and the `envFile` that it uses."""

    def __init__(self, file: Path, declared: Mapping[str, Input]) -> None:
        self.inputs: dict[str, Input] = {}
        self.env_file: Path | None = None
        self._folder = file.parent
        self._declared = declared
        self._known = {"userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}
        if (holder := file.resolve().parent).name in (".vscode", ".cursor"):
            project = holder.parent
            self._known |= {
                "workspaceFolder": str(project),
                "workspaceFolderBasename": project.name,
            }

    def fill(self, key: str, text: str) -> str:
        """An `${input:...}` stays as it is, because its value is read only at the launch."""
        return VARIABLE.sub(lambda match: self._value(key, match), text)

    def path(self, key: str, text: str) -> Path:
        return self._folder / with_home(self.fill(key, text))

    def read_env_file(self, text: str) -> dict[str, str]:
        """Values are taken as written: expanding them could hand a server one of our keys."""
        from dotenv.parser import parse_stream

        if INPUT.search(text):
            raise FieldError("envFile", '"envFile" cannot hold an input. Write the path.')
        path = self.env_file = self.path("envFile", text)
        if not os.path.isfile(path):  # noqa: PTH113 (never raises)
            raise FieldError("envFile", f'there is no file {path}. Correct "envFile".')
        try:
            lines = list(parse_stream(io.StringIO(read_text(path))))
        except MeanwhileError as error:
            raise FieldError("envFile", str(error)) from None
        for each in lines:
            if each.error:
                written = each.original.string  # with the blank lines before it
                line = each.original.line + written.removesuffix(written.lstrip()).count("\n")
                raise FieldError("envFile", f"line {line} of {path} is not NAME=value.")
        return {each.key: each.value for each in lines if each.key and each.value is not None}

    def _value(self, key: str, match: re.Match[str]) -> str:
        kind, name, default = match.groups()
        if kind is None and name in self._known:
            return self._known[name]
        if asked := INPUT.fullmatch(match[0]):
            name = asked[1]
            self.inputs[name] = self._declared.get(name) or Input(id=name, password=True)
            return match[0]
        if kind not in (None, "env") or name.startswith("workspace"):
            raise FieldError(key, f"{match[0]} has no meaning here. Write the value in its place.")
        if _OUR_SECRETS.fullmatch(name):
            raise FieldError(
                key, f"{name} is kept from servers. Give this one a variable of another name."
            )
        if (value := os.environ.get(name) or default) is None:
            raise FieldError(key, f"the environment variable {name} is not set.")
        return str(value)


def with_home(text: str) -> str:
    return str(Path.home()) + text[1:] if re.match(r"~($|[/\\])", text) else text
