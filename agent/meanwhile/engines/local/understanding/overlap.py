"""How many words two sentences share, where a rare word counts for more. From 0 to 1."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from meanwhile.engines.local.understanding.embedder import Vectors
from meanwhile.spoken import words

UNKNOWN_WORD = 0.4


class Overlap:
    def __init__(self, sentences: Sequence[str], topics: Sequence[str]) -> None:
        """A word is rare if few of `topics` use it."""
        users = Counter(stem for topic in topics for stem in words.stems(topic))
        self._rarity = {stem: 1 / math.sqrt(1 + count) for stem, count in users.items()}
        self._rows = [self._weights(sentence) for sentence in sentences]
        self._uses: dict[str, dict[int, float]] = defaultdict(dict)
        for number, row in enumerate(self._rows):
            for stem, weight in row.items():
                self._uses[stem][number] = weight

    def with_each(self, text: str) -> Vectors:
        shares = np.zeros(len(self._rows), np.float32)
        for stem, weight in self._weights(text).items():
            if uses := self._uses.get(stem):
                shares[list(uses)] += weight * np.array(list(uses.values()))
        return shares

    def among(self, numbers: Sequence[int]) -> Vectors:
        stems = {stem for number in numbers for stem in self._rows[number]}
        columns = {stem: column for column, stem in enumerate(sorted(stems))}
        table = np.zeros((len(numbers), len(columns)), np.float32)
        for row, number in enumerate(numbers):
            for stem, weight in self._rows[number].items():
                table[row, columns[stem]] = weight
        return table @ table.T

    def _weights(self, text: str) -> dict[str, float]:
        weights = {stem: self._rarity.get(stem, UNKNOWN_WORD) for stem in words.stems(text)}
        length = math.hypot(*weights.values())
        return {stem: weight / length for stem, weight in weights.items()}
