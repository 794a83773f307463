"""Shares a call's arguments between code and the built-in model, and checks the model's."""

import json
from collections.abc import Sequence
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding import finding, offers, samples
from meanwhile.engines.local.understanding.context import Turn
from meanwhile.engines.local.understanding.details import find_details
from meanwhile.engines.local.understanding.embedder import Embedder
from meanwhile.engines.local.understanding.goods import find_goods
from meanwhile.engines.local.understanding.grounding import Grounds
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.shortlist import Shortlist, takes_a_task
from meanwhile.spoken import words
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import fields

SYNONYM_SIMILARITY = 0.62
MAX_WORDS_COMPARED = 30
MAX_QUOTED_WORDS = 150


class Filling:
    """For one turn. Making it blocks, and so does `drafts`."""

    def __init__(
        self, turn: Turn, shortlist: Shortlist, embedder: Embedder | None, is_weak: bool
    ) -> None:
        self._turn, self._shortlist, self._embedder = turn, shortlist, embedder
        self._checks_all = is_weak and not shortlist.foreign
        self._tools = {tool.name: tool for tool in shortlist.ranked}
        self._found: dict[str, dict[str, Any]] = {}
        self.offered = (
            tuple(map(self._for_weak_model, shortlist.likely))
            if is_weak
            else offers.for_strong_model(shortlist)
        )

    @property
    def quoting(self) -> str:
        """The words that a weak model's texts must come from. Left free, it rewrites them."""
        if not self._checks_all or len(self._turn.words.split()) > MAX_QUOTED_WORDS:
            return ""
        turn, text = self._turn, " ".join(self._turn.words.split())
        for tool in self._shortlist.likely[:1]:
            text = find_details(tool, text)[1]
            for name, schema, _ in fields(tool.parameters):
                if slots.is_spoken(schema) and name in self._found.get(tool.name, ()):
                    text = text.replace(self._found[tool.name][name], "\n")
        if lines := [line for line in text.split("\n") if words.telling(words.bare(line))]:
            text = "\n".join(lines)
        return f"{text}\n{turn.before}" if turn.goes_on or turn.points_back else text

    def drafts(self, calls: Sequence[tuple[str, str]]) -> list[Draft]:
        """What is left of the model's calls, each a name and JSON. Nothing, if it should talk."""
        drafts: list[Draft] = []
        for name, arguments in calls:
            tool = self._tools[name]
            if takes_a_task(tool):  # a model would shorten the request to its first step
                return [Draft(tool, {"task": self._turn.words})]
            draft = self._draft(tool, _parsed(arguments))
            if draft not in drafts and not (drafts and self._is_stray(tool, drafts[0].tool)):
                drafts.append(draft)
        # A call of which the user said nothing is the model's idea, unless it is the sure one.
        sure = self._shortlist.sure or not self._checks_all
        return [
            draft
            for draft in drafts
            if not draft.missing
            or draft.arguments
            or (draft is drafts[0] and (sure or self._names(draft.tool)))
        ]

    def _for_weak_model(self, tool: ToolSpec) -> ToolSpec:
        if takes_a_task(tool):
            return offers.left_to_model(tool, finding.Found({}, set(), set()))
        if self._shortlist.foreign or (self._shortlist.sure and len(self._shortlist.likely) > 1):
            return tool
        found = finding.find(tool, self._turn.words)
        if self._turn.points_back and self._turn.earlier_words:
            found.rest.add("it")
        found.arguments.update(find_details(tool, self._turn.words)[0])
        found.arguments.update(find_goods(tool, self._turn.words, found.arguments))
        self._found[tool.name] = found.arguments
        is_alone = len(self._shortlist.likely) == 1
        left = offers.left_to_model(tool, found, notes=is_alone and not tool.phrases)
        shows_slots = is_alone and len(fields(left.parameters)) > 1
        return offers.with_examples(left, 1) if shows_slots else left

    def _draft(self, tool: ToolSpec, written: dict[str, Any]) -> Draft:
        turn, found = self._turn, self._found.get(tool.name, {})
        looks_back = turn.goes_on or turn.points_back or not self._checks_all
        said = f"{turn.before} {turn.words}" if looks_back else turn.words
        # A strong model may work a value out. It invents one where the request has nothing in it.
        is_bare = not self._shortlist.foreign and not finding.find(tool, said).rest
        if self._checks_all:
            written = {
                name: finding.without_order(value, tool, said) if isinstance(value, str) else value
                for name, value in written.items()
            }
        if self._checks_all or is_bare:
            written = Grounds(tool, said, self._is_meant).kept(written)
        arguments = {name: value for name, value in (written | found).items() if value != ""}
        if turn.goes_on and turn.called and (arguments or "again" in turn.words.lower()):
            arguments = _parsed(turn.called[-1].arguments) | arguments
        return Draft(
            tool, {n: arguments[n] for n, _, _ in fields(tool.parameters) if n in arguments}
        )

    def _is_stray(self, tool: ToolSpec, first: ToolSpec) -> bool:
        """Given tools to choose from, a weak model may call them all."""
        is_choice = self._checks_all and not self._shortlist.sure and tool is not first
        named = words.telling(self._turn.words) & words.stems(" ".join(samples.purposes(tool)))
        return is_choice and not named

    def _names(self, tool: ToolSpec) -> bool:
        """Whether the request is hardly more than the tool's own wording: "order a coffee"."""
        said, own = words.telling(self._turn.words), finding.own_words(tool)
        return 2 * len(said & own) > len(said)

    def _is_meant(self, value: str) -> bool:
        """Whether the request holds a synonym of `value`, as "big" is of "large"."""
        if self._embedder is None:
            return False
        said = [word for word in words.plain(self._turn.words).split() if words.telling(word)]
        vector = self._embedder.embed(value)
        return any(
            float(self._embedder.embed(word) @ vector) >= SYNONYM_SIMILARITY
            for word in said[:MAX_WORDS_COMPARED]
        )


def _parsed(arguments: str) -> dict[str, Any]:
    """Nothing, if the model ran out of room: what is required is then asked for."""
    try:
        return dict(json.loads(arguments))
    except ValueError:
        return {}
