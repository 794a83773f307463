"""The short run of a model by which a runtime proves that it is right, and how fast it is."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

from meanwhile.engines.local.cores import language_threads

# Any model is sure how this goes on, and its 32 tokens reach the code that reads in batches.
_REQUEST = {
    "prompt": "".join(f"{letter}, " for letter in "ABCDEFGHIJKLMNOP").rstrip(),
    "n_predict": 6,
    "n_probs": 5,
    "ignore_eos": True,
    "cache_prompt": False,
}
_RUNS = 2
"""A GPU compiles its programs during the first."""
ROUNDING = 0.15
"""How far two right runtimes may differ in a token's probability."""
TURN_READS, TURN_WRITES = 30, 10
"""The tokens of a usual turn, which weigh one speed against the other."""
BUSY_FROM = 0.4
"""The share of a core that other programs took from the model's threads."""


@dataclass(frozen=True)
class Trial:
    """What a runtime made of the request. Speeds are in tokens a second."""

    reads: float
    writes: float
    odds: list[dict[str, float]]
    """For each token written, the probabilities of the likeliest, by their ids."""
    gpu: str = ""
    was_busy: bool = False

    @property
    def turn_seconds(self) -> float:
        return TURN_READS / self.reads + TURN_WRITES / self.writes

    def agrees_with(self, other: "Trial") -> bool:
        for ours, theirs in zip(self.odds, other.odds, strict=False):
            gaps = (abs(ours.get(token, 0) - theirs.get(token, 0)) for token in ours | theirs)
            if not all(gap <= ROUNDING for gap in gaps):
                return False
            if max(ours, key=ours.__getitem__) != max(theirs, key=theirs.__getitem__):
                return True  # a near tie, after which the two continue different texts
        return len(self.odds) == len(other.odds)


def run_trial(complete: Callable[[dict[str, Any]], Any], gpu: str) -> Trial:
    psutil.cpu_percent()  # which begins a measurement
    began, used = time.monotonic(), time.process_time()
    runs = [complete(_REQUEST) for _ in range(_RUNS)]
    own_cores = (time.process_time() - used) / (time.monotonic() - began)
    idle_cores = (psutil.cpu_count() or 1) * (1 - psutil.cpu_percent() / 100)
    if refusal := next((run for run in runs if "timings" not in run), None):
        raise RuntimeError(f"error in the trial: {refusal}")
    return Trial(
        reads=max(run["timings"]["prompt_per_second"] for run in runs),
        writes=max(run["timings"]["predicted_per_second"] for run in runs),
        odds=[
            {str(token["id"]): math.exp(token["logprob"]) for token in position["top_logprobs"]}
            for position in runs[-1]["choices"][0]["logprobs"]["content"]
        ],
        gpu=gpu,
        was_busy=language_threads() - own_cores - idle_cores >= BUSY_FROM,
    )
