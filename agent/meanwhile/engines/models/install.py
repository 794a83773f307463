"""Turning a source on the hub into a model's folder, which appears whole or not at all."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from meanwhile.engines.models import hub, manifest
from meanwhile.engines.models.catalog import Source
from meanwhile.engines.models.progress import Progress
from meanwhile.system.errors import MeanwhileError

# An upper bound on a converted model's size, as a share of its source's.
_CONVERTED_SHARE = {None: 0, "Q4_0": 0.32, "Q8_0": 0.55, "whisper": 0.32}
_SPARE_BYTES = 20_000_000


Check = Callable[[Path], str | None]
"""Tries a model, and says what it got wrong, if anything."""


class FailedCheckError(Exception):
    """The model does not work on this computer, and has been deleted. Another may do."""


def install(source: Source, folder: Path, progress: Progress, check: Check | None = None) -> None:
    """The caller holds the lock on `folder`. Downloads outlive a failure, to be resumed."""
    downloads = folder.with_name(f"{folder.name}.download")
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    files = _fetch(source, downloads, progress)
    draft.mkdir()
    try:
        if source.conversion:
            model = _convert(source, files, downloads, draft, progress)
        else:
            model = next(iter(files))
            for name, path in files.items():
                _link_or_copy(path, draft / name, may_link=path.parent == downloads)
        if check and source.needs_check:
            progress.begin("loading", total=None)
            if fault := check(draft / model):
                shutil.rmtree(downloads, ignore_errors=True)
                raise FailedCheckError(fault)
        for path in draft.iterdir():
            with path.open("r+b") as file:  # or a power cut could leave a manifest of lost data
                os.fsync(file.fileno())
        manifest.record(draft, model)
        if folder.exists():
            shutil.rmtree(folder)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(downloads, ignore_errors=True)


def _fetch(source: Source, downloads: Path, progress: Progress) -> dict[str, Path]:
    with hub.connect() as client:
        remote = [hub.describe(client, source.repo, path, progress.pause) for path in source.files]
        cached = {file.name: path for file in remote if (path := hub.find_in_hub_cache(file))}
        wanted = {file: downloads / file.partial_name for file in remote if file.name not in cached}
        downloads.mkdir(exist_ok=True)
        for outdated in set(downloads.iterdir()) - set(wanted.values()):
            outdated.unlink()
        total = sum(file.size for file in remote)
        missing = sum(file.size - hub.size_of(path) for file, path in wanted.items())
        copied = 0 if source.conversion else sum(map(hub.size_of, cached.values()))
        _check_space(downloads, missing + copied + total * _CONVERTED_SHARE[source.conversion])
        progress.begin("downloading", total, done=total - missing)
        for file, path in wanted.items():
            hub.download(client, file, path, progress)
    return {file.name: cached.get(file.name) or wanted[file] for file in remote}


def _check_space(folder: Path, needed: float) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed + _SPARE_BYTES:
        raise MeanwhileError(
            f"The disk is too full for {folder.stem}: it needs "
            f"{(needed + _SPARE_BYTES) / 1e6:,.0f} MB in {folder.parent}, and {free / 1e6:,.0f} MB "
            "is free. Free some space, or set HF_HOME to a folder on another disk."
        )


def _link_or_copy(path: Path, target: Path, may_link: bool) -> None:
    """Not a move, so that a failure in a later step does not cost the download."""
    if may_link:
        with suppress(OSError):  # some file systems have no links
            target.hardlink_to(path)
            return
    shutil.copyfile(path, target)


def _convert(
    source: Source, files: Mapping[str, Path], downloads: Path, draft: Path, progress: Progress
) -> str:
    """Fill `draft`, and return the name in it that a loader opens."""
    try:
        # The converters' libraries are slow to import, and needed once.
        if source.conversion == "whisper":
            from meanwhile.engines.models import convert_whisper

            convert_whisper.convert(files, draft, progress)
            return "."
        from meanwhile.engines.models import convert_llama

        name = f"{Path(source.repo).name}-{source.conversion}.gguf"
        convert_llama.convert(files, draft / name, str(source.conversion), progress)
        return name
    except (OSError, MeanwhileError):
        raise
    except Exception as error:  # the tokenizers library raises bare exceptions
        shutil.rmtree(downloads, ignore_errors=True)
        raise MeanwhileError(
            f"The files of {source.repo} could not be converted ({error!r}). "
            "Try again; if it happens again, update Meanwhile or choose another model."
        ) from error
