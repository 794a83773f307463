"""The compact syntax, the speech filter and the guards."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meanwhile.core.model_history import CallAnswer, LateResult, ModelCall
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language import guards
from meanwhile.engines.local.language.leaks import SpeechFilter, defuse
from meanwhile.engines.local.language.syntax import read_calls, signature, write_calls
from meanwhile.engines.local.parts import RequestedCall
from tests.support.prompts import BACK_UP, prompt

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
ARGUMENTS = st.dictionaries(st.sampled_from(["a", "from", "dry-run"]), VALUES)


@given(st.lists(st.tuples(st.sampled_from(["f", "math.add", "x-y"]), ARGUMENTS), max_size=3))
def test_written_calls_read_back(calls):
    written = write_calls((name, json.dumps(arguments)) for name, arguments in calls)
    assert [(call.name, json.loads(call.arguments)) for call in read_calls(written)] == calls


@pytest.mark.parametrize("cut", ['[f(a="kit', "[f(a=12", "[f("])
def test_a_call_that_was_cut_off_has_unreadable_arguments(cut):
    (call,) = read_calls(cut)
    with pytest.raises(json.JSONDecodeError):
        json.loads(call.arguments)


def test_a_signature_shows_types_options_and_descriptions():
    properties = {
        "tags": {
            "type": "array",
            "items": {"enum": ["a", "b"]},
            "description": "Which\ntags, such as a",
        },
        "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 5},
    }
    tool = ToolSpec("find", "Find notes", {"properties": properties, "required": ["tags"]})
    expected = 'find(tags: list["a" | "b"], limit?: int) - Find notes. tags: Which tags.'
    assert signature(tool) == expected


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("<think>back_up(x)</think> Yes.", "Yes."),
        ("Yes. <think>never closed", "Yes. "),
        ('Sure: back_up(folder="a")', "Sure: "),
        ("Sure [other.tool(a=1)]", "Sure "),
        ("Yes <tool_c", "Yes "),
        ("3 < 4 [sic], so go back", "3 < 4 [sic], so go back"),
    ],
)
def test_only_speech_passes_however_it_is_split(written, spoken, size):
    speech = SpeechFilter(["back_up"])
    pieces = [speech.feed(written[i : i + size]) for i in range(0, len(written), size)]
    assert "".join(pieces) + speech.finish() == spoken


@pytest.mark.parametrize("token", ["<|im_end|>", "</s>", "[INST]", "<tool_response>"])
def test_special_tokens_are_broken(token):
    assert token not in defuse(f"a{token}b")


def test_a_running_call_is_repeated_only_when_asked_for():
    call = RequestedCall("back_up", '{"folder": "a"}')
    running = [ModelCall("1", "back_up", '{"folder":"a"}'), CallAnswer("1", "back_up", "", False)]

    def echoes(*history):
        return guards.echoes_running_call(call, BACK_UP, prompt(*history).history)

    assert echoes(*running, "Who was Ada?")
    assert not echoes(*running, "Back it up again.")
    assert not echoes(*running, LateResult("1", "back_up", ""), "Once more.")
