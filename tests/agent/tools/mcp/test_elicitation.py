import sys
from functools import partial

import pytest

from meanwhile.core.conductor.facts import CallAsked
from meanwhile.tools.mcp import client
from meanwhile.tools.mcp.elicitation import elicit
from tests.support.mcp_files import SDK_SERVER
from tests.support.tool_bench import eventually

SIZES = {"oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]}


@pytest.mark.parametrize(
    ("fields", "answers", "action", "content"),
    [
        ({}, ["Yes"], "accept", {}),
        ({}, ["No"], "decline", None),
        ({"a": {"type": "boolean"}, "b": SIZES}, ["No", "Large"], "accept", {"a": False, "b": "l"}),
        ({"a": {"type": "integer", "maximum": 5}}, ["ten", "2.5", "five"], "accept", {"a": 5}),
        ({"a": {"type": "number"}}, ["x", "y", "z"], "cancel", None),
        (
            {"a": {"type": "array", "items": SIZES}},
            ["small and large"],
            "accept",
            {"a": ["s", "l"]},
        ),
        (
            {"a": {"type": "string"}, "b": {"type": "string"}},
            ["Skip", "Skip."],
            "accept",
            {"a": "Skip"},
        ),
        ({"a": {"type": "string"}, "b": {"type": "string"}}, ["x", None], "cancel", None),
    ],
)
async def test_a_form_is_filled_in_from_words(fields, answers, action, content):
    async def ask(question):
        return answers.pop(0)

    result = await elicit("Go on?", {"properties": fields, "required": ["a"]}, ask)
    assert (result.action, result.content, answers) == (action, content, [])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_two_calls_each_get_their_own_answers_and_a_cancel_ends_a_third(
    opened, monkeypatch, mode
):
    def asked(call_id):
        return [f for f in bench.facts if type(f) is CallAsked and f.call_id == call_id]

    monkeypatch.setattr(client, "Client", partial(client.Client, mode=mode))
    async with opened(k={"command": sys.executable, "args": [SDK_SERVER]}) as bench:
        calls = []
        for _ in range(3):
            calls.append(bench.begin("k_boil"))
            await eventually(lambda: asked(calls[-1]))
        bench.runner.cancel(calls[2])
        for call_id, firmness, count in ((calls[1], "hard", "1"), (calls[0], "soft", "3")):
            bench.runner.answer(call_id, firmness)
            await eventually(lambda call_id=call_id: len(asked(call_id)) == 2)
            bench.runner.answer(call_id, count)
        ends = [await bench.end(call_id) for call_id in calls]
        assert [end.message for end in ends[:2]] == ["Boiled 3 soft.", "Boiled 1 hard."]
        assert ends[2].status == "cancelled"
