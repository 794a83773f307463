"""What the user's choice of model means: a name, a file on the hub, or a file of their own."""

import os
import re
from pathlib import Path

from meanwhile.engines.models.catalog import CATALOG, Model, Role, Source, defaults
from meanwhile.system.errors import MeanwhileError

_SEGMENT = r"\w(?:[\w.-]{0,94}\w)?"
_HUB_FILE = re.compile(
    rf"(?!.*(?:--|\.\.|\.git/))({_SEGMENT}/{_SEGMENT})((?:/\w[\w.+-]*)+)", re.ASCII
)
_SUFFIXES: dict[Role, str] = {"language": ".gguf", "voice": ".onnx"}


def interpret(role: Role, choice: str | None) -> tuple[Model, ...] | Path:
    """The models to try in order, or the user's own file."""
    if choice is None:
        return defaults(role)
    for model in CATALOG[role]:
        if choice.lower() in model.names:
            return (model,)
    path = Path(os.path.expanduser(choice))  # noqa: PTH111  # Path's raises for an unknown ~user
    if choice and os.path.exists(path):  # noqa: PTH110  # Path's raises for an impossible name
        _check_own_file(role, path)
        return path.absolute()
    suffix = _SUFFIXES.get(role)
    if suffix and choice.endswith(suffix) and (match := _HUB_FILE.fullmatch(choice)):
        repo, file = match[1], match[2].lstrip("/")
        files = (file, f"{file}.json") if role == "voice" else (file,)
        return (Model(choice, "none", (Source(repo, files),)),)
    names = ", ".join(name for model in CATALOG[role] for name in model.names)
    others = (
        f"a file on the hub (owner/repo/file{suffix}) or the path of a {suffix} file"
        if suffix
        else "or the path of a CTranslate2 Whisper folder"
    )
    raise MeanwhileError(f"There is no {role} model or file {choice!r}. Use {names}, {others}.")


def _check_own_file(role: Role, path: Path) -> None:
    if role != "language":
        return
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise MeanwhileError(
            f"{path} cannot be read ({error.strerror}). Choose a readable .gguf file."
        ) from error
    if magic != b"GGUF":
        raise MeanwhileError(
            f"{path} is damaged or is not a GGUF model. Download it again, or choose another."
        )
