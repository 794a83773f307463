"""Whether each result is heard exactly once, though the user interrupts around its arrival.

Each interruption asks for the next slow call, which runs until the benchmark lets it end.
"""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.benchmarks.speed import tones
from tests.benchmarks.speed.contestants import OURS, conversation_with, prepare
from tests.benchmarks.speed.model import Teller
from tests.benchmarks.speed.probe import RATE, Probe
from tests.benchmarks.speed.table import print_table, progress, verdict
from tests.support.virtual_audio import virtual_sound_card

SEED = 6
OFFSETS = (-1.1, 0.9)
"""When the user starts, in seconds after the result: it may come in their turn, or be told."""
ENOUGH, WHOLE = 0.6, 0.95
"""Between these a telling may count or not, since no program knows exactly what was played."""
QUIET = 0.35
SLOWEST_PLAY = 1.0
LAST_QUIET = 3.0
TRIES = 3


def run(interruptions, names):
    """All programs at once, each on a sound card of its own."""
    names = prepare(names)
    with ThreadPoolExecutor(len(names)) as pool:
        found = list(pool.map(lambda name: _outcomes(name, interruptions), names))
    rows = [
        [f"A model that {habit}: {outcome}", *(each[resumes, outcome] for each in found)]
        for resumes, habit in ((False, "moves on"), (True, "resumes"))
        for outcome in ("once", "lost", "twice")
    ]
    once = [each[False, "once"] + each[True, "once"] for each in found]
    total = [
        "Heard exactly once",
        *(f"{n} of {f.total()}" for n, f in zip(once, found, strict=True)),
    ]
    print_table(["Results", *names], [total, *rows])
    if OURS in names:
        verdict("every result heard exactly once", once[names.index(OURS)] == interruptions)


def judge(shares):
    """`shares` has, for each telling of one result, how much of it was played."""
    if sum(share >= WHOLE for share in shares) > 1:
        return "twice"
    return "once" if any(share >= ENOUGH for share in shares) else "lost"


def _outcomes(name, interruptions):
    """The model resumes in the first half. A program that hangs keeps the trials that it had."""
    model, seeded, trials = Teller(), random.Random(SEED), []
    with virtual_sound_card() as card, Probe(card) as probe:
        with suppress(OSError), conversation_with(name, model, card, probe) as talk:
            began, gate = time.monotonic(), None
            for number in range(interruptions):
                offset = seeded.uniform(*OFFSETS)
                # In the other order, it would make up later for what it had dropped.
                model.resumes = number < interruptions / 2
                gate = _trial(talk, number, offset, gate)
                trials.append((model.resumes, offset))
                if len(trials) % 10 == 0:
                    took = time.monotonic() - began
                    progress(f"{name}: {len(trials)} of {interruptions} in {took:.0f} s")
            probe.speaker.silence(time.monotonic(), LAST_QUIET, timeout=20)
        told = tones.tellings(bytes(probe.speaker.pcm), RATE)
    outcomes = Counter()
    for number, (resumes, offset) in enumerate(trials):
        outcome = judge(shares := told.get(number, []))
        outcomes[resumes, outcome] += 1
        if outcome != "once":
            progress(f"{name}: result {number} {outcome}, at {offset:+.2f} s; played {shares}")
    progress(f"{name}: {dict(Counter(outcome for _, outcome in outcomes.elements()))}")
    return outcomes


def _trial(talk, number, offset, gate):
    """Takes the gate of this call, if it has been asked for, and returns that of the next."""
    for _ in range(TRIES):
        if not (gate and gate.exists()):
            gate = _ask_for(talk, number)
    if not gate.exists():
        raise TimeoutError(f"Call {number} never started")
    release = threading.Timer(max(0, -offset), gate.unlink)
    release.start()
    time.sleep(max(0, offset))
    return _ask_for(talk, number + 1, release)


def _ask_for(talk, number, release=None):
    """Returns the call's gate, once the program has answered and has fallen silent."""
    gate = talk.home / f"gate-{talk.turns}"  # a new one, so that the model tries a lost call again
    said = talk.ask("research", number=number, gate=str(gate))
    with suppress(TimeoutError):
        talk.server.first("call", said.start, timeout=3)
    if release:
        release.join()
    _await_quiet(talk)
    return gate


def _await_quiet(talk):
    """A program that is slow to play must not meet the next interruption for that reason."""
    since = time.monotonic()
    while time.monotonic() < since + 20:
        talk.probe.speaker.silence(since, QUIET, timeout=20)
        now, reply = time.monotonic(), max(map(talk.server.latest, ("response", "audio")))
        if talk.probe.speaker.last_sound(before=now) > reply or now > reply + SLOWEST_PLAY:
            return
        time.sleep(0.02)
    raise TimeoutError("It never fell silent")
