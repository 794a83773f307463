"""The scripted model's voice: tones from which a recording shows what was told, and how far.

A result is a rising scale over a chord of its own. Every pitch is a multiple of 100 Hz, so each
has a bin to itself in a frame of 10 ms.
"""

from collections import defaultdict
from itertools import groupby

import numpy as np

RATE = 24_000
NOTES = 20
NOTE_SECONDS = 0.04
RESULT_SECONDS = NOTES * NOTE_SECONDS
_DIGITS = 16
MOST_RESULTS = _DIGITS**2
_CHATTER = 3
_BANDS = ((5, _DIGITS), (22, _DIGITS), (40, NOTES))
"""The lowest pitch in hundreds of hertz, and how many: two digits, and the note."""
_LEVEL = 3_000


def chatter(seconds):
    """Speech that tells no result."""
    return _chord([_CHATTER], seconds)


def result(number):
    notes = ((*divmod(number, _DIGITS), note) for note in range(NOTES))
    chords = ([band[0] + step for band, step in zip(_BANDS, n, strict=True)] for n in notes)
    return b"".join(_chord(chord, NOTE_SECONDS) for chord in chords)


def tellings(pcm, rate):
    """For each result in the recording, the share of it that each telling played."""
    found, reached = defaultdict(list), {}
    for number, note in _notes(pcm, rate):
        if note < reached.get(number, NOTES):
            found[number].append(set())
        reached[number] = note
        found[number][-1].add(note)
    return {number: [len(notes) / NOTES for notes in each] for number, each in found.items()}


def _notes(pcm, rate):
    size = rate // 100
    frames = np.frombuffer(pcm, "<i2", len(pcm) // 2 // size * size).reshape(-1, size)
    levels = np.abs(np.fft.rfft(frames.astype(np.float32))) * 2 / size
    bands = [levels[:, low : low + count] for low, count in _BANDS]
    clear = np.all([band.max(axis=1) > 0.7 * _LEVEL for band in bands], axis=0)
    high, low, note = (band[clear].argmax(axis=1) for band in bands)
    return [
        key for key, _ in groupby(zip((high * _DIGITS + low).tolist(), note.tolist(), strict=True))
    ]


def _chord(pitches, seconds):
    times = np.arange(round(seconds * RATE)) / RATE
    waves = sum(np.sin(2 * np.pi * 100 * pitch * times) for pitch in pitches)
    return (_LEVEL * waves).astype("<i2").tobytes()
