"""Dictation: speech is recognised on this computer, whatever the engine, and typed."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Literal

from meanwhile.audio.live import LiveAudio
from meanwhile.core.events import DictationUpdated, Event, Notification
from meanwhile.core.sound import Sound
from meanwhile.engines.local.loading import PartsLoader
from meanwhile.engines.local.parts import Recogniser
from meanwhile.engines.vocabulary import vocabulary_of
from meanwhile.session.session import Session
from meanwhile.spoken.prose import Prose
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_model_thread, in_thread
from meanwhile_app.host import keyboard
from meanwhile_app.wiring.assembly import Assembly

HOLD_SECONDS = 0.6
"""After a longer press, letting go ends the dictation. After a tap, the next press does."""
LATE_SECONDS = 10.0
"""If the recogniser loads this long after the end, another app may be in front by then."""
PRESS_AGAIN = "Your words are kept: click where they belong, and press the dictation keys."
NEEDS_DOWNLOAD = (
    "Dictation runs on this computer, so it must first download a speech recogniser. "
    "Press the dictation keys again to fetch it."
)
NO_ENTER = "Dictation never presses Enter, so each line break was typed as a space."


Utterances = asyncio.Queue[Sound | None]


class Dictation:
    """Starts and ends dictations, and types each utterance as soon as it is recognised."""

    def __init__(self, assembly: Assembly, session: Session, audio: LiveAudio) -> None:
        self._assembly, self._session, self._audio = assembly, session, audio
        self._work: asyncio.Queue[Utterances | None] = asyncio.Queue()
        """A dictation may begin while the last is being typed. None only delivers what was kept."""
        self._listening: Utterances | None = None
        self._is_at_work = False
        self._held_since: float | None = None
        self._ended_at = 0.0
        self._prose = Prose()
        self._kept = ""
        """Words that have not reached the app yet."""
        self._own_recogniser: tuple[str, Recogniser] | None = None
        self._may_download = False

    def set_keys(self, down: bool) -> None:
        held_since, self._held_since = self._held_since, None
        if down:
            self.toggle()
            self._held_since = time.monotonic() if self._listening else None
        elif held_since and time.monotonic() - held_since >= HOLD_SECONDS:
            self._end()

    def toggle(self) -> None:
        if self._listening:
            self._end()
            return
        try:
            keyboard.why_no_typing()  # so that nobody dictates in vain
            if self._is_at_work or not self._kept:
                utterances = Utterances()
                self._audio.begin_dictation(partial(self._take, utterances))
                self._listening = utterances
        except MeanwhileError as error:
            self._tell(str(error))
            return
        self._is_at_work = True
        self._work.put_nowait(self._listening)
        self._session.set_dictating(True)
        self._show()

    async def run(self) -> None:
        while True:
            utterances = await self._work.get()
            try:
                if utterances:
                    await self._write_down(utterances)
                await self._deliver()
            except Exception as error:
                if utterances is self._listening:
                    self._end()
                fault = MeanwhileError.wrap(error, "Dictation failed")
                self._tell(f"{fault} {PRESS_AGAIN}" if self._kept else str(fault))
            if self._work.empty():
                self._is_at_work = False
                self._show()
                self._session.set_dictating(False)
            self._prose = Prose()

    def _end(self) -> None:
        if self._listening:
            self._listening, self._held_since, self._ended_at = None, None, time.monotonic()
            self._audio.end_dictation()
            self._show()

    def _take(self, utterances: Utterances, sound: Sound | None) -> None:
        utterances.put_nowait(sound)
        if sound is None and utterances is self._listening:
            self._end()

    async def _write_down(self, utterances: Utterances) -> None:
        settings, asked_at = self._assembly.settings, time.monotonic()
        prose = self._prose = Prose(settings.speech.language)
        transcribe = partial((await self._recogniser()).transcribe, prose=True)
        waited = time.monotonic() - max(asked_at, self._ended_at)
        is_late = not self._listening and waited > LATE_SECONDS
        may_type, names = not keyboard.why_no_typing(), vocabulary_of(settings.words)
        while (sound := await utterances.get()) is not None:
            try:
                words = await in_model_thread(transcribe, sound, lambda: True, names)
            except Exception as error:  # the other utterances may still be fine
                self._tell(str(MeanwhileError.wrap(error, "Some dictated words were lost")))
                continue
            self._kept += prose.add(words)
            self._show()
            if may_type and not (is_late or self._held_since):
                with suppress(MeanwhileError):  # it is tried again, and told, at the end
                    await self._type()
        if prose.text.rstrip() == prose.text != "":
            self._kept += prose.space  # for the words that come next
        if may_type and "\n" in prose.text:
            self._tell(NO_ENTER)
        if is_late and self._kept:
            raise MeanwhileError("The speech recogniser is ready now.")

    async def _deliver(self) -> None:
        if not self._kept or self._held_since:
            return
        if obstacle := keyboard.why_no_typing():
            await in_thread(keyboard.copy, self._kept.strip())
            self._kept = ""
            self._tell(f"{obstacle}, so your words are on the clipboard. Paste them.")
        else:
            await self._type()
            if self._kept:
                raise MeanwhileError("A key was held down, so I stopped typing.")

    async def _type(self) -> None:
        if self._kept:
            self._kept = await in_thread(keyboard.type_text, self._kept)

    async def _recogniser(self) -> Recogniser:
        session, settings = self._session, self._assembly.settings
        if settings.engine == "local" and session.engine_may_start.is_set():
            await session.started()
        if session.recogniser:
            self._own_recogniser = None
            return session.recogniser
        if not self._own_recogniser or self._own_recogniser[0] != settings.speech.language:
            if not self._may_download and not await in_thread(_is_downloaded):
                self._may_download = True
                raise MeanwhileError(NEEDS_DOWNLOAD)
            loader = PartsLoader(None, None, settings.speech)
            recogniser = await loader.load_recogniser(self._publish)
            self._own_recogniser = settings.speech.language, recogniser
        return self._own_recogniser[1]

    def _show(self) -> None:
        stage: Literal["transcribing", "ended"] = "transcribing" if self._is_at_work else "ended"
        self._publish(
            DictationUpdated(stage="listening" if self._listening else stage, text=self._prose.text)
        )

    def _tell(self, text: str) -> None:
        self._publish(Notification(title="Dictation", text=text))

    def _publish(self, event: Event) -> None:
        self._session.bus.dispatch(event)


def _is_downloaded() -> bool:
    from meanwhile.engines.models import store  # slow to import

    return store.locate("recogniser", None) is not None
