"""How long the local engine keeps the user waiting. docs/benchmarks.md gives the method."""

import asyncio
import contextlib
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

from meanwhile import ToolCallStarted, UserSaid
from meanwhile.core.bus import EventBus
from meanwhile.core.events import ToolCallUpdated, ToolExecutionUpdated
from meanwhile.session.dry_run import loaded
from meanwhile.tools.phrases.book import PhraseBook
from meanwhile.tools.plugins.folder import PluginFolder
from meanwhile_app.config.paths import BUILTIN_PLUGINS
from tests.benchmarks.speed import table
from tests.benchmarks.speed.local_requests import PARAPHRASES, PHRASES, STOCK_TOOLS, STOCK_TURNS
from tests.benchmarks.speed.probe import Probe
from tests.end_to_end.driver import App, virtual_screen
from tests.support.speech_models import real_voice
from tests.support.trace import of_type
from tests.support.virtual_audio import virtual_sound_card

FULL_TURNS = 30
COMPARED = 5
"""Turns 3 to 7 are said again as turns 98 to 102."""
BREATH = 0.3
PATIENCE = 120
SLOW_PLUGIN = """
import asyncio
from meanwhile import Tools
tools = Tools()

@tools.action("Count down", is_long_running=True, holding_instruction="Starting the countdown.",
              read_only=True, phrases=["count down from {seconds} seconds"])
async def slow_count(seconds: int) -> None:
    await asyncio.sleep(seconds)
"""
STAGES = ("Pause and recognition", "Choosing the call", "The tool", "Wording, voice and speaker")


class Turn(NamedTuple):
    kind: str
    wait: float
    stages: list[float]


class PeakMemory(threading.Thread):
    """The resident memory of the app and all its processes, summed."""

    def __init__(self, app):
        super().__init__(daemon=True)
        self.app, self.peak = app, 0
        self.start()

    def run(self):
        while self.app.process.poll() is None:
            with contextlib.suppress(psutil.Error):
                self.peak = max(self.peak, sum(p.memory_info().rss for p in self.app.family()))
            time.sleep(2)


class User:
    def __init__(self, app, probe, specs, sounds):
        self.turns = defaultdict(list)
        self.count = 0
        self._app, self._probe, self._sounds = app, probe, sounds
        self._book = PhraseBook(specs)

    def says(self, text, listens=True):
        first, answers = len(self._app.events), len(self._app.said)
        ended = self._probe.say(self._sounds[text]).end
        onset = self._probe.speaker.onset(ended, PATIENCE)
        if not listens:
            self._stops_it()
        self._hears_out(answers)
        turn = self._account(self._app.events[first:], ended, onset)
        table.progress(f"{self.count:3} {turn.wait:5.2f} s  {turn.kind:8} {text} {self._last()}")
        if turn.kind == "no call":
            self.types("cancel everything")  # a question or a script would linger
        self.turns[turn.kind].append(turn)
        return turn

    def types(self, text):
        answers = len(self._app.said)
        self._app.do("type", text)
        self._hears_out(answers)

    def starts_a_slow_call(self):
        """The seconds from its dispatch to the holding phrase."""
        first, began = len(self._app.events), time.monotonic()
        self._app.do("type", f"Count down from {100 + self.count} seconds.")
        onset = self._probe.speaker.onset(began, PATIENCE)
        self._app.do("type", "cancel everything")
        self._app.until(lambda: _moments(self._app.events[first:], _is_end))
        self._stops_it()
        self._falls_silent(0.1)
        self.count += 1
        return onset - _moments(self._app.events[first:], _is_start)[0]

    def waits_for_rest(self):
        """Until the app has caught up with all that was typed faster than anyone talks."""
        processes, deadline = self._app.family(), time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(psutil.Error):
                before = _processor_seconds(processes)
                time.sleep(0.5)
                if _processor_seconds(processes) - before < 0.1:
                    return
            processes = self._app.family()

    def _stops_it(self):
        self._app.reaches("speaking")  # a result that is stopped any sooner is offered again
        self._app.do("type", "stop")

    def _hears_out(self, answers):
        self._app.until(lambda: len(self._app.said) > answers)
        self._falls_silent(BREATH)
        self.count += 1

    def _falls_silent(self, seconds):
        self._app.reaches("listening")
        self._probe.speaker.silence(time.monotonic(), seconds, PATIENCE)

    def _last(self):
        return f"-> {self._app.said[-1]}"

    def _account(self, events, ended, onset):
        heard = of_type(events, UserSaid)[0]
        starts, ends = _moments(events, _is_start), _moments(events, _is_end)
        if not (starts and ends and ends[0] < onset):  # what was heard first was no result
            return Turn("no call", onset - ended, [])
        moments = [ended, _monotonic(heard.at), starts[0], ends[0], onset]
        stages = [later - earlier for earlier, later in pairwise(moments)]
        return Turn(
            "phrase" if self._book.match_all(heard.text) else "model", onset - ended, stages
        )


def _is_start(update):
    return isinstance(update, ToolCallStarted)


def _is_end(update):
    return isinstance(update, ToolCallUpdated) and update.is_terminal


def _moments(events, wanted):
    updates = [event for event in events if isinstance(event, ToolExecutionUpdated)]
    return [_monotonic(event.at) for event in updates if wanted(event.update)]


def _monotonic(wall_time):
    return wall_time - time.time() + time.monotonic()


def _processor_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def _builtin_specs(folder):
    plugins = PluginFolder([BUILTIN_PLUGINS], folder, state_dir=folder, watch=False)
    async with loaded(plugins, EventBus()) as specs:
        return specs


def converse(user, turns):
    """The waits of the early turns, of the same ones late, and for the holding phrase."""
    compared = PARAPHRASES[: min(COMPARED, max(1, turns // 2))]
    for text in PHRASES[:2]:
        user.says(text)
    early = [user.says(text).wait for text in compared]
    for text in PARAPHRASES[len(compared) :]:
        if len(user.turns["model"]) < turns - len(compared):
            user.says(text)
    for text in islice(cycle(PHRASES[2:]), 2 * turns):
        if len(user.turns["phrase"]) < turns:
            user.says(text, listens=False)
    user.waits_for_rest()
    last_filler = 97 if turns >= FULL_TURNS else 0
    holding = [user.starts_a_slow_call() for _ in range(turns)]
    while user.count < last_filler:
        user.types(f"What is {user.count} plus 1?")
    user.waits_for_rest()
    late_from = user.count + 1
    late = [user.says(text).wait for text in compared]
    lacking = max(0, turns - len(user.turns["model"]))
    for text in PARAPHRASES[len(compared) :][: min(lacking, COMPARED)]:
        user.says(text)
    return early, late, late_from, holding


def stock_turns(specs, sounds, turns):
    from tests.benchmarks.speed.local_stock import StockChain  # loads the model libraries

    chain, stages = StockChain(spec for spec in specs if spec.name in STOCK_TOOLS), []
    for text, result in STOCK_TURNS[:turns]:
        if timed := chain.turn(sounds[text], result):
            stages.append(timed[0])
        outcome = f"{sum(timed[0]):5.2f} s  {timed[1]}" if timed else "no call"
        table.progress(f"stock: {text} -> {outcome}")
    return stages


def run(turns):
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        specs = asyncio.run(_builtin_specs(home / "specs"))
        (home / "settings.toml").write_text("[audio]\nturn_sound = false\n")
        (home / "plugins").mkdir()
        (home / "plugins/slow.py").write_text(SLOW_PLUGIN)
        card = stack.enter_context(virtual_sound_card())
        env = card.env | stack.enter_context(virtual_screen())
        app = stack.enter_context(App(home, env, "--engine", "local"))
        memory = PeakMemory(app)
        sounds = {text: real_voice().speak(text) for text in (*PARAPHRASES, *PHRASES)}
        user = User(app, stack.enter_context(Probe(card)), specs, sounds)
        app.reaches("listening")
        user.waits_for_rest()
        measured = converse(user, turns)
        app.do("close")
        app.wait_for_exit()
    report(user.turns, *measured, memory.peak)
    compare(user.turns, stock_turns(specs, sounds, turns))


def report(turns, early, late, late_from, holding, peak):
    waits = {kind: [turn.wait for turn in turns[kind]] for kind in ("model", "phrase", "no call")}
    rows = [
        ("End of speech to the result, through the model", waits["model"]),
        ("End of speech to the result, phrase match", waits["phrase"]),
        ("End of speech to a reply that was no result", waits["no call"]),
        ("Slow call dispatched to holding phrase", holding),
        ("From turn 3 on", early),
        (f"The same requests from turn {late_from} on", late),
    ]
    table.print_table(["ms: median (95th)", "", "Turns"], [(*row, len(row[1])) for row in rows])
    profile = [
        (stage, *([turn.stages[n] for turn in turns[kind]] for kind in ("model", "phrase")))
        for n, stage in enumerate(STAGES)
    ]
    table.print_table(["Stage", "Through the model", "Phrase match"], profile)
    print(f"Peak memory, all processes summed: {peak / 1e9:.2f} GB")
    held, slowing = statistics.median(holding), statistics.median(late) / statistics.median(early)
    table.verdict(f"holding phrase within 100 ms ({held * 1000:.0f})", held <= 0.1)
    table.verdict(f"late turns at most 1.2x the early ones ({slowing:.2f})", slowing <= 1.2)


def compare(turns, stock):
    from tests.benchmarks.speed.local_stock import STAGES as STOCK_STAGES

    assert stock, "The stock chain made no call, so there is nothing to compare with."
    totals = [sum(stages) for stages in stock]
    rows = [(stage, [stages[n] for stages in stock]) for n, stage in enumerate(STOCK_STAGES)]
    table.print_table([f"Stock chain, {len(stock)} turns", "ms"], [*rows, ("In all", totals)])
    for kind, most in (("model", 0.4), ("phrase", 0.15)):
        waits = [turn.wait for turn in turns[kind]] or [float("inf")]
        ratio = statistics.median(waits) / statistics.median(totals)
        table.verdict(f"{kind}: at most {most}x the stock chain ({ratio:.2f})", ratio <= most)
