"""How near each tool is to a request, in meaning and in words. It needs no language model."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from meanwhile.routing import no_tool, samples, words
from meanwhile.routing.embedder import Embedder, Vectors
from meanwhile.tools.spec import ToolSpec

WORD_SLOTS = 1024
WORD_SHARE = 0.2
NEIGHBOURS = 150
SHARPNESS = 1.5
RIDGE = 0.03
ENOUGH_SAMPLES = 6


@dataclass(frozen=True)
class Nearness:
    tool: ToolSpec
    similarity: float
    """Of the request and the nearest sentence that stands for the tool. 1 is the same."""
    vote: float
    """From 0 to 1, roughly: how much more the request is like this tool's than any other's."""
    has_samples: bool
    """If not, only its description stands for it, and that is never as near to a request."""


class ToolIndex:
    """Making one blocks, for seconds if the embedder has not seen the tools before."""

    def __init__(self, tools: Sequence[ToolSpec], embedder: Embedder | None) -> None:
        self._tools, self._embedder = tools, embedder
        sampled = [samples.sampled(tool) for tool in tools]
        self._has_samples = [len(each) >= ENOUGH_SAMPLES for each in sampled]
        groups = [samples.described(tool) + each for tool, each in zip(tools, sampled, strict=True)]
        groups.append(list(no_tool.SENTENCES))
        sentences = [sentence for group in groups for sentence in group]
        self._owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        stems = [words.stems(sentence) for sentence in sentences]
        # A word that many tools use tells little. Each "no tool" sentence counts as a tool.
        users = Counter(
            stem
            for group in (*groups[:-1], *([each] for each in groups[-1][::4]))
            for stem in words.stems(" ".join(group))
        )
        self._weights = {stem: 1 / math.sqrt(1 + count) for stem, count in users.items()}
        self._vectors = self._joined(
            embedder.embed_and_keep(sentences) if embedder else None,
            np.array([self._word_vector(each) for each in stems]),
        )

    def rank(self, text: str) -> tuple[list[Nearness], float]:
        """Each tool's nearness, and the vote for no tool."""
        meaning = self._embedder.embed(text) if self._embedder else None
        request = self._joined(meaning, self._word_vector(words.stems(text)))
        similarities = self._vectors @ request
        nearest = np.zeros(len(self._tools) + 1)
        np.maximum.at(nearest, self._owners, similarities)
        votes = self._votes(similarities)
        ranking = [
            Nearness(tool, float(nearest[n]), float(votes[n]), self._has_samples[n])
            for n, tool in enumerate(self._tools)
        ]
        return ranking, float(votes[-1])

    def _votes(self, similarities: Vectors) -> Vectors:
        """Kernel ridge regression among the neighbours, which learns what sets them apart.

        The nearest sentence alone cannot tell "add it to the list" from "take it off the list".
        """
        near = np.argsort(-similarities)[:NEIGHBOURS]
        among = self._vectors[near] @ self._vectors[near].T
        kernel = np.exp(SHARPNESS * (among - 1)) + RIDGE * np.eye(len(near))
        weights = np.linalg.solve(kernel, np.exp(SHARPNESS * (similarities[near] - 1)))
        votes = np.bincount(self._owners[near], weights, minlength=len(self._tools) + 1)
        return votes.astype(np.float32)

    def _word_vector(self, stems: set[str]) -> Vectors:
        vector = np.zeros(WORD_SLOTS, np.float32)
        for stem in stems:
            code = zlib.crc32(stem.encode(errors="replace"))
            vector[code % WORD_SLOTS] += self._weights.get(stem, 0.4) * (-1) ** (code >> 31)
        return vector / (np.linalg.norm(vector) or np.float32(1))

    @staticmethod
    def _joined(meaning: Vectors | None, wording: Vectors) -> Vectors:
        if meaning is None:
            return wording
        parts = [meaning * math.sqrt(1 - WORD_SHARE), wording * math.sqrt(WORD_SHARE)]
        return np.concatenate(parts, axis=-1)
