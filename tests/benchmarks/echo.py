"""False turns and interruptions in simulated rooms: python -m tests.benchmarks.echo"""

import statistics

import numpy as np

from tests.support.acoustics import RATE, echo_of, mixed, pause, spoken, utterances

REPLIES = [
    ("The backup is still running, and I will tell you when it has finished.", "en-us+f3"),
    ("Tomorrow will be mostly sunny, with a light breeze from the west.", "en-gb"),
]
INTERRUPTIONS = [("Stop", 1.0), ("Wait a moment", 1.6), ("What time is it?", 2.2)]


def measure(gain, harsh):
    false_turns, delays = 0, []
    for reply in REPLIES:
        played = np.concatenate([pause(0.3), spoken(*reply), pause(0.8)])
        echo = echo_of(played, gain, 0.2, harsh=harsh)
        false_turns += len(utterances(echo, played))
        for words, at in INTERRUPTIONS:
            heard = mixed(echo, spoken(words), at)[: round((at + 1) * RATE)]
            delays += [noticed - at for noticed, _ in utterances(heard, played) if noticed > at][:1]
    median = f"{statistics.median(delays):.2f} s" if delays else "-"
    tries = len(REPLIES) * len(INTERRUPTIONS)
    return f"{false_turns} false turns, {len(delays)} of {tries} interruptions, median {median}"


if __name__ == "__main__":
    for gain in (0, 0.33, 1):
        for harsh in (False, True):
            print(f"gain {gain}, {'harsh' if harsh else 'clean'}: {measure(gain, harsh)}")
