"""Prints figures as Markdown, ready for docs/benchmarks.md."""

import statistics

import numpy as np


def spread(seconds):
    """The median and, in brackets, the 95th percentile, in milliseconds."""
    if not seconds:
        return "none"
    figures = 1000 * statistics.median(seconds), 1000 * np.percentile(seconds, 95)
    return "{} ({})".format(*(f"{ms:.1f}" if abs(ms) < 10 else f"{ms:,.0f}" for ms in figures))


def print_table(head, rows):
    """A cell that is a list holds seconds, and is shown as its `spread`."""
    lines = [
        "| " + " | ".join(spread(c) if isinstance(c, list) else str(c) for c in row) + " |"
        for row in [head, *rows]
    ]
    print("", lines[0], "|---" * len(head) + "|", *lines[1:], "", sep="\n", flush=True)


def progress(text):
    print(f"  {text}\n", end="", flush=True)  # one write, so that threads do not mix their lines


def verdict(target, met):
    print(f"{'Met' if met else 'MISSED'}: {target}", flush=True)
