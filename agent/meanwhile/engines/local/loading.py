"""Fetches and loads the local engine's real parts, and reports how far it has got."""

import asyncio
import ctypes
import logging
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from meanwhile.core.events import Event, ModelUpdated
from meanwhile.engines.local.cached_voice import CachedVoice
from meanwhile.engines.local.language.profiles import profile_of
from meanwhile.engines.local.model_check import first_fault
from meanwhile.engines.local.parts import LanguageModel, Parts, Prompt, Recogniser, Voice
from meanwhile.engines.models.catalog import Role
from meanwhile.engines.models.voices import KOKORO_SPEAKERS
from meanwhile.engines.options import SpeechChoices
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders
from meanwhile.system.threads import in_model_thread, in_thread

if TYPE_CHECKING:
    from meanwhile.engines.local.understanding.closeness import Embedder
    from meanwhile.engines.local.voice_choice import Preview

logger = logging.getLogger(__name__)

SERVER_TOOLS_IN_FULL = 80
BUILTIN_TOOLS_IN_FULL = 56
"""In the usual JSON a tool takes about 110 tokens, and the built-in model has 12,288."""

T = TypeVar("T")
Report = Callable[[Event], None]


class PartsLoader:
    """`url` names the user's own model server, which takes the built-in model's place."""

    def __init__(self, model: str | None, url: str | None, speech: SpeechChoices) -> None:
        self._model, self._url, self._speech = model, url, speech

    async def load(self, prompt: Prompt, report: Report) -> Parts:
        # One after another: a first run then has one download to show, and memory peaks lower.
        voice = await self._load_voice(report)
        recogniser = await self.load_recogniser(report)
        return Parts(recogniser, await self.load_model(prompt, report), voice, captions=True)

    async def load_recogniser(self, report: Report) -> Recogniser:
        open_recogniser = partial(_open_recogniser, self._speech.language)
        return await _load_part("recogniser", open_recogniser, report)

    async def load_model(self, prompt: Prompt, report: Report) -> LanguageModel:
        """The language model alone, started."""
        embedder = await _load_embedder(report)
        bare, loading, most_in_full = await self._open_model(report)
        model = await in_thread(_routed, bare, embedder, most_in_full)
        try:
            report(loading)
            await model.start(prompt)
        except BaseException:
            await model.close()
            raise
        name = getattr(bare, "model", None) or loading.name  # a server's is known only now
        report(ModelUpdated(role="language", name=name, stage="ready", note=loading.note))
        return model

    async def _load_voice(self, report: Report) -> Voice:
        speech = self._speech
        name = await _cancellably(in_model_thread, partial(_choose_voice, speech), report)
        try:
            return await _load_part("voice", partial(_open_voice, speech.speed, name), report, name)
        except MeanwhileError as error:
            if name.lower() not in KOKORO_SPEAKERS:
                raise
            note = f"{name} cannot speak, so another voice does. {error}"
        name = SpeechChoices(speech.language).local_voice
        voice = await _load_part("voice", partial(_open_voice, speech.speed, name), report, name)
        report(ModelUpdated(role="voice", name=name, stage="ready", note=note))
        return voice

    async def _open_model(self, report: Report) -> tuple[LanguageModel, ModelUpdated, int | None]:
        if self._url:
            from meanwhile.engines.local.language.server import ServerModel

            name = self._model or "your server's model"
            loading = ModelUpdated(role="language", name=name, stage="loading")
            key = await in_thread(keys.find_key, self._url, None)
            return ServerModel(self._url, self._model, key), loading, SERVER_TOOLS_IN_FULL
        return await open_builtin_model(self._model, report)


async def open_builtin_model(
    name: str | None, report: Report
) -> tuple[LanguageModel, ModelUpdated, int | None]:
    """The model, its event, and how many tools it can be shown in full."""
    path, loading = await _obtain("language", name, report)
    most_in_full = None if profile_of(path).template else BUILTIN_TOOLS_IN_FULL
    return await in_thread(builtin_model, path), loading, most_in_full


def builtin_model(path: Path) -> LanguageModel:
    from meanwhile.engines.local.language.builtin import BuiltinModel
    from meanwhile.engines.local.language.native import NativeFormat
    from meanwhile.engines.local.understanding.guided import GuidedFormat

    tool_format = GuidedFormat if profile_of(path).template else NativeFormat
    return BuiltinModel(path, Folders.find().cache, tool_format)


def check_model(path: Path) -> str | None:
    """What a language model gets wrong in a short check on this computer, if anything. Blocks."""
    return asyncio.run(first_fault(builtin_model(path)))


async def _load_part(
    role: Role, open_part: Callable[[Path], T], report: Report, choice: str | None = None
) -> T:
    path, loading = await _obtain(role, choice, report)
    report(loading)
    part: T = await in_model_thread(_open_leanly, open_part, path)
    report(ModelUpdated(role=role, name=loading.name, stage="ready", note=loading.note))
    return part


def _open_leanly(open_part: Callable[[Path], T], path: Path) -> T:
    part = open_part(path)
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)  # or glibc keeps the copies of weights that loading freed
    return part


async def _load_embedder(report: Report) -> "Embedder | None":
    """The assistant works without it, as it only tips the language model's choice."""
    try:
        return await _load_part("embedder", _open_embedder, report)
    except Exception as error:
        logger.warning("There is no embedder: %s", error)
        note = f"The language model chooses tools alone, which is less exact. {error}"
        report(ModelUpdated(role="embedder", name="none", stage="ready", note=note))
        return None


async def _obtain(role: Role, choice: str | None, report: Report) -> tuple[Path, ModelUpdated]:
    def obtain(report: Report, cancelled: threading.Event) -> tuple[Path, ModelUpdated]:
        from meanwhile.engines.models import store

        files = store.obtain(role, choice, report, cancelled, check=check_model)
        return files.path, ModelUpdated(
            role=role, name=files.name, stage="loading", note=files.note
        )

    return await _cancellably(in_thread, obtain, report)


async def preview_voice(speech: SpeechChoices, report: Report) -> "Preview":
    return await _cancellably(in_model_thread, partial(_preview, speech), report)


async def _cancellably(
    run: Callable[..., asyncio.Future[T]],
    work: Callable[[Report, threading.Event], T],
    report: Report,
) -> T:
    """`work` gets a `report` for its thread, and an event that is set once it is cancelled."""
    loop, cancelled = asyncio.get_running_loop(), threading.Event()

    def report_from_thread(event: Event) -> None:
        if not cancelled.is_set():
            loop.call_soon_threadsafe(report, event)

    try:
        return await run(work, report_from_thread, cancelled)
    finally:
        cancelled.set()


# The model libraries take seconds to import, so that happens in the loading thread too.


def _routed(model: LanguageModel, embedder: "Embedder | None", most: int | None) -> LanguageModel:
    from meanwhile.engines.local.understanding.router import Router

    return Router(model, embedder, most)


def _open_embedder(path: Path) -> "Embedder":
    from meanwhile.engines.local.understanding.closeness import Embedder

    return Embedder(path)


def _choose_voice(speech: SpeechChoices, report: Report, cancelled: threading.Event) -> str:
    from meanwhile.engines.local.voice_choice import choose_voice

    return choose_voice(speech, report, cancelled)


def _preview(speech: SpeechChoices, report: Report, cancelled: threading.Event) -> "Preview":
    from meanwhile.engines.local.voice_choice import preview

    return preview(speech, report, cancelled)


def _open_voice(speed: float, name: str, path: Path) -> Voice:
    from meanwhile.engines.local.voice_choice import open_voice

    return CachedVoice(open_voice(speed, name, path))


def _open_recogniser(language: str, path: Path) -> Recogniser:
    from meanwhile.engines.local.recogniser import WhisperRecogniser

    return WhisperRecogniser(path, language)
