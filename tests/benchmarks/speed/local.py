"""This version beside the released one on the local engine. docs/benchmarks.md gives the method."""

import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from tests.benchmarks.speed.local_requests import PARAPHRASES, PHRASES, WARM_UP
from tests.benchmarks.speed.probe import Probe
from tests.benchmarks.speed.table import print_table, progress, verdict
from tests.benchmarks.speed.versions import STAGES, Version, await_rest, released_checkout
from tests.end_to_end.driver import ROOT, virtual_screen
from tests.support.speech_models import real_voice
from tests.support.virtual_audio import virtual_sound_card

TARGETS = {"model": 0.75, "phrase": 0.6}
LATE_TARGET = 1.1
HOLDING_TARGET = 0.1
MEMORY_TARGET = 4e9
REPEATED = 5
LATE_FROM = 98
"""This version's first results through the model, from turn 3 on, are asked for again here."""
_FULL_TURNS = 30
_PROBE_BLOCK = 0.01  # shorter ones would take the models' time
_LABELS = {"model": "Through the model", "phrase": "A phrase"}


def run(turns, released):
    checkouts = {"released": released or released_checkout(), "this": ROOT}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        card = stack.enter_context(virtual_sound_card())
        screen = stack.enter_context(virtual_screen())
        probe = stack.enter_context(Probe(card, _PROBE_BLOCK))
        versions = [
            stack.enter_context(Version(name, checkout, folder, card, screen, probe))
            for name, checkout in checkouts.items()
        ]
        for text in (*WARM_UP, *PARAPHRASES[:turns], *PHRASES[:turns]):
            _sound(text)  # while the models load
        race = Race(*versions)
        stack.callback(race.report)  # also if it is cut short
        race.warm_up()
        race.compare(turns)
        race.go_on_to(LATE_FROM if turns >= _FULL_TURNS else 0, countdowns=turns)


@cache
def _sound(text):
    return real_voice().speak(text)


class Race:
    """The versions take turns on each request, and only one works at a time."""

    def __init__(self, released, this):
        self._versions, self._this = (released, this), this
        self.pairs = defaultdict(list)
        """By kind, both versions' turns on the requests that went that way in both."""
        self.outcomes = defaultdict(Counter)
        self._early, self._late, self._holding = {}, {}, []
        self._late_from = 0
        self._began = time.monotonic()

    def warm_up(self):
        for version in self._versions:
            version.reaches("listening")
            progress(f"{version.name}: {version.models}")
        for version in self._versions:
            await_rest(version, glance=1)
        for text in WARM_UP:
            for version in self._versions:
                self._ask(version, text)

    def compare(self, turns):
        """The two kinds alternate, so that a run which is cut short has figures for both."""
        requests = {
            "model": islice(cycle(PARAPHRASES), 3 * turns),
            "phrase": islice(cycle(PHRASES), 2 * turns),
        }
        while requests:
            is_early = len(self._early) < min(REPEATED, turns) and "model" in requests
            kind = "model" if is_early else min(requests, key=lambda each: len(self.pairs[each]))
            if len(self.pairs[kind]) >= turns or not (text := next(requests[kind], None)):
                del requests[kind]
            elif (turn := self._ask_both(kind, text)) and is_early and turn.kind == "model":
                self._early[text] = turn

    def go_on_to(self, late_turn, countdowns):
        """This version alone: typed turns fill the conversation, and the early ones come again."""
        this = self._this
        for _ in range(countdowns):
            request = f"Count down from {100 + this.turns} seconds."
            self._holding.append(this.answers_typed(request, runs_on=True))
        while this.turns < late_turn - 1:
            this.answers_typed(f"What is {this.turns} plus 1?")
        await_rest(this, glance=0.5)
        self._late_from = this.turns + 1
        for text in self._early:
            self._late[text] = self._ask(this, text)

    def _ask_both(self, kind, text):
        """Returns this version's turn. It is spared a request that could not be compared."""
        turns = []
        for version in self._versions:
            turns.append(turn := self._ask(version, text))
            self.outcomes[kind, version.name][turn.kind] += 1
            if turn.kind != kind:
                break
        else:
            self.pairs[kind].append(turns)
            released, this = _medians(self.pairs[kind])
            so_far = f"{this:.2f} s beside {released:.2f} s, {this / released:.2f}x"
            progress(f"{_LABELS[kind]}, {len(self.pairs[kind])} pairs: {so_far}")
        return turn if version is self._this else None

    def _ask(self, version, text):
        turn = version.answers(_sound(text))
        clock = f"{time.monotonic() - self._began:4.0f} s {version.name:8} {version.turns:3}"
        progress(f"{clock} {turn.wait:5.2f} s {turn.kind:9} {turn.words}")
        return turn

    def report(self):
        if not any(self.pairs.values()):
            print("No request could be compared.")
            return
        for kind, most in TARGETS.items():
            if pairs := self.pairs[kind]:
                self._report_pairs(kind, pairs)
                released, this = _medians(pairs)
                target = f"at most {most}x the released version's wait ({this / released:.2f})"
                verdict(target, this <= most * released)
        self._report_late_turns()
        for version in self._versions:
            each = ", ".join(f"{rss / 1e6:.0f}" for rss, _ in version.memory_at_peak)
            shared_once = sum(pss for _, pss in version.memory_at_peak)
            print(
                f"Peak memory, {version.name}: {version.peak_memory / 1e9:.2f} GB resident "
                f"({each} MB), {shared_once / 1e9:.2f} GB with shared pages counted once"
            )
        verdict("at most 4 GB", self._this.peak_memory <= MEMORY_TARGET)

    def _report_pairs(self, kind, pairs):
        sides = list(zip(*pairs, strict=True))
        rows = [["End of speech → first audio", *([turn.wait for turn in side] for side in sides)]]
        for n, stage in enumerate(STAGES):
            rows.append([stage, *([turn.stages[n] for turn in side] for side in sides)])
        counts = [self.outcomes[kind, version.name] for version in self._versions]
        rows.append(["Asked", *(count.total() for count in counts)])
        for other in sorted({*counts[0], *counts[1]} - {kind}):
            rows.append([f"Left out: {other}", *(count[other] for count in counts)])
        print_table([f"{_LABELS[kind]}, {len(pairs)} pairs, ms", "Released", "This version"], rows)

    def _report_late_turns(self):
        if self._holding:
            print_table(["ms", "This version"], [["Slow call → holding phrase", self._holding]])
            verdict("within 100 ms", statistics.median(self._holding) <= HOLDING_TARGET)
        pairs = [(self._early[t], turn) for t, turn in self._late.items() if turn.kind == "model"]
        if pairs:
            head = [f"{len(pairs)} requests, ms", "From turn 3", f"From turn {self._late_from}"]
            waits = [[turn.wait for turn in side] for side in zip(*pairs, strict=True)]
            print_table(head, [["End of speech → first audio", *waits]])
            early, late = _medians(pairs)
            target = f"late turns at most {LATE_TARGET}x the early ones ({late / early:.2f})"
            verdict(target, late <= LATE_TARGET * early)


def _medians(pairs):
    return [statistics.median(turn.wait for turn in side) for side in zip(*pairs, strict=True)]
