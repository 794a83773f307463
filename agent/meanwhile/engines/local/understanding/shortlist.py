"""Which tools a request may be for, and how sure that is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding import finding
from meanwhile.engines.local.understanding.context import Turn
from meanwhile.engines.local.understanding.embedder import Embedder
from meanwhile.engines.local.understanding.index import Nearness, ToolIndex
from meanwhile.spoken import words

MOST_LIKELY = 3
MAX_CLAUSES = 6

# For a tool with phrases, which is judged by its vote.
POSSIBLE_VOTE = 0.1
LEAST_VOTE = 0.17
LEAST_SIMILARITY = 0.35
CLEAR_LEAD = 0.08
SURE_VOTE = 0.3
SURE_OF_REMARK = 0.6
# For a tool with none, which is judged by its similarity.
POSSIBLE_DESCRIBED = 0.15
LEAST_DESCRIBED = 0.25
LEAST_UNCHECKED = 0.34
FAINT_VOTE = 0.03
SURE_DESCRIBED = 0.6
DESCRIBED_HANDICAP = 0.15
DESCRIBED_SPREAD = 0.1

_SCRIPT_ONLY = re.compile(
    r"\b(?:write|use|with|in) a script\b|\b(?:for|in|of|on) each\b|\beach of\b"
    r"|\w,? (?:and|then) if\b"
    r"|\w(?:,| and| then) wait\b|\bthen\b.*\bif\b|\w, if\b.*\w,",
    re.IGNORECASE,
)
_LOOKS_BACK = re.compile(r"(?:wh\w+ (?:\w+ )?)?(?:did|have|has) (?:I|we|you)\b", re.IGNORECASE)
_CHANGES_THINGS = re.compile(r"(?:add|save|send|create|delete|remove|cancel)(?:_|$)")
_SCRIPT_MAYBE = re.compile(
    r"\b(?:script|then|each|every|all|twice|after|until|if)\b|\btimes\b(?! \w)", re.IGNORECASE
)


@dataclass(frozen=True)
class Shortlist:
    ranked: tuple[ToolSpec, ...]
    """Every tool, the nearest first."""
    likely: tuple[ToolSpec, ...] = ()
    sure: bool = False
    """The first of `likely` is wanted. Any others are for further parts of the request."""
    foreign: bool = False
    """The words do not look like English, so the order means little."""
    possible: int = 0
    """How many of `ranked` are worth showing to a model that can judge for itself."""


class Shortlister:
    """Making one blocks, and so does using it."""

    def __init__(self, tools: Sequence[ToolSpec], embedder: Embedder | None) -> None:
        self._script = next(filter(takes_a_task, tools), None)
        self._tools = {tool.name: tool for tool in tools if tool is not self._script}
        self._embedder = embedder
        self._index = ToolIndex(list(self._tools.values()), embedder)

    def shortlist(self, turn: Turn) -> Shortlist:
        whole = self._judge(turn.words)
        return replace(self._in_context(turn, whole), possible=whole.possible)

    def _in_context(self, turn: Turn, whole: Shortlist) -> Shortlist:
        if not whole.sure and self._is_foreign(turn.words):
            return self._with_script(
                turn, Shortlist(whole.ranked, whole.ranked[:MOST_LIKELY], foreign=True)
            )
        if turn.called and (turn.goes_on or turn.points_back) and not whole.sure:
            return self._following_on(turn)
        clauses = [part for part in words.clauses(turn.words)[:MAX_CLAUSES] if " " in part]
        parts = [self._judge(clause) for clause in clauses if len(clauses) > 1]
        wanted = _unique([part.likely[0] for part in parts if part.sure])
        if len(wanted) > 1:
            whole = Shortlist(_unique([*wanted, *whole.ranked]), wanted, sure=True)
        elif not whole.sure:
            others = [part.likely[0] for part in parts if part.likely]
            likely = _unique([*whole.likely[:1], *others, *whole.likely])[:MOST_LIKELY]
            whole = Shortlist(_unique([*likely, *whole.ranked]), likely)
        return self._with_script(turn, whole)

    def for_task(self, task: str) -> tuple[ToolSpec, ...]:
        """Every tool, with the nearest to each of the task's steps first."""
        parts = [task, *words.clauses(task)[:MAX_CLAUSES]]
        rankings = [self._judge(part).ranked for part in parts]
        return _unique([tool for place in zip(*rankings, strict=True) for tool in place])

    def _judge(self, text: str) -> Shortlist:
        ranking, no_tool = self._index.rank(words.bare(text))
        phrased = sorted((n for n in ranking if n.has_samples), key=lambda n: -n.vote)
        described = _suiting_the_mood([n for n in ranking if not n.has_samples], text)
        described.sort(key=lambda n: -n.similarity)
        chosen = [n for n in phrased[:MOST_LIKELY] if _is_voted_for(n, phrased[0], no_tool)]
        floor = described[0].similarity - DESCRIBED_SPREAD if described else 0
        if chosen:
            floor = max(floor, chosen[0].similarity - DESCRIBED_HANDICAP)
        near = [n for n in described[:MOST_LIKELY] if n.similarity >= max(floor, _floor(n))]
        best_vote = max((n.vote for n in near), default=0)
        near = [n for n in near if best_vote < POSSIBLE_VOTE or n.vote >= best_vote / 2]
        if near and chosen and near[0].similarity > chosen[0].similarity + DESCRIBED_SPREAD:
            chosen = []
        if words.is_remark(text):
            chosen = [n for n in chosen if n.vote >= SURE_OF_REMARK]
        likely = sorted([*chosen, *near], key=lambda n: -n.vote)[:MOST_LIKELY]
        sure = len(likely) == 1 and _is_sure(likely[0], no_tool, text)
        ranking.sort(
            key=lambda n: -(n.vote + n.similarity + DESCRIBED_HANDICAP * (not n.has_samples))
        )
        tools = tuple(n.tool for n in likely)
        possible = [n.tool for n in ranking if _is_possible(n)]
        ranked = _unique([*tools, *possible, *(n.tool for n in ranking)])
        return Shortlist(ranked, tools, sure, possible=len(_unique([*tools, *possible])))

    def _following_on(self, turn: Turn) -> Shortlist:
        last = turn.called[-1].name
        if turn.goes_on:
            both = self._judge(f"{turn.earlier_words} {turn.words}")
            again = [self._tools[last]] if last in self._tools else []
            related = (t for t in both.likely if subject_of(t.name) == subject_of(last))
            likely = _unique([*again, *related])
            return Shortlist(_unique([*likely, *both.ranked]), likely)
        named = self._judge(turn.naming(f"the {subject_of(last)}"))
        asks_anew = words.is_question(turn.words)
        alone = self._judge(turn.words).likely
        # "That's nice" would otherwise be as near to a timer as "that timer's nice".
        likely = named.likely if alone or asks_anew or named.sure else ()
        return Shortlist(named.ranked, likely)

    def _with_script(self, turn: Turn, found: Shortlist) -> Shortlist:
        """A tool that can do anything would draw every request, so code says when it is offered."""
        if self._script is None:
            return found
        ranked = (*found.ranked, self._script)
        if only_a_script_can(turn.words) and (found.likely or "script" in turn.words.lower()):
            return Shortlist((self._script, *found.ranked), (self._script,), sure=True)
        has_steps = len(found.likely) > 1 or not found.sure
        if _SCRIPT_MAYBE.search(turn.words) and found.likely and has_steps:
            likely = (*found.likely, self._script)
            return Shortlist(_unique([*likely, *ranked]), likely, foreign=found.foreign)
        return Shortlist(ranked, found.likely, found.sure, found.foreign)

    def _is_foreign(self, text: str) -> bool:
        heard = [word for word in words.plain(text).split() if word.isalpha()]
        if re.search(r"[^\x00-\u024f]", "".join(heard)):  # not the Latin alphabet
            return True
        if len(heard) < 3 or words.has_english(heard):
            return False
        if self._embedder is None:
            return True
        return sum(self._embedder.pieces(word) > 1 for word in heard) >= max(2, len(heard) / 3)


def takes_a_task(tool: ToolSpec) -> bool:
    """Whether it has a script written for a task in words."""
    return tool.is_job and "task" in tool.parameters.get("properties", {})


def only_a_script_can(text: str) -> bool:
    """Whether it has a loop, a condition or a wait between steps."""
    return bool(_SCRIPT_ONLY.search(text))


def subject_of(name: str) -> str:
    """What a tool is about, by its name: "timer" for timer_start."""
    return name.partition("_")[0]


def _is_voted_for(each: Nearness, best: Nearness, no_tool: float) -> bool:
    least = max(LEAST_VOTE, no_tool - CLEAR_LEAD, best.vote - CLEAR_LEAD)
    return each.vote >= least and each.similarity >= LEAST_SIMILARITY


def _suiting_the_mood(described: list[Nearness], text: str) -> list[Nearness]:
    """A description shares its topic with chat about it, and with a question about the past."""
    if words.is_small_talk(text):
        return [n for n in described if n.similarity >= SURE_DESCRIBED]
    if _LOOKS_BACK.match(words.bare(text)):
        return [n for n in described if not _CHANGES_THINGS.match(n.tool.name)]
    return described


def _is_possible(each: Nearness) -> bool:
    return each.vote >= POSSIBLE_VOTE if each.has_samples else each.similarity >= POSSIBLE_DESCRIBED


def _floor(each: Nearness) -> float:
    """Higher for a tool that needs no argument, as no later check can catch its wrong call."""
    is_checked = each.tool.parameters.get("required") and each.vote >= FAINT_VOTE
    return LEAST_DESCRIBED if is_checked else LEAST_UNCHECKED


def _is_sure(only: Nearness, no_tool: float, text: str) -> bool:
    if words.is_remark(text):
        return False
    if only.has_samples:
        return only.vote >= max(SURE_VOTE, no_tool + CLEAR_LEAD)
    said = finding.find(only.tool, text)
    is_near = only.similarity >= SURE_DESCRIBED and only.vote >= LEAST_VOTE
    is_near |= only.vote >= no_tool + SURE_VOTE
    return is_near or (len(said.arguments) > 1 and not words.is_question(words.bare(text)))


def _unique(tools: Sequence[ToolSpec]) -> tuple[ToolSpec, ...]:
    return tuple({tool.name: tool for tool in tools}.values())
