"""The compact way to write tools and calls."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.syntax import (
    read_arguments,
    tool_line,
    tool_lines,
    write_call,
)
from tests.support.prompts import tool

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
ARGUMENTS = st.dictionaries(st.sampled_from(["a", "from", "dry-run", "é 1"]), VALUES)


@given(ARGUMENTS, st.lists(st.sampled_from(["x", "y"]), unique=True))
def test_a_written_call_reads_back_with_the_place_of_each_value(arguments, unknown):
    text = write_call("f", arguments, unknown).removeprefix("f")
    found = read_arguments(text)
    assert {name: value for name, (value, _, _) in found.items()} == (
        arguments | dict.fromkeys(unknown)
    )
    assert all(json.loads(text[found[n][1] : found[n][2]]) == v for n, v in arguments.items())


@pytest.mark.parametrize("cut", ['(a="kit', "(a=12", "(", "(a=?", "(a=1, ", ""])
def test_arguments_that_were_cut_off_are_unreadable(cut):
    with pytest.raises(ValueError):  # noqa: PT011
        read_arguments(cut)


def test_a_line_shows_types_options_and_descriptions_but_no_example():
    properties = {
        "tags": {
            "type": "array",
            "items": {"enum": ["a", "b"]},
            "description": "Which\ntags, such as a",
        },
        "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 5},
    }
    find = ToolSpec("find", "Find notes", {"properties": properties, "required": ["tags"]})
    expected = 'find(tags: list["a"|"b"], limit?: int) # Find notes. tags: Which tags'
    assert tool_lines([find], 1000) == {"find": expected}


@pytest.mark.parametrize("count", [10, 200, 1000])
def test_the_lines_fit_the_room_and_the_first_tools_lose_least(count):
    tools = [tool(f"tool_{n}", "Do one of many things", text=str) for n in range(count)]
    lines = list(tool_lines(tools, 5000).values())
    assert sum(map(len, lines)) <= 5000
    assert (lines[0] == tool_line(tools[0])) == (count < 1000)
    assert all(lines) == (count < 1000)
