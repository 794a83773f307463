"""How near each tool is to a request, in meaning and in words. It needs no language model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding import no_tool, samples
from meanwhile.engines.local.understanding.embedder import Embedder, Vectors
from meanwhile.engines.local.understanding.overlap import Overlap
from meanwhile.spoken import words

WORD_SHARE = 0.2
NEIGHBOURS = 150
SHARPNESS = 1.5
RIDGE = 0.03
ENOUGH_SAMPLES = 6
SAME_PURPOSE = 0.7
STATED_PURPOSE = 0.85
SAME_REQUEST = 0.76
OUT_OF_MOOD = 0.4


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
        self._answers_questions = [any(map(words.is_question, each)) for each in sampled]
        topics = [" ".join(group) for group in groups]
        groups.append([*no_tool.TALK, *self._share_out_services(groups)])
        sentences = [sentence for group in groups for sentence in group]
        self._owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        # The sentences for no tool are on many topics, and a few stand for them all.
        self._overlap = Overlap(sentences, topics + groups[-1][::4])
        self._vectors = embedder.embed_and_keep(sentences) if embedder else None

    def rank(self, text: str) -> tuple[list[Nearness], float]:
        """Each tool's nearness, and the vote for no tool."""
        similarities = self._overlap.with_each(text)
        if self._embedder and self._vectors is not None:
            similarities = _blend(self._vectors @ self._embedder.embed(text), similarities)
        nearest = np.zeros(len(self._tools) + 1)
        np.maximum.at(nearest, self._owners, similarities)
        votes = self._votes(similarities)
        if words.is_question(text):  # "did I put soap on the list" is no order to put it there
            votes[:-1] *= np.where(self._answers_questions, 1, OUT_OF_MOOD)
        ranking = [
            Nearness(tool, float(nearest[n]), float(votes[n]), self._has_samples[n])
            for n, tool in enumerate(self._tools)
        ]
        return ranking, float(votes[-1])

    def _share_out_services(self, groups: list[list[str]]) -> list[str]:
        """Add to a tool's group the sentences of a service that it offers. Returns all others.

        With a plugin for the lights, "dim the lamp" is no longer a request for no tool.
        """
        services = list(no_tool.SERVICES.values())
        if not (self._embedder and groups):
            return [sentence for service in services for sentence in service]
        embed = self._embedder.embed_and_keep
        purposes, offered = embed(list(no_tool.SERVICES)), set()
        own = embed([sentence for group in groups for sentence in group])
        claims = [
            (has_samples, number, (embed(samples.purposes(tool)) @ purposes.T).max(axis=0))
            for number, (tool, has_samples) in enumerate(
                zip(self._tools, self._has_samples, strict=True)
            )
        ]
        # Reminders stand in for a calendar only until a plugin offers one.
        for has_samples, number, likeness in sorted(claims, key=lambda claim: claim[0]):
            service = services[likeness.argmax()]
            least = STATED_PURPOSE if has_samples else SAME_PURPOSE
            if likeness.max() >= least and not (has_samples and service[0] in offered):
                groups[number] += service
                offered.update(service)
        rest = [each for service in services for each in service if each not in offered]
        nearest = (embed(rest) @ own.T).max(axis=1)
        return [each for each, near in zip(rest, nearest, strict=True) if near < SAME_REQUEST]

    def _votes(self, similarities: Vectors) -> Vectors:
        """Kernel ridge regression among the neighbours, which learns what sets them apart.

        The nearest sentence alone cannot tell "add it to the list" from "take it off the list".
        """
        near = np.argsort(-similarities)[:NEIGHBOURS]
        among = self._overlap.among(near.tolist())
        if self._vectors is not None:
            among = _blend(self._vectors[near] @ self._vectors[near].T, among)
        kernel = np.exp(SHARPNESS * (among - 1)) + RIDGE * np.eye(len(near))
        weights = np.linalg.solve(kernel, np.exp(SHARPNESS * (similarities[near] - 1)))
        votes = np.bincount(self._owners[near], weights, minlength=len(self._tools) + 1)
        return votes.astype(np.float32)


def _blend(meaning: Vectors, wording: Vectors) -> Vectors:
    return meaning * np.float32(1 - WORD_SHARE) + wording * np.float32(WORD_SHARE)
