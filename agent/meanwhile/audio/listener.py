"""When to listen: in a conversation, always, while a key is held, or after a wake word."""

import asyncio
from collections.abc import Callable

from meanwhile.audio.base import AudioOutput, Heard, VoiceBegan, VoiceEnded, VoicePaused
from meanwhile.audio.choices import AudioChoices
from meanwhile.audio.dictated import PAUSE_SECONDS, DictatedSpeech, TakeDictated
from meanwhile.audio.front_end import FrontEnd, Heeding
from meanwhile.audio.front_end_thread import FrontEndThread, Noticed
from meanwhile.audio.wake_word import Woke
from meanwhile.core.conductor.facts import MicrophoneChanged
from meanwhile.core.events import Problem, ProblemSolved
from meanwhile.system.errors import MeanwhileError

AWAKE_SECONDS = 8.0
CONVERSATION_SECONDS = 30.0
"""A conversation ends this long after its last turn or reply."""
_WITH_WAKE_WORD = ("conversation", "wake-word")
_WAKE_WORD = "wake word"


class Listener:
    """Decides when to listen, and tells the front end. `on_wake` is called as a turn may begin."""

    def __init__(
        self,
        tell: Callable[[AudioOutput], None],
        on_wake: Callable[[], None],
        is_speaking: Callable[[], bool],
    ) -> None:
        self.front_end = FrontEndThread(self._on_noticed)
        self.muted = False
        self.key_down = False
        self.hearing = False
        self._tell = tell
        self._on_wake = on_wake
        self._is_speaking = is_speaking
        self._mode = AudioChoices().listening
        self._wake_word: str | None = None
        self._wake_word_failed = False
        self._has_microphone = False
        self._is_busy = False
        self._awake: asyncio.TimerHandle | None = None
        self._listening: bool | None = None
        self._dictation: DictatedSpeech | None = None

    def configure(self, choices: AudioChoices) -> None:
        wake_word = choices.wake_word if choices.listening in _WITH_WAKE_WORD else None
        if (choices.listening, wake_word) == (self._mode, self._wake_word):
            return
        was_listening = self._listening
        self._mode, self._wake_word, self.key_down = choices.listening, wake_word, False
        if self._wake_word_failed:
            self._wake_word_failed = False
            self._tell(ProblemSolved(source=_WAKE_WORD))
        self.front_end.order(lambda front_end: front_end.use_wake_word(wake_word))
        self.doze()
        if was_listening and self._mode == "conversation":
            self._stay_awake()
        if self._listening is not None:
            self._update()

    def set_microphone(self, works: bool) -> None:
        self._has_microphone = works
        self._update()

    def set_muted(self, muted: bool) -> None:
        self.end_dictation()
        self.muted = muted
        if muted:
            self.doze()
        elif self._mode != "open":
            self._wake()
        self._update(always_tell=True)

    def set_shown(self, shown: bool) -> None:
        if self._mode != "conversation" or self.muted:
            return
        if shown:
            self._stay_awake()
        else:
            self.doze()
        if self._listening is not None:
            self._update()

    def set_busy(self, busy: bool) -> None:
        was_busy, self._is_busy = self._is_busy, busy
        if was_busy and self._awake and self._mode == "conversation":
            self._stay_awake()

    def set_talking(self, down: bool) -> None:
        if down:
            self.end_dictation()
        if down and self._mode == "conversation":
            self.set_muted(False)
        if down == self.key_down or (down and self._mode != "push-to-talk"):
            return
        self.key_down = down
        self.doze()
        if down:
            self.muted = False
        else:
            self.front_end.order(FrontEnd.finish)
        self._update()

    def toggle(self) -> None:
        if self._dictation:
            self.end_dictation()
        elif self._mode == "open":
            self.set_muted(not self.muted)
        elif self._awake or self.hearing or self.key_down:
            self.key_down = False
            self.doze()
            self.front_end.order(FrontEnd.finish)
            self._update()
        else:
            self.set_muted(False)

    def begin_dictation(self, take: TakeDictated) -> None:
        if not self._has_microphone:
            raise MeanwhileError("There is no microphone to dictate with.")
        if self._dictation:
            self._dictation.close()
        elif self.hearing:
            self._tell(VoiceEnded())  # the rest of this utterance is dictated
        self._dictation, self.key_down = DictatedSpeech(take, self.end_dictation), False
        self.doze()
        self._on_wake()
        self._update()

    def end_dictation(self) -> None:
        """It lasts until its last word is through, as that must not become a turn."""
        dictation = self._dictation
        if dictation is None or dictation.is_ending:
            return
        loop = asyncio.get_running_loop()

        def caught_up() -> None:
            dictation.has_caught_up = True
            self._update()

        def report(_: FrontEnd) -> None:
            loop.call_soon_threadsafe(caught_up)

        dictation.is_ending = True
        self._update()
        self.front_end.order(FrontEnd.finish)
        self.front_end.order(report)

    def end_after(self, pause: VoicePaused, seconds: float) -> None:
        self.front_end.order(lambda front_end: front_end.end_after(pause, seconds))

    def expect_reply(self) -> None:
        """The assistant has spoken, and what is said next needs no wake word.

        It opens no conversation: a timer may ring in a room that the user has left.
        """
        goes_on = self._mode == "conversation" and self._awake
        if (goes_on or self._mode == "wake-word") and not self.muted:
            self._stay_awake()
            self._update()

    def doze(self) -> None:
        if self._awake:
            self._awake.cancel()
        self._awake = None

    def _wake(self) -> None:
        self._on_wake()
        self._stay_awake()

    def _stay_awake(self) -> None:
        self.doze()
        seconds = CONVERSATION_SECONDS if self._mode == "conversation" else AWAKE_SECONDS
        self._awake = asyncio.get_running_loop().call_later(seconds, self._time_is_up)

    def _time_is_up(self) -> None:
        self._awake = None
        is_speaking = self._mode in _WITH_WAKE_WORD and self._is_speaking()
        if self.hearing or is_speaking or (self._mode == "conversation" and self._is_busy):
            self._stay_awake()
        self._update()

    def _on_noticed(self, noticed: Noticed) -> None:
        match noticed:
            case MeanwhileError():
                self._wake_word_failed = True
                self._tell(Problem(source=_WAKE_WORD, message=str(noticed)))
            case Woke():
                self._wake()
                self._update()
            case VoiceBegan():
                self.hearing = True
                self._update()
                self._pass_on(noticed)
            case VoiceEnded():
                self._end_utterance()
                self._update()
            case VoicePaused() if self._dictation:
                self.end_after(noticed, PAUSE_SECONDS)
            case _:
                self._pass_on(noticed)

    def _pass_on(self, heard: Heard) -> None:
        (self._dictation.hear if self._dictation else self._tell)(heard)

    def _end_utterance(self) -> None:
        self.hearing = False
        self._pass_on(VoiceEnded())
        if self._awake and self._mode in _WITH_WAKE_WORD:
            self._stay_awake()
        else:
            self.doze()

    def _heeding(self) -> Heeding:
        if self.key_down:
            return "held voice"
        if self._awake or self._mode == "open":
            return "voice"
        return "wake word" if self._wake_word else "nothing"

    def _update(self, *, always_tell: bool = False) -> None:
        dictation = self._dictation
        if dictation and (
            not self._has_microphone or (dictation.has_caught_up and not self.hearing)
        ):
            self._dictation, self.hearing = None, False
            dictation.close()
        runs = self._has_microphone and (not self.muted or self._dictation is not None)
        self.front_end.set_listening(runs)
        if self.hearing and not runs:
            self._end_utterance()
        if self._dictation:
            dictated: Heeding = "nothing" if self._dictation.is_ending else "voice"
            self.front_end.order(lambda front_end: front_end.heed(dictated))
            return
        heeding = self._heeding()
        self.front_end.order(lambda front_end: front_end.heed(heeding))
        listening = runs and (self.hearing or heeding in ("voice", "held voice"))
        if listening != self._listening or always_tell:
            self._listening = listening
            self._tell(MicrophoneChanged(listening))
