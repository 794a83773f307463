"""Real processes on one store, and real kills."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.store import Store
from tests.support.stores import run_on


class Child(subprocess.Popen):
    def hear(self):
        return json.loads(self.stdout.readline())

    def go(self):
        print(file=self.stdin, flush=True)

    def crash(self):
        self.kill()
        return self.communicate()[0]


@pytest.fixture
def spawn(path):
    children = []

    def spawn(role):
        command = [sys.executable, "-m", "tests.agent.session.store.child", role, str(path)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        children.append(Child(command, cwd=Path(__file__).parents[4], **pipes))
        return children[-1]

    yield spawn
    for child in children:
        if child.returncode is None:
            child.crash()


async def test_what_a_living_process_owns_is_left_alone_until_it_is_killed(path, spawn):
    child = spawn("work")
    assert child.hear() == "working"
    async with run_on(path) as run:
        store = run.store
        assert (await store.jobs.claim(), await run.recorder.recover()) == ([], [])
        with pytest.raises(StoreError, match="belongs to another"):
            await store.jobs.append("job", {})
        await store.conversations.delete_all()
        (conversation,) = await store.conversations.find()
        assert conversation.is_live
        assert len(await store.conversations.events(conversation.id)) == 2

        child.crash()
        assert [job.id for job in await store.jobs.claim()] == ["job"]
        assert [result.name for result in await run.recorder.recover()] == ["book"]
    assert list(path.parent.rglob("*.run")) == []


def test_exactly_one_of_several_successors_gets_each_thing(spawn):
    first = spawn("work")
    assert first.hear() == "working"
    first.crash()
    successors = [spawn("succeed") for _ in range(3)]
    assert [child.hear() for child in successors] == ["ready"] * 3
    for child in successors:
        child.go()
    assert sorted(name for child in successors for name in child.hear()) == ["book", "job"]


async def test_an_append_that_returned_survives_a_kill(path, spawn):
    async with Store(path) as store:
        await store.jobs.create("job", "run_script", {})
    for seed in range(4):
        child = spawn("append")
        told = [child.hear() for _ in range(random.Random(seed).randint(1, 12))]
        told += map(int, child.crash().split())
        async with Store(path) as store:
            numbers = [entry["number"] for entry in (await store.jobs.get("job")).journal]
        assert numbers == list(range(len(numbers)))
        assert numbers[-1] >= told[-1]


async def test_a_write_that_a_kill_cut_in_half_is_undone(path, spawn):
    async with Store(path) as store:
        await store.scripts.save("kept", "1")
    size = path.stat().st_size
    child = spawn("die_writing")
    assert child.hear() == "writing"
    child.crash()
    assert path.stat().st_size > size
    async with Store(path) as store:
        assert [script.name for script in await store.scripts.all()] == ["kept"]
