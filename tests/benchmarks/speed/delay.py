"""The delay that each program adds. Every turn interrupts the last reply, and makes one call."""

import random
import re
import statistics
import time
from collections import defaultdict
from contextlib import suppress

import numpy as np

from tests.benchmarks.speed.contestants import OURS, conversation_with, prepare
from tests.benchmarks.speed.model import Talker
from tests.benchmarks.speed.probe import Probe
from tests.benchmarks.speed.table import print_table, progress, spread, verdict
from tests.support.virtual_audio import virtual_sound_card

WARM_UP = 2
MOST_FAILURES = 5
SILENCE = "Interruption → silence"
DELAYS = ("Call → tool start", "Result → response request", "Audio received → played", SILENCE)
SUM, TURN_END = "Sum", "End of speech → model starts (not in the sum)"
SILENCE_TARGET = 0.2


def run(turns, names):
    """One program after another, on one sound card. If it is cut short, what there is counts."""
    names = prepare(names)
    times = {name: defaultdict(list) for name in names}
    with virtual_sound_card() as card, Probe(card) as probe, suppress(KeyboardInterrupt):
        for name in names:
            with suppress(OSError), conversation_with(name, Talker(), card, probe) as talk:
                for turn in _measured(name, turns, _call_turn, talk):
                    for row, seconds in turn.items():
                        times[name][row].append(seconds)
            progress(f"{name}: " + "; ".join(f"{k} {spread(v)}" for k, v in times[name].items()))
    rows = [[row, *(times[name][row] for name in names)] for row in (*DELAYS, SUM, TURN_END)]
    print_table(["ms", *names], [*rows, ["Turns", *(len(times[name][SUM]) for name in names)]])
    _judge({name: rows for name, rows in times.items() if rows[SUM]})


def run_under_load(turns):
    prepare([OURS])
    with (
        virtual_sound_card() as card,
        Probe(card) as probe,
        conversation_with(OURS, Talker(), card, probe) as talk,
    ):
        said = talk.ask("spin", gate=str(talk.home / "spinning"))
        probe.speaker.onset(said.end)
        waits = [turn[SILENCE] for turn in _measured(OURS, turns, _chat_turn, talk)]
        assert (talk.home / "spinning").exists(), "The tool did not run"
    print_table(["ms", OURS], [[f"{SILENCE}, while a tool spins", waits]])
    _judge_silence(waits)


def _measured(name, turns, one_turn, talk):
    """A turn that goes wrong is reported and made again."""
    pauses, done, failures = random.Random(0), -WARM_UP, 0
    while done < turns:
        time.sleep(pauses.uniform(0.15, 0.35))
        try:
            turn = one_turn(talk)
        except TimeoutError as error:
            progress(f"{name}: a turn is left out: {error}")
            if (failures := failures + 1) > MOST_FAILURES:
                raise
            with suppress(TimeoutError):
                talk.probe.speaker.onset(talk.ask().end, timeout=3)
            continue
        done += 1
        if done > 0:
            yield turn
            if done % 10 == 0:
                progress(f"{name}: {done} of {turns} turns")


def _call_turn(talk):
    number, server = talk.turns, talk.server
    said = talk.ask("look_up", number=number)
    began = server.first("response", said.end)
    call = server.first("call", began.at)
    output = server.first("output", call.at, holding=f"Result {number} ")
    started, ended = map(float, re.search(r"from (\S+) to (\S+) ", output.text).groups())
    request = server.first("response", output.at)
    sent = server.first("audio", request.at)
    played = talk.probe.speaker.onset(sent.at, timeout=3)
    delays = (started - call.at, request.at - ended, played - sent.at, _silence(talk, said, sent))
    return dict(zip(DELAYS, delays, strict=True)) | {
        SUM: sum(delays),
        TURN_END: began.at - said.end,
    }


def _chat_turn(talk):
    said = talk.ask()
    sent = talk.server.first("audio", said.end)
    talk.probe.speaker.onset(sent.at, timeout=3)
    return {SILENCE: _silence(talk, said, sent)}


def _silence(talk, said, next_reply):
    """Until the old reply's very last sound, so a pause that it goes back on does not count."""
    wait = talk.probe.speaker.last_sound(before=next_reply.at) - said.start
    if wait < 0:
        raise TimeoutError("There was no reply to interrupt")
    return wait


def _judge_silence(waits):
    verdict("silent within 200 ms, 95th percentile", np.percentile(waits, 95) <= SILENCE_TARGET)


def _judge(times):
    medians = {n: {row: statistics.median(v) for row, v in times[n].items()} for n in times}
    ours = medians.pop(OURS, None)
    if ours:
        _judge_silence(times[OURS][SILENCE])
    if ours and medians:
        best = {row: min(peer[row] for peer in medians.values()) for row in ours}
        for row in DELAYS:
            verdict(f"{row}: no slower than the best peer", ours[row] <= best[row])
        ratio = ours[SUM] / best[SUM]
        verdict(f"at most half of the best peer's sum (it is {ratio:.2f} of it)", ratio <= 0.5)
