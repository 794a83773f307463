"""Which runtime is chosen, with scripted children in place of processors and GPUs."""

import asyncio
import time
from dataclasses import asdict, replace
from itertools import count
from types import SimpleNamespace

import pytest

from meanwhile.engines.local.language import backends, process, runtime_record
from meanwhile.engines.local.language.child_process import NotStartedError
from meanwhile.engines.local.language.process import ModelProcess
from meanwhile.engines.local.language.runtime_record import RuntimeRecord
from meanwhile.engines.local.language.trial import Trial, run_trial
from meanwhile.system.errors import MeanwhileError

RIGHT = [{"1": 0.9, "2": 0.05}, {"3": 0.5, "4": 0.45}, {"5": 0.99}]


def trial(speed, odds=RIGHT, gpu=""):
    return Trial(reads=4 * speed, writes=speed, odds=odds, gpu=gpu)


class Computer:
    """`runtimes` has a trial for each that works, or the cause of its failure."""

    def __init__(self, home):
        self.runtimes, self.started, self.running = {"standard": trial(5)}, [], set()
        self.giving_way = set()
        self.cache, self.model = home / "cache", home / "model.gguf"
        self.model.touch()

    def child(computer, settings):  # noqa: N805
        class Child:
            alive = True

            async def answer(self, patience):
                outcome = computer.runtimes.get(settings["runtime"], "the processor lacks it")
                if isinstance(outcome, asyncio.Event):
                    await outcome.wait()
                if not isinstance(outcome, Trial):
                    raise NotStartedError(outcome)
                return {"address": settings["runtime"], "trial": asdict(outcome)}

            def give_way_to_speech(self):
                computer.giving_way.add(settings["runtime"])

            def kill(self):
                computer.running.discard(self)

            def crash(self):
                return None

        assert not computer.running, "The model would be in memory twice."
        computer.started.append(settings["runtime"])
        computer.running.add(child := Child())
        return child

    async def start(self, then_fails=False):
        self.started.clear()
        model = ModelProcess(self.model, None)
        try:
            runtime = await model.address()
            assert not then_fails or model.fall_back("lost") == (runtime != "standard")
            return runtime
        finally:
            model.kill()

    def described(self):
        return RuntimeRecord(self.model, self.cache).describe()


@pytest.fixture
def computer(tmp_path, monkeypatch):
    computer = Computer(tmp_path)
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    monkeypatch.delenv("MEANWHILE_RUNTIME", raising=False)
    monkeypatch.setattr(process, "ChildProcess", computer.child)
    monkeypatch.setattr(backends, "FOLDER", tmp_path / "ggml")
    backends.FOLDER.mkdir()
    backends.library("base").touch()
    return computer


async def test_the_best_right_one_is_used_and_remembered(computer):
    computer.runtimes |= {
        "vulkan": trial(50, [{"7": 0.9}, *RIGHT[1:]], "Odd GPU"),
        "amx": "illegal instruction",
        "avx512": trial(9),
        "avx-vnni": trial(7),
    }
    assert await computer.start() == "avx512"
    assert (await computer.start(), computer.started) == ("avx512", ["avx512"])
    assert computer.described() == [
        "avx512",
        "vulkan: reads 200.0 and writes 50.0 tokens a second on Odd GPU, but its output is wrong",
        "amx: illegal instruction",
        "avx512: reads 36.0 and writes 9.0 tokens a second",
        "avx-vnni: reads 28.0 and writes 7.0 tokens a second",
        "standard: reads 20.0 and writes 5.0 tokens a second",
    ]


@pytest.mark.parametrize(("speed", "used"), [(2, "standard"), (5.2, "standard"), (6, "vulkan")])
async def test_a_gpu_must_be_clearly_faster(computer, speed, used):
    computer.runtimes["vulkan"] = trial(speed)
    assert await computer.start() == used
    assert computer.giving_way == {used} - {"vulkan"}  # a GPU takes no cores from speech


async def test_a_gpu_must_beat_the_best_of_the_processors_right_runtimes(computer):
    computer.runtimes |= {"vulkan": trial(8), "avx512": trial(9)}
    assert await computer.start() == "avx512"
    computer.model.write_text("another model")
    computer.runtimes["avx512"] = trial(9, [{"7": 0.9}])
    assert await computer.start() == "vulkan"


async def test_a_busy_moment_does_not_put_a_slow_runtime_first(computer):
    computer.runtimes |= {"amx": replace(trial(1.6), was_busy=True), "avx-vnni": trial(5.6)}
    assert await computer.start() == "amx"
    assert (await computer.start(), computer.started) == ("amx", ["amx"])


async def test_a_gpu_that_beat_a_busy_processor_races_it_again_at_the_next_start(computer):
    computer.runtimes |= {"vulkan": trial(3), "standard": replace(trial(1), was_busy=True)}
    assert await computer.start() == "vulkan"
    computer.runtimes["standard"] = trial(5)
    assert await computer.start() == "standard"
    assert (await computer.start(), computer.started) == ("standard", ["standard"])


@pytest.mark.parametrize(
    ("cores", "percent", "own_cores", "was_busy"),
    [(2, 100, 1.9, False), (2, 100, 1, True), (2, 55, 1, False), (8, 60, 1.9, False)],
    ids=["alone", "crowded", "waiting by itself", "others have cores to spare"],
)
def test_a_trial_knows_when_others_took_its_cores(monkeypatch, cores, percent, own_cores, was_busy):
    module = run_trial.__module__
    clocks = {"monotonic": count().__next__, "process_time": count(0, own_cores).__next__}
    usage = {"cpu_count": lambda: cores, "cpu_percent": lambda: percent}
    monkeypatch.setattr(f"{module}.time", SimpleNamespace(**clocks))
    monkeypatch.setattr(f"{module}.psutil", SimpleNamespace(**usage))
    monkeypatch.setattr(f"{module}.language_threads", lambda: 2)
    answer = {
        "timings": {"prompt_per_second": 20, "predicted_per_second": 5},
        "choices": [{"logprobs": {"content": []}}],
    }
    assert run_trial(lambda _: answer, "").was_busy == was_busy


async def test_with_nothing_to_compare_the_model_is_loaded_once(computer):
    await computer.start()
    assert computer.started.count("standard") == 1


async def test_without_the_back_ends_nothing_is_tried(computer):
    backends.library("base").unlink()
    assert (await computer.start(), computer.started) == ("standard", ["standard"])
    assert "No other is installed" in computer.described()[1]


@pytest.mark.parametrize("change", ["model", "back ends", "damaged record"])
async def test_the_trials_run_again_after_a_change(computer, change):
    await computer.start()
    computer.runtimes["vulkan"] = trial(50)
    assert await computer.start() == "standard"
    (record,) = computer.cache.glob("runtimes/*")
    changed = {"model": computer.model, "back ends": backends.library("base")}.get(change, record)
    changed.write_text('{"trials": {"vulkan": {}}}')
    assert await computer.start() == "vulkan"


async def test_one_that_no_longer_starts_gives_way_to_the_next_best(computer):
    computer.runtimes |= {"vulkan": trial(50), "avx512": trial(9)}
    await computer.start()
    computer.runtimes["vulkan"] = "out of memory"
    assert await computer.start() == "avx512"
    assert (await computer.start(), computer.started) == ("avx512", ["avx512"])
    assert computer.described()[1].endswith("but it failed (out of memory)")


async def test_one_that_fails_in_use_is_set_aside_for_a_day(computer, monkeypatch):
    computer.runtimes |= {"vulkan": trial(50), "avx512": trial(9)}
    used = [await computer.start(then_fails=True) for _ in range(4)]
    assert used == ["vulkan", "avx512", "standard", "standard"]
    tomorrow = time.time() + 25 * 3600
    monkeypatch.setattr(runtime_record.time, "time", lambda: tomorrow)
    assert await computer.start() == "vulkan"


async def test_no_runtime_is_blamed_when_none_can_load_the_model(computer):
    computer.runtimes = dict.fromkeys(["vulkan", "standard"], "out of memory")
    with pytest.raises(MeanwhileError, match=r"could not be loaded \(out of memory\)"):
        await computer.start()
    computer.runtimes = {"vulkan": trial(50), "standard": trial(5)}
    assert await computer.start() == "vulkan"


async def test_quitting_during_a_trial_starts_no_more_and_blames_none(computer):
    computer.runtimes["vulkan"] = ended = asyncio.Event()
    model = ModelProcess(computer.model, None)
    starting = asyncio.create_task(model.address())
    await asyncio.sleep(0)
    model.kill()
    ended.set()
    with pytest.raises(MeanwhileError, match="was stopped"):
        await starting
    assert (computer.started, computer.running) == (["vulkan"], set())
    computer.runtimes["vulkan"] = trial(50)
    assert await computer.start() == "vulkan"


async def test_an_unwritable_cache_costs_only_time(computer):
    computer.cache.touch()
    computer.runtimes["vulkan"] = trial(50)
    model = ModelProcess(computer.model, None)
    assert await model.address() == "vulkan"
    assert not model.fall_back("lost"), "The same runtime would be tried without end."


async def test_a_forced_runtime_needs_no_trial_and_still_falls_back(computer, monkeypatch):
    computer.runtimes["avx2"] = trial(1)
    monkeypatch.setenv("MEANWHILE_RUNTIME", "AVX2")
    assert computer.described()[0] == "avx2, as MEANWHILE_RUNTIME asks"
    assert (await computer.start(then_fails=True), computer.started) == ("avx2", ["avx2"])
    assert await computer.start() == "standard"
    monkeypatch.setattr(runtime_record, "_STARTED", time.time() + 1)
    assert await computer.start() == "avx2"


async def test_the_standard_runtime_can_be_forced_and_an_unknown_one_cannot(computer, monkeypatch):
    computer.runtimes["vulkan"] = trial(50)
    await computer.start()
    monkeypatch.setenv("MEANWHILE_RUNTIME", "standard")
    assert await computer.start() == "standard"
    monkeypatch.setenv("MEANWHILE_RUNTIME", "cuda")
    with pytest.raises(MeanwhileError, match=r"MEANWHILE_RUNTIME is 'cuda'.*vulkan, amx"):
        await computer.start()


@pytest.mark.parametrize(
    ("odds", "agrees"),
    [
        ([{"1": 0.85, "2": 0.1}, *RIGHT[1:]], True),
        ([RIGHT[0], {"3": 0.45, "4": 0.5}, {"9": 0.99}], True),
        ([{"1": 0.6, "2": 0.3}, *RIGHT[1:]], False),
        ([*RIGHT[:2], {"9": 0.99}], False),
        ([{"1": float("nan")}, *RIGHT[1:]], False),
        ([], False),
    ],
    ids=["rounding", "near tie", "less sure", "wrong at the end", "not a number", "silent"],
)
def test_output_is_right_if_it_differs_only_by_rounding(odds, agrees):
    assert trial(1, odds).agrees_with(trial(1)) == agrees
