"""Counts a part's turns, prints its totals as it goes, and keeps the log."""

import json
import math
import statistics
from collections import defaultdict
from dataclasses import asdict


class Scores:
    """The measures of one set of turns. Of a held-out turn it keeps no words."""

    def __init__(self, title, total, *, held_out=False, misses=False, log=None):
        self.title = title
        self.measures = defaultdict(list)
        self.missed = []
        """The numbers of the turns that were not right, from 1."""
        self._total, self._held_out, self._misses, self._log = total, held_out, misses, log
        self._kinds = defaultdict(list)
        self._waits = []
        self._count = 0

    def add(self, words, exchange, fault, measures, kind=None):
        """`measures` has a yes or no for each measure that applies to this turn."""
        self._count += 1
        for name, value in measures.items():
            self.measures[name].append(bool(value))
        if kind:
            self._kinds[kind].append(not fault)
        if exchange.wait is not None:
            self._waits.append(exchange.wait)
        totals = ", ".join(f"{name} {sum(v)}/{len(v)}" for name, v in self.measures.items())
        print(f"{self.title} [{self._count}/{self._total}] {totals}", flush=True)
        if fault:
            self.missed.append(self._count)
        if fault and self._misses and not self._held_out:
            calls = [f"{call.name}({call.arguments}): {call.status}" for call in exchange.calls]
            print(f"  missed {words!r}: {fault}\n    {calls} {exchange.reply!r}", flush=True)
        if self._log:
            row = {"part": self.title, "turn": self._count, "kind": kind, "wait": exchange.wait}
            details = {} if self._held_out else {"say": words, "fault": fault, **asdict(exchange)}
            print(json.dumps(row | measures | details), file=self._log, flush=True)

    def summary(self):
        lines = [self.title]
        lines += [f"  {name}: {_share(values)}" for name, values in self.measures.items()]
        lines += [f"  right, {kind}: {_share(values)}" for kind, values in self._kinds.items()]
        if waits := sorted(self._waits):
            slow = waits[math.ceil(0.95 * len(waits)) - 1]
            lines.append(f"  wait: median {statistics.median(waits):.1f} s, 95th {slow:.1f} s")
        return "\n".join(lines)


def _share(values):
    return f"{sum(values)}/{len(values)} = {sum(values) / len(values):.1%}"
