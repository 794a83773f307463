"""A microphone and speaker that a test works by hand."""

import asyncio
from collections import defaultdict

from meanwhile.audio.base import VoiceBegan, VoiceEnded, VoicePaused, VoiceResumed
from meanwhile.core.conductor.facts import MicrophoneChanged, PlaybackEnded, PlaybackMoved
from meanwhile.core.sound import MICROPHONE_RATE, Sound

FRAME = 512
LOUD = Sound((b"\x00\x30" * 16 + b"\x00\xd0" * 16) * (FRAME // 32), MICROPHONE_RATE)
QUIET = Sound(bytes(2 * FRAME), MICROPHONE_RATE)


class SteppedAudio:
    """Plays each speech in no time once all of it is there, as far as `limit` allows."""

    level = 0.0

    def __init__(self):
        self.limit = 1.0
        """The share of a speech that gets played."""
        self.gate = None
        self.chimes = []
        self.patience = None
        """What `end_after` was last told in this pause."""
        self._seconds = defaultdict(float)
        self._played = {}
        self._finished = set()

    async def start(self, emit):
        self.emit = emit
        emit(MicrophoneChanged(True))

    async def close(self):
        self.gate = None

    def begin_speaking(self):
        for output in (VoiceBegan(), *[QUIET] * 10, *[LOUD] * 25):
            self.emit(output)

    def pause_speaking(self):
        self.patience = None
        for output in (*[QUIET] * 6, VoicePaused()):
            self.emit(output)

    def resume_speaking(self):
        for output in (VoiceResumed(), *[LOUD] * 25):
            self.emit(output)

    def stop_speaking(self):
        for output in (*[QUIET] * 18, VoiceEnded()):
            self.emit(output)

    def play_on(self):
        self.limit = 1.0
        self._play()

    def set_muted(self, muted):
        asyncio.get_running_loop().call_soon(self.emit, MicrophoneChanged(not muted))

    def end_after(self, seconds):
        self.patience = seconds

    def chime(self, kind):
        self.chimes.append(kind)

    def add(self, speech_id, sound):
        self._seconds[speech_id] += sound.seconds

    def finish(self, speech_id):
        self._finished.add(speech_id)
        asyncio.get_running_loop().call_soon(self._play)

    def open_gate(self, speech_id):
        self.gate = speech_id
        asyncio.get_running_loop().call_soon(self._play)

    def close_gate(self):
        self.gate = None

    def discard(self, speech_id):
        self._finished.discard(speech_id)
        self._seconds.pop(speech_id, None)
        self._played.pop(speech_id, None)

    def played(self, speech_id):
        return self._played.get(speech_id, 0.0)

    def _play(self):
        if (speech_id := self.gate) in self._finished:
            self._played[speech_id] = self._seconds[speech_id] * self.limit
            self.emit(PlaybackMoved(speech_id, self._played[speech_id]))
            if self.limit == 1:
                self.emit(PlaybackEnded(speech_id))
