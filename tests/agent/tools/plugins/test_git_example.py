"""The manual's git plugin, in a worker and on the bench, against a scratch repository."""

import os
import re
import runpy
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from meanwhile.testing import Bench

PAGE = Path(__file__).parents[4] / "docs/plugins/git-example.md"
[CODE] = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-b", "main")
        self.git("commit", "--allow-empty", "-m", "Begin")
        self.git("branch", "login")
        self.commit("print('hello')\n")

    def git(self, *words):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *who, *words], cwd=self.folder, text=True)

    def commit(self, text):
        self.git("switch", "login")
        (self.folder / "login.py").write_text(text, newline="\n")
        self.git("add", ".")
        self.git("commit", "-m", "Work on the login")
        self.git("switch", "main")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_FOLDER", str(tmp_path / "repository"))
    return Repository(tmp_path / "repository")


@pytest.fixture
def bench(repository, tmp_path):
    (tmp_path / "example.py").write_text(CODE, "utf-8")
    return Bench(runpy.run_path(str(tmp_path / "example.py"))["tools"])


async def test_it_loads_as_a_plugin(repository, folder):
    folder.save("git.py", CODE, head="")
    async with folder.open() as bench:
        assert await bench.text("git_diff", branch="login") == "1 file has changed."


async def test_a_diff_is_shown_and_a_failed_check_is_an_error(bench, repository):
    diff = await bench.call("git_diff", branch="login")
    assert (diff.say, diff.data) == ("1 file has changed.", ["login.py"])
    assert "+print('hello')" in diff.show
    assert (await bench.call("git_check", branch="login")).status == "done"
    repository.commit("trailing space \n")
    check = await bench.call("git_check", branch="login")
    assert (check.status, check.say) == ("error", "There are errors.")
    assert "has errors" in check.updates[-1].show


async def test_it_asks_which_branch_to_delete_and_can_put_it_back(bench, repository):
    running = bench.start("git_delete")
    question = await running.next_question()
    assert list(question.choices) == ["login"]
    await running.answer("login")
    result = await running
    assert "login" not in repository.git("branch")
    await bench.undo(result)
    assert "hello" in repository.git("show", "login:login.py")


async def test_the_watcher_tells_of_a_commit_once(bench, repository):
    await bench.call("git_watch", branch="login")
    assert await bench.advance(timedelta(minutes=3)) == []
    repository.commit("print('more')\n")
    [news] = await bench.advance(timedelta(minutes=3))
    assert news.say == "There is new work on login."
