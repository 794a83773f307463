import io

from tests.app.cli.test_scripts import calling, results
from tests.fakes.scripted_model import Reply

PLUGIN = """
from meanwhile import RunContext, Tools

tools = Tools()

@tools.action("Merge a branch")
def merge(ctx: RunContext):
    return f"Merged {ctx.ask('Which branch?', ['main', 'dev'])} as {ctx.ask('Under what name?')}."
"""


def test_the_next_inputs_answer_with_no_model(meanwhile, parts, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "git.py").write_text(PLUGIN)
    parts.script.answers += [calling("merge"), Reply("Oslo.")]
    inputs = ("Merge", "What is the capital of Norway?", "the second", "Blue heron")
    outcome = meanwhile("--no-builtins", "--plugins", tmp_path / "own", "ask", "--json", *inputs)
    assert results(outcome) == ["Merged dev as Blue heron."]


def test_a_question_with_no_input_left_ends_its_call(meanwhile, parts):
    parts.script.answers.append(calling("reminder_alarm", when="tomorrow at 2"))
    outcome = meanwhile("ask", "Set an alarm for tomorrow at 2")
    assert "Meanwhile: Do you mean 2 AM or 2 PM?" in outcome.out
    assert (outcome.status, "reminder_alarm cancelled" in outcome.out) == (0, True)


def test_plugins_call_takes_the_answer_from_standard_input(meanwhile, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("PM\n"))
    outcome = meanwhile("plugins", "call", "reminder_alarm", '{"when": "tomorrow at 2"}')
    assert "[2 AM | 2 PM]" in outcome.out
    assert "The alarm will ring tomorrow at 2 PM." in outcome.out
