"""`Audio` with files in place of a sound card."""

import asyncio
import math
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soxr

from meanwhile.audio.base import AudioOutput, Chime, VoiceBegan, VoiceEnded
from meanwhile.audio.detector import FRAME, VoiceDetector
from meanwhile.audio.player import Player
from meanwhile.audio.samples import Format, Samples, from_pcm, silence, to_sound
from meanwhile.audio.segmenter import CLOSING_SILENCE, KEEP_PROBABILITY, PRE_ROLL, Segmenter
from meanwhile.core.conductor.facts import MicrophoneChanged
from meanwhile.core.sound import MICROPHONE_RATE, Sound
from meanwhile.system.errors import MeanwhileError

_SAVED = Format(24_000, 1)
_MOST_GAIN = 100.0
LONGEST_MINUTES = 5
_BLOCK = 65_536
_FRAMES_AT_ONCE = 100


def read_sound(path: Path) -> Sound:
    """The recording as 16 kHz mono."""
    import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as recording:
            rate, blocks, length = recording.samplerate, [silence(0)], 0
            # Counted as it is read, since a header's length may be missing or wrong.
            while len(channels := recording.read(_BLOCK, dtype="float32", always_2d=True)):
                if (length := length + len(channels)) > LONGEST_MINUTES * 60 * rate:
                    raise MeanwhileError(
                        f"{path} is longer than {LONGEST_MINUTES} minutes, the most for one turn. "
                        "Cut it into parts, and give each its own --audio."
                    )
                blocks.append(np.nan_to_num(channels).mean(axis=1))
    except OSError as error:
        raise MeanwhileError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (soundfile.SoundFileError, TypeError, ValueError) as error:
        cause = str(getattr(error, "error_string", error)).rstrip(".")
        raise MeanwhileError(
            f"Cannot read {path} as sound: {cause}. Use a WAV, FLAC, Ogg or MP3 file."
        ) from error
    return to_sound(_at_microphone_rate(np.concatenate(blocks), rate))


def _at_microphone_rate(samples: Samples, rate: int) -> Samples:
    return samples if rate == MICROPHONE_RATE else soxr.resample(samples, rate, MICROPHONE_RATE)


def _utterance(sound: Sound) -> list[Sound]:
    """The frames from the first voice to the last, with a margin. Empty if there is no voice."""
    samples = _at_microphone_rate(from_pcm(sound.pcm), sound.rate)
    padding = silence(-len(samples) % FRAME + CLOSING_SILENCE * FRAME)
    frames = np.concatenate([samples, padding]).reshape(-1, FRAME)
    # The detector misses a very quiet voice, and here the whole recording's level is known.
    gain = 1 / np.clip(2 * np.abs(frames).max(), 1 / _MOST_GAIN, 1)
    detector = VoiceDetector()
    probabilities = np.array([detector.probability(frame * gain) for frame in frames])
    sounds, segmenter = [to_sound(frame) for frame in frames], Segmenter()
    if not any(map(segmenter.push, sounds, probabilities)):
        return []
    voiced = np.flatnonzero(probabilities >= KEEP_PROBABILITY)
    first, last = max(0, voiced[0] - PRE_ROLL), voiced[-1] + CLOSING_SILENCE
    return sounds[first : last + 1]


class FileAudio:
    """Audio with no devices: speech plays in no time, and `close` writes it all to `save_to`."""

    level = 0.0

    def __init__(self, save_to: Path | None = None) -> None:
        self._save_to = save_to
        self._saved = bytearray()
        self._player = Player()
        self._player.connect(_SAVED)
        self._emit: Callable[[AudioOutput], None] | None = None
        self._muted = False

    async def start(self, emit: Callable[[AudioOutput], None]) -> None:
        self._emit = emit
        self.set_muted(self._muted)
        self._play_soon()

    async def close(self) -> None:
        self._emit = None
        if self._save_to:
            await asyncio.to_thread(self._save, self._save_to)

    async def speak(self, sound: Sound) -> bool:
        """Emit the recording as one utterance. False if it has no voice, or while muted."""
        frames = await asyncio.to_thread(_utterance, sound)
        if not frames or self._muted:
            return False
        self._emit_now(VoiceBegan())
        for number, frame in enumerate(frames, 1):
            self._emit_now(frame)
            if number % _FRAMES_AT_ONCE == 0:
                await asyncio.sleep(0)
        self._emit_now(VoiceEnded())
        return True

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        if self._emit:
            asyncio.get_running_loop().call_soon(self._emit_now, MicrophoneChanged(not muted))

    def end_after(self, seconds: float) -> None:
        """A recording is one utterance, whatever its pauses."""

    def chime(self, kind: Chime) -> None:
        """Only speech is saved."""

    def add(self, speech_id: str, sound: Sound) -> None:
        self._player.add(speech_id, sound)
        self._play_soon()

    def finish(self, speech_id: str) -> None:
        self._player.finish(speech_id)
        self._play_soon()

    def open_gate(self, speech_id: str) -> None:
        self._player.open_gate(speech_id)
        self._play_soon()

    def close_gate(self) -> None:
        self._player.close_gate()

    def discard(self, speech_id: str) -> None:
        self._player.discard(speech_id)

    def played(self, speech_id: str) -> float:
        return self._player.played(speech_id, math.inf)

    def _play_soon(self) -> None:
        if self._emit:
            asyncio.get_running_loop().call_soon(self._play)

    def _play(self) -> None:
        if not self._emit:
            return
        pcm = self._player.pull_all()
        if self._save_to:
            self._saved += pcm
        for fact in self._player.facts(math.inf):
            self._emit_now(fact)

    def _emit_now(self, output: AudioOutput) -> None:
        if self._emit:
            self._emit(output)

    def _save(self, path: Path) -> None:
        try:
            with path.open("wb") as file, wave.open(file, "wb") as wav:
                wav.setnchannels(_SAVED.channels)
                wav.setsampwidth(2)
                wav.setframerate(_SAVED.rate)
                wav.writeframes(self._saved)
        except OSError as error:
            raise MeanwhileError(
                f"Cannot save the audio to {path}: {error.strerror or error}."
            ) from error
