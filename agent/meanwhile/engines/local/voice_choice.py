"""Which voice speaks where the user has chosen none: Kokoro if it is fast enough, or Piper.

That is settled once, before the first voice is downloaded, so a voice never changes by itself.
"""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from meanwhile.core.events import ModelUpdated
from meanwhile.core.sound import Sound
from meanwhile.engines.models import catalog, store
from meanwhile.engines.models.progress import SetupCancelledError
from meanwhile.engines.models.voices import KOKORO, KOKORO_SPEAKERS
from meanwhile.engines.options import SpeechChoices
from meanwhile.system.errors import MeanwhileError

logger = logging.getLogger(__name__)

MOST_WAIT = 0.25
"""Seconds of work for each second of speech. A short reply then begins within half a second."""
_SAMPLE = "Hello. This is how I sound when I answer you."
_IN_ANY_LANGUAGE = "1, 2, 3, 4, 5."


class Preview(NamedTuple):
    """A sample of a voice, and the seconds that it took to make."""

    sound: Sound
    took: float

    @property
    def is_slow(self) -> bool:
        return self.took > MOST_WAIT * self.sound.seconds


def open_voice(speed: float, name: str, path: Path) -> Callable[[str], Sound]:
    # The model libraries take seconds to import.
    if speaker := KOKORO_SPEAKERS.get(name.lower()):
        from meanwhile.engines.local.kokoro import KokoroVoice

        return KokoroVoice(path, speaker, speed).speak
    from meanwhile.engines.local.voice import PiperVoice

    return PiperVoice(path, speed).speak


def current_voice(speech: SpeechChoices) -> str:
    return KOKORO if _is_open(speech) and _mark().exists() else speech.local_voice


def expected_voice(speech: SpeechChoices) -> str:
    """What `choose_voice` will fetch first. It may keep the processor busy for a moment."""
    return KOKORO if _is_worth_trying(speech) else current_voice(speech)


def choose_voice(
    speech: SpeechChoices, report: Callable[[ModelUpdated], None], cancelled: threading.Event
) -> str:
    """The voice to use. On a new, fast computer, this fetches Kokoro and times it. Blocks."""
    if _is_worth_trying(speech):
        try:
            if not preview(SpeechChoices(voice=KOKORO), report, cancelled).is_slow:
                _mark().touch()
        except SetupCancelledError:
            raise
        except (MeanwhileError, OSError) as error:
            logger.warning("Kokoro does not become the default voice: %s", error)
    return current_voice(speech)


def preview(
    speech: SpeechChoices, report: Callable[[ModelUpdated], None], cancelled: threading.Event
) -> Preview:
    """Downloads the voice if need be. Blocks."""
    name = current_voice(speech)
    synthesise = open_voice(speech.speed, name, store.obtain("voice", name, report, cancelled).path)
    began = time.perf_counter()
    sound = synthesise(_SAMPLE if speech.language == "en" else _IN_ANY_LANGUAGE)
    return Preview(sound, time.perf_counter() - began)


def _is_open(speech: SpeechChoices) -> bool:
    return speech.language == "en" and not speech.voice


def _is_worth_trying(speech: SpeechChoices) -> bool:
    folder = store.cache_folder()
    if not _is_open(speech) or _mark().exists() or (folder / speech.local_voice).is_dir():
        return False
    from meanwhile.engines.local.kokoro import estimated_wait

    return catalog.has_room_for_kokoro() and estimated_wait() <= MOST_WAIT


def _mark() -> Path:
    return store.cache_folder() / KOKORO / "is-default"
