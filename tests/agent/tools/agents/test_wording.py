import pytest
from acp import schema

from meanwhile.tools.agents import wording
from meanwhile.tools.agents.work import Step, Work


@pytest.mark.parametrize(
    ("step", "said", "exact"),
    [
        (
            Step("Look", arguments={"command": ["sh", "-c", "rm *"], "cwd": "/etc"}),
            "run the command on screen, outside shop",
            "sh -c 'rm *'\ncwd: \"/etc\"",
        ),
        (
            Step("Look", arguments={"command": "git", "args": ["push"]}),
            "run git push, in shop",
            'git push\nargs: ["push"]',
        ),
        (Step("make all", "execute"), "run the command on screen, in shop", "make all"),
        (
            Step("Tidy", "delete", locations=("../.bashrc",)),
            "delete .bashrc, outside shop",
            "Tidy\n../.bashrc",
        ),
        (
            Step("Get", "fetch", arguments={"url": "https://a.example"}),
            "do what is on screen, in shop",
            'Get\nurl: "https://a.example"',
        ),
        (Step(), "do what is on screen, in shop", "The agent does not say what it would do."),
    ],
)
def test_a_request_is_put_by_what_it_would_do(tmp_path, step, said, exact):
    assert wording.request(Work("bob", tmp_path / "shop"), step) == f"bob wants to {said}."
    assert wording.exactly(step) == exact


def test_a_step_that_reuses_an_id_is_not_put_as_the_earlier_one(tmp_path):
    work = Work("bob", tmp_path / "shop")
    work.take_step(schema.ToolCallUpdate(tool_call_id="0", raw_input={"command": "ls"}))
    done = {"session_update": "tool_call_update", "tool_call_id": "0", "status": "completed"}
    work.take(schema.ToolCallProgress(**done))
    file = schema.ToolCallLocation(path="cart.py")
    step = work.take_step(schema.ToolCallUpdate(tool_call_id="0", kind="delete", locations=[file]))
    assert wording.request(work, step) == "bob wants to delete cart.py, in shop."
    assert [each.command for each in work.steps.values()] == ["ls", ""]
