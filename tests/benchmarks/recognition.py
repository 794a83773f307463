"""How well and how fast speech is heard: python -m tests.benchmarks.recognition [MODEL…]"""

import statistics
import sys
import time

from tests.support.shared_data import read_rows, read_sound
from tests.support.speech_models import noises, real_recogniser, real_voice
from tests.support.words import has_words, same_words

SYNTHETIC = [
    *("Yes.", "No.", "Never mind.", "Good night.", "Who wrote Hamlet?", "Back up my photos."),
    *("Tell Anna I'm running late.", "Remember that I parked on level three."),
    *("Is it cold in Oslo?", "Launch the browser.", "Mute the speakers.", "Tell me a joke."),
]


def measure(recogniser, title, cases, is_right):
    """`cases` pairs each sound with the phrases that are expected of it."""
    seconds, misses = [], []
    for sound, phrases in cases:
        started = time.perf_counter()
        heard = recogniser.transcribe(sound)
        seconds.append(time.perf_counter() - started)
        misses += [(phrase, heard) for phrase in phrases if not is_right(heard, phrase)]
    total = sum(len(phrases) for _, phrases in cases)
    print(f"  {title}: {total - len(misses)}/{total}, median {statistics.median(seconds):.2f} s")
    for phrase, heard in misses:
        print(f"    {phrase!r} -> {heard!r}")


def main(choices):
    rows = [(row, read_sound(f"speech/{row['file']}")) for row in read_rows("speech/cases.jsonl")]
    commands = [(sound, [row["transcript"]]) for row, sound in rows if row["transcript"]]
    orders = [(sound, row["slots"].values()) for row, sound in rows if row["category"] == "coffee"]
    synthetic = [(real_voice().speak(text), [text]) for text in SYNTHETIC]
    noise = [
        (sound, [""]) for sound in (*noises().values(), read_sound("speech/noise/kitchen.wav"))
    ]
    for choice in choices:
        print(choice or "default")
        recogniser = real_recogniser(choice)
        measure(recogniser, "commands heard exactly", commands, same_words)
        measure(recogniser, "slot values in coffee orders", orders, has_words)
        measure(recogniser, "synthetic speech heard exactly", synthetic, same_words)
        measure(recogniser, "noises that gave no words", noise, same_words)


if __name__ == "__main__":
    main(sys.argv[1:] or [None])
