"""The gate and the playback clock."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from meanwhile.audio.samples import Format, from_pcm, to_pcm
from meanwhile.audio.track import Track
from meanwhile.core.conductor.facts import PlaybackEnded, PlaybackMoved
from meanwhile.core.sound import Sound

_FADE_SECONDS = 0.005
_REPORT_EVERY = 0.1


@dataclass(eq=False)
class _Speech:
    sounds: list[Sound] = field(default_factory=list)
    seconds: float = 0.0
    track: Track | None = None
    given: int = 0
    """The bytes of `track` that the speaker has taken."""
    on_the_way: deque[tuple[float, float]] = field(default_factory=deque)
    """For each block in the speaker's buffer: when it will be over, and `played` by then."""
    played: float = 0.0
    reported: float = 0.0
    finished: bool = False
    missed: bool = False
    """Its turn came while there was no speaker."""
    ended: bool = False


class Player:
    """Queues speech for the speaker, and keeps track of how much has been played.

    `pull` is for the speaker's thread and all else for one other. Times are the caller's.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._speeches: dict[str, _Speech] = {}
        self._open: _Speech | None = None
        self._sounding: _Speech | None = None
        self._format: Format | None = None
        self._no_speaker = False

    @property
    def busy(self) -> bool:
        """Whether `facts` may have more to say without any other call."""
        if self._open and not self._open.ended:
            return True
        return bool(self._sounding) or any(s.on_the_way for s in self._speeches.values())

    def connect(self, form: Format) -> None:
        """A speaker has begun to pull. Speech goes on from where it was."""
        self._no_speaker = False
        for speech in self._speeches.values():
            speech.missed &= speech.ended
        if form == self._format:
            return
        with self._lock:
            self._format, self._sounding = form, None
            for speech in self._speeches.values():
                position = round(_position(speech) * form.rate) * form.frame_bytes
                speech.track = Track(form)
                for sound in speech.sounds:
                    speech.track.add(sound)
                speech.given = min(position, len(speech.track.pcm))

    def disconnect(self) -> None:
        self._no_speaker = True
        with self._lock:
            self._sounding = None
            for speech in self._speeches.values():
                speech.missed |= speech is self._open or bool(speech.on_the_way)
                if speech.on_the_way and speech.track:  # what it had buffered is lost
                    form = speech.track.format
                    speech.given = round(speech.played * form.rate) * form.frame_bytes
                speech.on_the_way.clear()

    def add(self, speech_id: str, sound: Sound) -> None:
        speech = self._speech(speech_id)
        if speech.ended:
            return
        speech.sounds.append(sound)
        speech.seconds += sound.seconds
        if speech.track:
            speech.track.add(sound)  # ends in one assignment, so it needs no lock

    def finish(self, speech_id: str) -> None:
        self._speech(speech_id).finished = True

    def open_gate(self, speech_id: str) -> None:
        speech = self._speech(speech_id)
        speech.missed |= self._no_speaker
        self._open = speech

    def close_gate(self) -> None:
        self._open = None

    def discard(self, speech_id: str) -> None:
        if self._speeches.pop(speech_id, None) is self._open:
            self._open = None

    def played(self, speech_id: str, now: float) -> float:
        speech = self._speeches.get(speech_id)
        if speech is None:
            return 0.0
        while speech.on_the_way and speech.on_the_way[0][0] <= now:
            speech.played = min(speech.on_the_way.popleft()[1], speech.seconds)
        return speech.played

    def facts(self, now: float) -> Iterator[PlaybackMoved | PlaybackEnded]:
        """Lazy, so that a speech which is discarded in answer to one fact has no next."""
        for speech_id, speech in list(self._speeches.items()):
            if speech.ended or self._speeches.get(speech_id) is not speech:
                continue
            played = self.played(speech_id, now)
            due = not speech.reported or played - speech.reported >= _REPORT_EVERY
            if played > speech.reported and (due or not speech.on_the_way):
                speech.reported = played
                yield PlaybackMoved(speech_id, played)
            if self._end_if_over(speech):
                yield PlaybackEnded(speech_id, audible=not speech.missed)

    def pull(self, size: int, form: Format, audible_at: float, *, held: bool = False) -> bytes:
        """The speaker's next `size` bytes. Bar a fade, this only copies, so it keeps the GIL."""
        with self._lock:
            if form != self._format:
                return bytes(size)
            speech, last = self._open, self._sounding
            if held or (speech and speech.missed):
                speech = None
            if last and last is not speech:
                self._sounding = None
                fade = min(size, round(_FADE_SECONDS * form.rate) * form.frame_bytes)
                pcm = _faded(_take(last, fade, audible_at), form, rising=False)
            elif speech:
                resuming = last is None and speech.given > 0
                pcm = _take(speech, size, audible_at)
                self._sounding = speech if len(pcm) == size else None
                if resuming and pcm:
                    pcm = _faded(pcm, form, rising=True)
            else:
                pcm = b""
        return pcm.ljust(size, b"\0")

    def pull_all(self) -> bytes:
        """All that may play now, for a speaker that takes no time."""
        speech = self._open
        return _take(speech, len(speech.track.pcm), 0) if speech and speech.track else b""

    def _speech(self, speech_id: str) -> _Speech:
        if speech_id not in self._speeches:
            self._speeches[speech_id] = _Speech(track=Track(self._format) if self._format else None)
        return self._speeches[speech_id]

    def _end_if_over(self, speech: _Speech) -> bool:
        if speech is not self._open or not speech.finished:
            return False
        with self._lock:
            left = len(speech.track.pcm) > speech.given if speech.track else speech.seconds > 0
            if speech.on_the_way or (left and not speech.missed):
                return False
            speech.ended = True
            speech.sounds, speech.track = [], None
        if not speech.missed:
            speech.played = speech.seconds
        return True


def _position(speech: _Speech) -> float:
    if speech.track is None:
        return 0.0
    return speech.given / speech.track.format.frame_bytes / speech.track.format.rate


def _take(speech: _Speech, size: int, audible_at: float) -> bytes:
    if speech.track is None:
        return b""
    pcm = bytes(speech.track.pcm[speech.given : speech.given + size])
    if pcm:
        before = _position(speech)
        speech.given += len(pcm)
        after = _position(speech)
        speech.on_the_way.append((audible_at + after - before, after))
    return pcm


def _faded(pcm: bytes, form: Format, *, rising: bool) -> bytes:
    samples = from_pcm(pcm, form.channels)
    count = min(len(samples), round(_FADE_SECONDS * form.rate))
    ramp = np.linspace(0, 1, count, dtype=np.float32)
    samples[:count] *= ramp if rising else ramp[::-1]
    return to_pcm(samples, form.channels)
