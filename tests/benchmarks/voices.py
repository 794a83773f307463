"""How fast and how clearly voices speak: python -m tests.benchmarks.voices [NAME[=FILE]…]

FILE is the model, for a voice that is not to be taken from the hub.
"""

import statistics
import sys
import threading
import time
from pathlib import Path

from meanwhile.engines.local.kokoro import estimated_wait
from meanwhile.engines.local.voice_choice import open_voice
from meanwhile.engines.models.store import obtain
from tests.support.speech_models import real_recogniser
from tests.support.words import same_words

REPLIES = (
    *("Timer set for 30 minutes.", "Added milk to your shopping list.", "Nothing is running."),
    *("That costs $12.75 today.", "Which list do you mean?", "The backup is 50% done."),
    *("Your table is booked for 8, by the window.", "It will rain in Oslo on Thursday."),
)


def measure(name, path):
    speak, waits, seconds, misses = open_voice(1, name, path), [], 0, []
    for text in REPLIES:
        began = time.perf_counter()
        sound = speak(text)
        waits.append(time.perf_counter() - began)
        seconds += sound.seconds
        if not same_words(heard := real_recogniser().transcribe(sound, prose=True), text):
            misses.append(f"  {text!r} -> {heard!r}")
    print(
        f"{name}: {len(REPLIES) - len(misses)}/{len(REPLIES)} heard exactly, median wait "
        f"{statistics.median(waits):.2f} s, {sum(waits) / seconds:.2f} s for a second of speech",
        *misses,
        sep="\n",
        flush=True,
    )


def main(choices):
    print(f"Estimate for Kokoro: {estimated_wait():.2f} s for a second of speech")
    for name, _, file in (choice.partition("=") for choice in choices):
        path = file or obtain("voice", name, lambda _: None, threading.Event()).path
        measure(name, Path(path))


if __name__ == "__main__":
    main(sys.argv[1:] or ["ljspeech", "kokoro"])
