"""Real kills, at seeded moments, of a real session with its store."""

import json
import multiprocessing
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from tests.agent.session.jobs import victim

KILLS = 200
PATIENCE = 60


@pytest.fixture
def processes():
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([victim.__name__, "pytest"])
    return context


@pytest.mark.timeout(600)
def test_no_kill_repeats_a_step_or_loses_a_job(tmp_path, processes):
    chance = random.Random(4)
    for life in range(KILLS + 1):
        signs, sender = processes.Pipe(duplex=False)
        app = processes.Process(target=victim.live, args=(tmp_path, life, sender, life == KILLS))
        app.start()
        sender.close()
        try:
            if life == KILLS:
                app.join(PATIENCE)
                assert app.exitcode == 0
                break
            # Counted in events, so that every phase is hit however fast this computer is.
            for _ in range(chance.randint(1, 14)):
                assert signs.poll(PATIENCE), f"life {life} stands still"
                signs.recv()
            time.sleep(chance.uniform(0, chance.choice([0.003, 0.03])))
            assert app.is_alive()
        finally:
            app.kill()
            app.join()
            signs.close()

    with closing(sqlite3.connect(tmp_path / "store")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        statuses = [status for (status,) in db.execute("SELECT status FROM jobs")]
        journal = [json.loads(line) for (line,) in db.execute("SELECT json FROM journal")]
    effects = Counter(victim.lines(tmp_path / "effects"))
    jobs = {effect.split()[0] for effect in effects}
    assert effects == {f"{job} {n}": 1 for job in jobs for n in range(victim.STEPS)}
    assert statuses == ["done"] * len(jobs)
    assert len(victim.lines(tmp_path / "ends")) > len(effects) / 2
    assert victim.lines(tmp_path / "revived") == [], "a step that was seen to end is over"
    kinds = Counter(entry["kind"] for entry in journal)
    assert kinds["began"] == kinds["ended"] == len(effects)
    questions = Counter(victim.lines(tmp_path / "questions"))
    assert set(questions.values()) == {1}, "only the step that was in flight is in doubt"
    print(f"{len(jobs)} jobs, {len(questions)} kills left a step in doubt")
    assert len(jobs) >= 10
