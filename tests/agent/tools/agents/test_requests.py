"""From the user's sentence to a task and a folder."""

import pytest

from meanwhile import RunContext, Tools
from meanwhile.testing import Bench
from meanwhile.tools.agents import folders
from meanwhile.tools.phrases.book import PhraseBook
from tests.agent.tools.agents.conftest import asked

FIX = "fix the failing test"


@pytest.mark.parametrize(
    ("words", "task", "folder"),
    [
        (f"Have the agent {FIX} in shop.", FIX, "shop"),
        (f"Can you ask Claude to {FIX} in the shop project?", FIX, "the shop project"),
        (
            f"have the coding agent {FIX} in /tmp/a_and_b/in_it/today",
            FIX,
            "/tmp/a_and_b/in_it/today",
        ),
        (f"Get the agent to {FIX} in ~/code/my shop.", FIX, "~/code/my shop"),
        (f"Tell the agent in blog to {FIX}", FIX, "blog"),
        ("Have the agent fix the typo in cart.py in shop", "fix the typo in cart.py", "shop"),
        ("Tell it to leave the README alone.", "leave the README alone", None),
        ("Tell the agent not to touch the README", "not to touch the README", None),
        ("Tell it again", None, None),
        ("Don't have the agent fix the test in shop", None, None),
    ],
)
async def test_phrases_need_no_model(opened, fakes, words, task, folder):
    async with opened(**{"claude-acp": fakes.entry()}) as bench:
        found = PhraseBook(bench.runner.specs).match_all(words)
    arguments = {"task": task} | ({"folder": folder} if folder else {})
    assert found == ([("claude_acp_ask", arguments)] if task else [])


tools = Tools()


@tools.action("Choose a folder")
async def choose(ctx: RunContext, named: str):
    return str(await folders.choose(named, [], ctx))


@pytest.fixture
def home(fakes):
    for path in ("work/api", "code/api", "Web-Shop_2", "code/shop/parser", "node_modules/lib"):
        fakes.project(path)
    (fakes.home / "Documents").mkdir()
    (fakes.home / "link").symlink_to(fakes.home / "code")
    return fakes.home


@pytest.mark.parametrize(
    ("named", "path"),
    [
        ("Shop", "code/shop"),
        ("my shop repo", "code/shop"),
        ("web shop two", "Web-Shop_2"),
        ("work slash API", "work/api"),
        ("~/Documents", "Documents"),
    ],
)
async def test_a_name_that_fits_one_project_is_taken(home, named, path):
    assert (await Bench(tools).call(choose, named=named)).text == str(home / path)


@pytest.mark.parametrize(
    ("named", "offered", "answer", "path"),
    [
        ("api", ["code/api", "work/api"], "the work one", "work/api"),
        ("shot", ["code/shop"], "shop", "code/shop"),
        ("documents", ["Documents"], "the first", "Documents"),
    ],
)
async def test_a_name_in_doubt_gets_choices(home, named, offered, answer, path):
    running = Bench(tools).start(choose, named=named)
    assert (await running.next_question()).choices == (*offered, folders.ANOTHER)
    await running.answer(answer)
    assert (await running).text == str(home / path)


@pytest.mark.parametrize(
    "named", ["", ".", "..", "~", "/", "~/code/..", "~/none", "user", "the parser", "lib", "\0"]
)
async def test_no_folder_is_guessed_least_of_all_the_home_or_current_one(home, named):
    running = Bench(tools).start(choose, named=named)
    assert (await running.next_question()).text.endswith(folders.WHICH)
    assert (await running).status == "cancelled"


async def test_words_that_named_no_folder_stay_in_the_task(opened, fakes):
    async with opened() as bench:
        call_id = bench.begin("bob_ask", task="say hello", folder="the parser")
        assert (await asked(bench, call_id)).text.startswith("I found no project called the parser")
        bench.runner.answer(call_id, "In shop.")
        assert (await bench.end(call_id)).status == "done"
    assert fakes.prompts[0][1] == "say hello in the parser"


async def test_a_task_that_mentions_another_project_does_not_just_go_on_in_the_last(opened):
    async with opened() as bench:
        for folder in ("shop", "blog"):
            await bench.call("bob_ask", task="say Hi.", folder=folder)
        call_id = bench.begin("bob_ask", task="say hello and shop")
        assert (await asked(bench, call_id)).choices[:2] == ("code/shop", "code/blog")
        bench.runner.answer(call_id, "code/shop")
        assert (await bench.end(call_id)).say.startswith("bob is done in shop.")


async def test_the_entrys_cwd_is_the_folder_until_another_is_named(opened, fakes):
    async with opened(bob=fakes.entry(cwd=str(fakes.blog))) as bench:
        assert await bench.text("bob_ask", task="say Hi.") == "bob is done in blog. Hi."
