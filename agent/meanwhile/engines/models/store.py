"""Where models come from and where they are kept. docs/user/models.md describes the behaviour."""

import errno
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import constants

from meanwhile.core.events import ModelUpdated
from meanwhile.engines.models import manifest
from meanwhile.engines.models.catalog import Model, Role
from meanwhile.engines.models.choices import interpret
from meanwhile.engines.models.hub import RefusedError, UnavailableError
from meanwhile.engines.models.install import Check, FailedCheckError, install
from meanwhile.engines.models.manifest import DamagedError
from meanwhile.engines.models.progress import Progress
from meanwhile.system.errors import MeanwhileError


@dataclass(frozen=True)
class ModelFiles:
    name: str
    path: Path
    """A GGUF file, a Whisper folder, or an .onnx file with its .json file beside it."""
    note: str | None = None
    """Why this is not the preferred model, if it is not."""


def cache_folder() -> Path:
    # Assets are the cache's place for derived files, but whoever moves the hub's part wants
    # large files to go there.
    moved = "HF_HUB_CACHE" in os.environ
    return Path(constants.HF_HUB_CACHE if moved else constants.HF_ASSETS_CACHE) / "meanwhile"


def locate(role: Role, choice: str | None = None) -> ModelFiles | None:
    """The model that `obtain` would return without the network, if there is one."""
    models = interpret(role, choice)
    if isinstance(models, Path):
        return ModelFiles(models.name, models)
    try:
        with _disk_errors_explained():
            return next(filter(None, (_installed(model, models) for model in models)), None)
    except DamagedError as damage:
        raise MeanwhileError(
            f"The {role} model is damaged: {damage}. Run `meanwhile models pull` to replace it."
        ) from damage


def obtain(
    role: Role,
    choice: str | None,
    report: Callable[[ModelUpdated], None],
    cancelled: threading.Event,
    refresh: bool = False,
    check: Check | None = None,
) -> ModelFiles:
    """A model that is ready to load, downloaded if need be. Blocks.

    With `refresh`, better models are tried again even though a fallback is installed.
    A default that was never run with Meanwhile must pass `check`, or the next is taken.
    Setting `cancelled` makes this raise `SetupCancelledError`.
    """
    models = interpret(role, choice)
    if isinstance(models, Path):
        return ModelFiles(models.name, models)
    damage = ""
    with _disk_errors_explained():
        for model in models:
            try:
                found = _installed(model, models)
            except DamagedError as error:
                damage = damage or f"The {role} model is damaged: {error}. "
                continue
            if found and not damage and (model is models[0] or not refresh):
                return found
        for model in models:
            progress = Progress(role, model.name, _note(model, models), report, cancelled)
            try:
                if found := _get(model, models, progress, None if choice else check):
                    return found
            except UnavailableError as error:
                raise MeanwhileError(
                    f"{damage}Could not download {model.name}: {error}. {error.advice} "
                    "Then try again; the download carries on where it stopped."
                ) from error
        refused = ", ".join(
            f"{m.name} ({_record(m, '.refused') or _record(m, '.failed')})"
            for m in to_fetch(models)
        )
    raise MeanwhileError(
        f"{damage}{constants.ENDPOINT} refused {refused}. Check the name, log in with "
        "`hf auth login` if the model is restricted, set HF_ENDPOINT to a mirror that has it, "
        "or choose a model file on this computer."
    )


def to_fetch(models: Sequence[Model]) -> Sequence[Model]:
    """Those that may be downloaded: one that was asked for, or today's defaults."""
    return [model for model in models if len(models) == 1 or model.default_on != "installed"]


def _get(
    model: Model, models: Sequence[Model], progress: Progress, check: Check | None
) -> ModelFiles | None:
    """The model, from the first of its sources that the hub serves."""
    with _locked(model, progress):
        with suppress(DamagedError):
            if found := _installed(model, models):  # perhaps by the process that we waited for
                return found
        for source in model.sources if model in to_fetch(models) or _path(model).is_dir() else ():
            if check and source.needs_check and _record(model, ".failed"):
                continue  # choosing it by name fetches it all the same
            try:
                install(source, _path(model), progress, check)
            except FailedCheckError as fault:
                _path(model, ".failed").write_text(str(fault), encoding="utf-8")
            except RefusedError as refusal:
                _path(model, ".refused").write_text(str(refusal), encoding="utf-8")
            else:
                _path(model, ".refused").unlink(missing_ok=True)
                return _installed(model, models)
    return None


def _path(model: Model, suffix: str = "") -> Path:
    return cache_folder() / (model.name.replace("/", "--") + suffix)


def _installed(model: Model, models: Sequence[Model]) -> ModelFiles | None:
    if not _path(model).is_dir():
        return None
    return ModelFiles(model.name, manifest.verify(_path(model)), _note(model, models))


def _record(model: Model, suffix: str) -> str | None:
    record = _path(model, suffix)
    return record.read_text(encoding="utf-8", errors="replace") if record.is_file() else None


def _why_not(model: Model) -> str:
    if fault := _record(model, ".failed"):
        return f"{model.name} failed a check on this computer ({fault})"
    if refusal := _record(model, ".refused"):
        return f"the model hub refused {model.name} ({refusal})"
    return f"{model.name} is not downloaded"


def _note(model: Model, models: Sequence[Model]) -> str | None:
    better = [each for each in models[: models.index(model)] if each in to_fetch(models)]
    reasons = [_why_not(each) for each in better]
    if not reasons:
        return None
    return (
        f"Using {model.name} because {' and '.join(reasons)}. "
        f"`meanwhile models pull` tries to get {better[0].name}."
    )


@contextmanager
def _locked(model: Model, progress: Progress) -> Iterator[None]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    lock = FileLock(_path(model, ".lock"))
    announced = False
    while not lock.is_locked:
        progress.pause(0)
        try:
            lock.acquire(timeout=0.1)
        except Timeout:
            if not announced:  # another process is downloading it
                progress.begin("downloading", total=None)
                announced = True
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _disk_errors_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise MeanwhileError(
                f"The disk that holds {cache_folder()} is full. Free some space and try again, "
                "or set HF_HOME to a folder on another disk."
            ) from error
        raise MeanwhileError(
            f"Models cannot be kept in {cache_folder()} ({error}). Make that folder writable, "
            "or set HF_HOME to one that is."
        ) from error
