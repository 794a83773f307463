"""Whether a vocabulary gets names heard: python -m tests.benchmarks.vocabulary [MODEL]

The names and sentences were fixed before the first run. Their voice is synthetic.
"""

import re
import statistics
import sys
import time

from tests.benchmarks.recognition import SYNTHETIC
from tests.support.shared_data import read_rows, read_sound
from tests.support.speech_models import noises, real_recogniser, real_voice
from tests.support.words import same_words

REQUESTS = {
    "Oyelaran": "Send a message to {}.",
    "Wojtek": "Remind me to call {} tomorrow.",
    "Thandiwe": "Assign the ticket to {}.",
    "Anneliese": "When is my meeting with {}?",
    "Kwabena": "Tell {} that I am running late.",
    "Ishaan": "Add {} to the guest list.",
    "Marisela": "What did {} write yesterday?",
    "Tadashi": "Share the folder with {}.",
    "Ragnhild": "Find the notes from {}.",
    "Farzaneh": "Book a lunch with {} on Friday.",
    "Zephyrine": "Switch to the {} branch.",
    "Kestrelbay": "Deploy {} to staging.",
    "Quillfeather": "Run the tests for {}.",
    "Nimbrel": "Is the {} server up?",
    "Tarnhelm": "Restart {} now.",
    "Voxelith": "Open the {} project.",
    "Brindlewick": "Show the changes in {}.",
    "Okapix": "How is the {} build doing?",
    "Lumenara": "Back up the {} database.",
    "Drosselmeyer": "Merge {} into the main branch.",
    "Grafana": "Open the {} dashboard.",
    "Traefik": "Show me the {} logs.",
    "Pydantic": "Upgrade {} to the latest version.",
    "Zigbee": "Pair the new {} sensor.",
    "Jellyfin": "Start {} in the living room.",
    "Ouarzazate": "What is the weather in {}?",
    "Kirkcudbright": "How long is the drive to {}?",
    "Khruangbin": "Play something by {}.",
    "gochujang": "Add {} to my shopping list.",
    "levothyroxine": "Remind me to take my {} at eight.",
}
UNRELATED = [
    *("Abernathy", "Bashir", "Calloway", "Dagny", "Eleazar", "Fenwick", "Giacomo", "Hyacinth"),
    *("Ingeborg", "Jocasta", "Kazimir", "Leocadia", "Mordecai", "Nkechi", "Octavian", "Perpetua"),
    *("release/2.4", "fix-login-timeout", "staging-eu", "Ansible", "Terraform", "Redis"),
    *(
        "Mosquitto",
        "Tailscale",
        "Bratislava",
        "Timbuktu",
        "Valparaiso",
        "harissa",
        "tempeh",
        "Sonos",
    ),
]


def has_name(heard, name):
    """Spelt right. Case, spaces and hyphens aside, as they are when a choice is matched."""
    return bool(re.search(r"\b" + r"[ -]?".join(name) + r"\b", heard, re.IGNORECASE))


def measure(recogniser, title, cases, is_right, vocabulary):
    seconds, misses = [], []
    for sound, expected in cases:
        started = time.perf_counter()
        heard = recogniser.transcribe(sound, vocabulary=vocabulary)
        seconds.append(time.perf_counter() - started)
        misses += [] if is_right(heard, expected) else [(expected, heard)]
    median = statistics.median(seconds)
    print(f"  {title}: {len(misses)} of {len(cases)} wrong, median {median:.2f} s", flush=True)
    for expected, heard in misses:
        print(f"    {expected!r} -> {heard!r}")


def main(choice=None):
    recogniser, voice = real_recogniser(choice), real_voice()
    named = [(voice.speak(text.format(name)), name) for name, text in REQUESTS.items()]
    rows = [row for row in read_rows("speech/cases.jsonl") if row["transcript"]]
    recorded = [(read_sound(f"speech/{row['file']}"), row["transcript"]) for row in rows]
    synthetic = [(voice.speak(text), text) for text in SYNTHETIC]
    noise = [(sound, "") for sound in noises().values()]
    for title, words in {"None": [], "The names": [*REQUESTS], "Other names": UNRELATED}.items():
        print(f"Vocabulary: {title}")
        if words is not UNRELATED:
            measure(recogniser, "names", named, has_name, words)
        measure(recogniser, "ordinary requests, recorded", recorded, same_words, words)
        measure(recogniser, "ordinary requests, synthetic", synthetic, same_words, words)
        measure(recogniser, "noises", noise, same_words, words)


if __name__ == "__main__":
    main(*sys.argv[1:])
