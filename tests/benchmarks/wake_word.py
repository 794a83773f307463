"""Missed and false wakes: python -m tests.benchmarks.wake_word

There are no recordings of people saying the wake words here, so those are synthetic.
"""

import numpy as np

from meanwhile.audio.choices import WAKE_WORDS
from meanwhile.audio.detector import FRAME
from meanwhile.audio.front_end import FrontEnd
from meanwhile.audio.samples import Format, to_pcm, to_sound
from meanwhile.audio.wake_word import Woke
from tests.support.acoustics import (
    RATE,
    at_level,
    pause,
    people,
    recording,
    samples_of,
    spoken,
    trimmed,
    utterances,
)
from tests.support.shared_data import read_rows
from tests.support.speech_models import real_recogniser, real_voice
from tests.support.words import same_words

REQUEST = "what time is it"
ESPEAK_VOICES = ("en-us", "en-gb", "en-us+f3", "en-us+m3", "en-gb-scotland", "en-gb-x-rp")
SPEEDS = (0.9, 1, 1.1)


def wakes(wake_word, samples):
    front_end, count = FrontEnd(), 0
    front_end.use_wake_word(wake_word)
    for at in range(0, len(samples), FRAME):
        front_end.heed("wake word")
        count += Woke() in front_end.heard(to_pcm(samples[at : at + FRAME]), Format(RATE, 1))
    return count


def in_a_room(samples):
    padded = np.concatenate([pause(3), at_level(samples, 0.07), pause(1)])
    return padded + np.random.default_rng(0).normal(0, 3e-4, len(padded)).astype("f4")


def piper_voices(text):
    """A changed speed changes the pitch too, which makes another speaker of it."""
    said = [samples_of(real_voice().speak(text + mark)) for mark in ".?"]
    return [
        np.interp(np.arange(0, len(one), speed), np.arange(len(one)), one).astype("f4")
        for one in said
        for speed in SPEEDS
    ]


def other_sounds():
    recorded = [*people(), recording("speech/noise/kitchen.wav")]
    recorded += [recording(f"echo/{name}_mic.wav") for name in ("turn-taking", "double-talk")]
    texts = [row["text"] for row in read_rows("requests/slurp.jsonl")]
    texts = [text for text in texts if "alexa" not in text]
    return {"recorded": np.concatenate(recorded), "espeak-ng": spoken(". ".join(texts))}


def same_breath(wake_word):
    """What is transcribed when a request follows the wake word."""
    for voice in piper_voices(f"{wake_word}, {REQUEST}"):
        found = utterances(in_a_room(trimmed(voice)), wake_word=wake_word)
        if found:
            yield " ".join(real_recogniser().transcribe(to_sound(one)) for _, one in found)


if __name__ == "__main__":
    others = other_sounds()
    for word in WAKE_WORDS:
        print(word)
        voices = {
            "Piper": piper_voices(word),
            "espeak-ng": [spoken(word, v) for v in ESPEAK_VOICES],
        }
        for name, said in voices.items():
            missed = sum(not wakes(word, in_a_room(one)) for one in said)
            print(f"  {name}: missed {missed} of {len(said)}")
        for name, samples in others.items():
            minutes = len(samples) / RATE / 60
            print(f"  {name}: {wakes(word, samples)} false wakes in {minutes:.0f} minutes")
        texts = list(same_breath(word))
        exact = sum(same_words(text, REQUEST) for text in texts)
        print(f"  the request alone in {exact} of {len(texts)} turns: {texts}", flush=True)
