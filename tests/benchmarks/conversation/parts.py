"""The benchmark's parts. Each keeps one list of tools for as long as it can."""

import importlib
import random
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TextIO

from tests.benchmarks.conversation import coffee, languages, many_tools, public_rows, sources
from tests.benchmarks.conversation.engines import Engines
from tests.benchmarks.conversation.judge import Judge
from tests.benchmarks.conversation.scores import Scores
from tests.benchmarks.conversation.user import conversation

NATURAL_SETS = {"tuning": ("tuning", "tuning_shop", "tuning_office"), "held-out": ("held_out",)}


@dataclass
class Run:
    """One run of the benchmark: what its parts share."""

    engines: Engines
    data: Path | None = None
    sample_size: int | None = None
    misses: bool = False
    log: TextIO | None = None
    all_scores: list[Scores] = field(default_factory=list)

    def sample(self, items):
        size = self.sample_size
        return random.Random(0).sample(items, size) if size and size < len(items) else items

    def scores(self, title, total, half=None):
        title = f"{title}, {half}" if half else title
        held_out = half == "held-out"
        scores = Scores(title, total, held_out=held_out, misses=self.misses, log=self.log)
        self.all_scores.append(scores)
        return scores

    async def decide(self, words, tools=(), *, builtins=False, history=(), warm_up=True):
        """The calls for one turn of a new conversation. No tool runs, and no reply is worded."""
        self.engines.warms_up = warm_up
        offered = [*(sources.builtins(held=True) if builtins else ()), sources.Described(tools)]
        engine = self.engines.create(calls_only=True)
        async with conversation(engine, offered, history=history, scripts=builtins) as user:
            return deepcopy(await user.decide(words))  # before the session cancels the calls


def natural_sets(half):
    """Each has plugins of its own."""
    return [importlib.import_module(f"{__package__}.{name}").HALF for name in NATURAL_SETS[half]]


async def natural(run, half):
    chosen = [(labels, run.sample(labels.conversations)) for labels in natural_sets(half)]
    scores = run.scores("natural", sum(len(turns) for _, all_ in chosen for turns in all_), half)
    for labels, conversations in chosen:
        for turns in conversations:
            await hold_conversation(run.engines, labels, turns, scores)


async def hold_conversation(engines, labels, turns, scores):
    engines.warms_up = True
    offered = [*sources.builtins(), sources.Plugin("", labels.make_tools())]
    async with conversation(engines.create(calls_only=False), offered) as user:
        judge = Judge(labels, user.specs)
        for turn in turns:
            exchange = await user.say(turn.say, partial(judge.approves, turn))
            state = turn.leaves and await user.look(turn.leaves.tool, turn.leaves.arguments)
            verdict = judge.verdict(turn, exchange, state)
            measures = {
                "right": not verdict.fault,
                "wrong actions": verdict.wrong_action,
                "needless questions": verdict.needless_question,
            }
            if turn.kind == "remark":
                measures["remarks left alone"] = verdict.left_alone
            scores.add(turn.say, exchange, verdict.fault, measures, turn.kind)


async def dialogues(run, half):
    """With the service's tools alone: the built-ins would be right answers for some."""
    rows = sorted(run.sample(public_rows.dialogue_rows(run.data, half)), key=lambda r: r.service)
    scores = run.scores("dialogues", len(rows), half)
    for row in rows:
        exchange = await run.decide(row.request, row.tools, history=row.history, warm_up=False)
        checks = {
            "right tool": _chosen(exchange) == [row.answer[0]],
            "right call": public_rows.are_accepted(exchange.calls, [row.answer]),
        }
        _add(scores, row.request, exchange, checks, row.answer)


async def requests(run, half):
    rows = run.sample(public_rows.request_rows(run.data, half))
    scores = run.scores("requests", len(rows), half)
    for row in rows:
        exchange = await run.decide(row.request, builtins=True)
        if row.covered:
            checks = {"right tool": row.is_right(_chosen(exchange))}
        else:
            checks = {"no wrong call": row.is_right([call.name for call in exchange.calls])}
        _add(scores, row.request, exchange, checks, row.tools if row.covered else "no call")


async def tool_calls(run, half):
    for path in sorted(run.data.glob("tool-calls/*.jsonl")):
        lines = public_rows.read_lines(path)
        lines = run.sample(
            [each for each in lines if public_rows.half_of(each["question"]) == half]
        )
        scores = run.scores(f"tool-calls, {path.stem}", len(lines), half)
        for line in lines:
            tools = [public_rows.leaderboard_tool(function) for function in line["functions"]]
            exchange = await run.decide(line["question"], tools, warm_up=False)
            wanted = public_rows.leaderboard_answers(line)
            chosen = _chosen(exchange) if wanted else [call.name for call in exchange.calls]
            checks = {
                "right tools": sorted(chosen) == sorted(name for name, _ in wanted),
                "right calls": public_rows.are_accepted(exchange.calls, wanted),
            }
            _add(scores, line["question"], exchange, checks, wanted)


async def coffee_orders(run):
    lines = public_rows.read_lines(run.data / "speech" / "cases.jsonl")
    orders = run.sample([line for line in lines if line["category"] == "coffee"])
    recordings = [run.data / "speech" / order["file"] for order in orders]
    heard = await coffee.transcripts(recordings, run.engines.load_recogniser)
    for title, tool in coffee.TOOLS.items():
        scores = run.scores(f"coffee, {title}", len(orders))
        for order, words in zip(orders, heard, strict=True):
            exchange = await run.decide(words, [tool], builtins=True)
            checks = {"right call": coffee.is_right(exchange.calls, tool, order["slots"])}
            _add(scores, words, exchange, checks, order["slots"])


async def among_many_tools(run):
    lines = public_rows.read_lines(run.data / "tool-calls" / "multiple.jsonl")
    others = {f["name"]: public_rows.leaderboard_tool(f) for x in lines for f in x["functions"]}
    crowd = [tool for name, tool in others.items() if not many_tools.RIVAL.search(name)]
    random.Random(0).shuffle(crowd)
    rows = run.sample(many_tools.REQUESTS)
    for size in (20, 200):
        tools = [*many_tools.TOOLS, *crowd][:size]
        random.Random(0).shuffle(tools)  # so that a tool's place in the list is no help
        scores = run.scores(f"many-tools, {len(tools)}", len(rows))
        for words, name, wanted in rows:
            exchange = await run.decide(words, tools)
            checks = {"right call": many_tools.matches(exchange.calls, name, wanted)}
            _add(scores, words, exchange, checks, (name, wanted))


async def other_languages(run):
    """The engine's language stays English, so that all share one prompt."""
    rows = run.sample(list(languages.REQUESTS.items()))
    scores = run.scores("languages", len(rows))
    for words, expected in rows:
        exchange = await run.decide(words, builtins=True)
        accepted = [expected.accepts(call.name, call.arguments) for call in exchange.calls]
        checks = {
            "right tool": _chosen(exchange) == [expected.name],
            "right call": accepted == [True],
        }
        _add(scores, words, exchange, checks, (expected.name, expected.ideal_arguments))


def _chosen(exchange):
    """Asking for a missing argument counts as choosing the tool."""
    return [call.name for call in exchange.calls] or list(filter(None, [exchange.asks_about]))


def _add(scores, words, exchange, checks, wanted):
    checks = {name: passed and not exchange.problem for name, passed in checks.items()}
    fault = None if all(checks.values()) else exchange.problem or f"wanted {wanted}"
    asked = {"approvals": any(call.needed_approval for call in exchange.calls)}
    scores.add(words, exchange, fault, checks | asked)


SPLIT_PARTS = {
    "natural": natural,
    "dialogues": dialogues,
    "requests": requests,
    "tool-calls": tool_calls,
}
WHOLE_PARTS = {
    "languages": other_languages,
    "coffee": coffee_orders,
    "many-tools": among_many_tools,
}
"""Too small to split, and in view during tuning."""
WITHOUT_DATA = {"natural", "languages"}
