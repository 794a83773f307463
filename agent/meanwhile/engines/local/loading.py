"""Fetches and loads the local engine's real parts, and reports how far it has got."""

import asyncio
import logging
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from meanwhile.core.events import Event, ModelUpdated
from meanwhile.engines.local.cached_voice import CachedVoice
from meanwhile.engines.local.parts import LanguageModel, Parts, Prompt, Recogniser, Voice
from meanwhile.engines.models.catalog import Role
from meanwhile.engines.options import SpeechChoices
from meanwhile.system import keys
from meanwhile.system.folders import Folders
from meanwhile.system.threads import in_model_thread, in_thread

if TYPE_CHECKING:
    from meanwhile.engines.local.understanding.embedder import Embedder

logger = logging.getLogger(__name__)

T = TypeVar("T")
Report = Callable[[Event], None]


class PartsLoader:
    """`url` names the user's own model server, which takes the built-in model's place."""

    def __init__(self, model: str | None, url: str | None, speech: SpeechChoices) -> None:
        self._model, self._url, self._speech = model, url, speech

    async def load(self, prompt: Prompt, report: Report) -> Parts:
        # One after another: a first run then has one download to show, and memory peaks lower.
        speech = self._speech
        open_voice = partial(_open_voice, speech.speed)
        voice = await _load_part("voice", open_voice, report, speech.local_voice)
        recogniser = await self.load_recogniser(report)
        return Parts(recogniser, await self.load_model(prompt, report), voice)

    async def load_recogniser(self, report: Report) -> Recogniser:
        open_recogniser = partial(_open_recogniser, self._speech.language)
        return await _load_part("recogniser", open_recogniser, report)

    async def load_model(self, prompt: Prompt, report: Report) -> LanguageModel:
        """The language model alone, started."""
        embedder = await _load_embedder(report)
        bare, loading = await self._open_model(report)
        model = await in_thread(_routed, bare, embedder)
        try:
            report(loading)
            await model.start(prompt)
        except BaseException:
            await model.close()
            raise
        name = getattr(bare, "model", None) or loading.name  # a server's is known only now
        report(ModelUpdated(role="language", name=name, stage="ready", note=loading.note))
        return model

    async def _open_model(self, report: Report) -> tuple[LanguageModel, ModelUpdated]:
        if self._url:
            from meanwhile.engines.local.language.server import ServerModel

            name = self._model or "your server's model"
            loading = ModelUpdated(role="language", name=name, stage="loading")
            key = await in_thread(keys.find_key, self._url, None)
            return ServerModel(self._url, self._model, key), loading
        return await open_builtin_model(self._model, report)


async def open_builtin_model(
    name: str | None, report: Report
) -> tuple[LanguageModel, ModelUpdated]:
    from meanwhile.engines.local.language.builtin import BuiltinModel

    path, loading = await _obtain("language", name, report)
    return BuiltinModel(path, Folders.find().cache), loading


async def _load_part(
    role: Role, open_part: Callable[[Path], T], report: Report, choice: str | None = None
) -> T:
    path, loading = await _obtain(role, choice, report)
    report(loading)
    part = await in_model_thread(open_part, path)
    report(ModelUpdated(role=role, name=loading.name, stage="ready", note=loading.note))
    return part


async def _load_embedder(report: Report) -> "Embedder | None":
    """The assistant works without it, by the words that a request shares with a tool."""
    try:
        return await _load_part("embedder", _open_embedder, report)
    except Exception as error:
        logger.warning("Tools will be matched to requests by shared words only: %s", error)
        note = f"Tools are matched by shared words only, which is less exact. {error}"
        report(ModelUpdated(role="embedder", name="shared words", stage="ready", note=note))
        return None


async def _obtain(role: Role, choice: str | None, report: Report) -> tuple[Path, ModelUpdated]:
    loop, cancelled = asyncio.get_running_loop(), threading.Event()

    def report_from_thread(event: ModelUpdated) -> None:
        if not cancelled.is_set():
            loop.call_soon_threadsafe(report, event)

    def obtain() -> tuple[Path, ModelUpdated]:
        from meanwhile.engines.models import store

        files = store.obtain(role, choice, report_from_thread, cancelled)
        return files.path, ModelUpdated(
            role=role, name=files.name, stage="loading", note=files.note
        )

    try:
        return await in_thread(obtain)
    finally:
        cancelled.set()


# The model libraries take seconds to import, so that happens in the loading thread too.


def _routed(model: LanguageModel, embedder: "Embedder | None") -> LanguageModel:
    from meanwhile.engines.local.understanding.routed import RoutedModel

    return RoutedModel(model, embedder, getattr(model, "trust", "server"))


def _open_embedder(path: Path) -> "Embedder":
    from meanwhile.engines.local.understanding.embedder import Embedder

    return Embedder(path)


def _open_voice(speed: float, path: Path) -> Voice:
    from meanwhile.engines.local.voice import PiperVoice

    return CachedVoice(PiperVoice(path, speed).speak)


def _open_recogniser(language: str, path: Path) -> Recogniser:
    from meanwhile.engines.local.recogniser import WhisperRecogniser

    return WhisperRecogniser(path, language)
