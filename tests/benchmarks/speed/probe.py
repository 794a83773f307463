"""Speaks into the virtual microphone, and notes when there is sound at it and at the speaker.

Times are those of `time.monotonic`, which all processes share. They are good to about one block.
"""

import os
import subprocess
import threading
import time
from bisect import bisect
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import soxr

RATE = 48_000
BLOCK = 0.005
AUDIBLE = 328  # 1% of full scale
_SHORTEST_GAP = 0.03
_RAW = ["--raw", "--format=s16le", "--channels=1", f"--rate={RATE}"]


class Span(NamedTuple):
    start: float
    end: float


class Tap:
    """What passes one point of the sound card. Each wait may raise `TimeoutError`."""

    def __init__(self, card, source, block, ahead):
        """`ahead` is how long after its arrival a block is over."""
        self.spans = []
        self.pcm = bytearray()
        self._now, self._ahead, self._news = 0.0, ahead, threading.Condition()
        command = ["parec", *_RAW, f"--latency-msec={block * 1000:.0f}", "-d", source]
        self.recorder = subprocess.Popen(command, env=card.env, stdout=subprocess.PIPE)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def close(self):
        self.recorder.kill()
        self._reader.join()
        self.recorder.communicate()

    def onset(self, after, timeout=10):
        """When the first sound began that follows a silence and `after`."""

        def began():
            place = bisect(self.spans, after, key=lambda span: span.start)
            return place < len(self.spans) and self.spans[place].start

        return self._until(began, timeout)

    def silence(self, after, lasting, timeout=10):
        """Wait for `lasting` seconds of silence that follow `after`. Returns when it began."""

        def began():
            last = max([after, *(span.end for span in self.spans[-1:])])
            return self._now - last >= lasting and last

        return self._until(began, timeout)

    def last_sound(self, before):
        """When the last sound that began before then was over, so far."""
        return next((span.end for span in reversed(self.spans) if span.start < before), 0.0)

    def _until(self, found, timeout):
        with self._news:
            if moment := self._news.wait_for(found, timeout):
                return moment
        raise TimeoutError("The sound card did not do what was awaited")

    def _read(self):
        while data := os.read(self.recorder.stdout.fileno(), 1 << 16):
            now, done = time.monotonic() + self._ahead, len(self.pcm) // 2
            self.pcm += data
            samples = np.frombuffer(self.pcm[2 * done : len(self.pcm) // 2 * 2], "<i2")
            loud = np.flatnonzero((samples > AUDIBLE) | (samples < -AUDIBLE))
            with self._news:
                self._now = now
                if len(loud):
                    start, end = (float(now - (len(samples) - n) / RATE) for n in loud[[0, -1]])
                    if self.spans and start - self.spans[-1].end < _SHORTEST_GAP:
                        self.spans[-1] = Span(self.spans[-1].start, end)
                    else:
                        self.spans.append(Span(start, end))
                self._news.notify_all()


class Probe(ExitStack):
    """For a card without echo, since any sound at the microphone is taken for the user's."""

    def __init__(self, card, block=BLOCK):
        super().__init__()
        feed = card.env["VIRTUAL_MIC"]
        # A real speaker has yet to play a block that it is handed; a microphone's is past.
        self.speaker = Tap(card, card.env["VIRTUAL_SPEAKER"], block, ahead=block)
        self.callback(self.speaker.close)
        self.microphone = Tap(card, f"{feed}.monitor", block, ahead=0)
        self.callback(self.microphone.close)
        command = ["pacat", *_RAW, "--latency-msec=80", "-d", feed]
        self._player = subprocess.Popen(command, env=card.env, stdin=subprocess.PIPE, bufsize=0)
        self.enter_context(self._player)
        self.callback(self._player.kill)

    def say(self, sound):
        """Returns when the `Sound` is over, with its first and last audible moment."""
        samples = soxr.resample(np.frombuffer(sound.pcm, "<i2"), sound.rate, RATE)
        loud = np.flatnonzero(np.abs(samples.astype(int)) > AUDIBLE)
        samples = samples[max(0, loud[0] - RATE // 50) : loud[-1] + RATE // 50]
        asked = self.microphone.last_sound(before=time.monotonic())
        self._player.stdin.write(samples.tobytes() + bytes(RATE // 10))
        start = self.microphone.onset(asked)
        self.microphone.silence(start + (loud[-1] - loud[0]) / RATE, lasting=_SHORTEST_GAP)
        return Span(start, self.microphone.spans[-1].end)
