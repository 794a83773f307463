import pytest

from meanwhile.tools.mcp.specs import may_reach_others


@pytest.mark.parametrize(
    ("field", "hint", "reaches"),
    [
        ({"type": "string"}, None, True),
        ({"type": "string"}, False, False),
        ({"type": "integer"}, True, True),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, None, False),
        ({"type": "string", "enum": ["on", "off"]}, None, False),
        ({"type": "array"}, None, True),
        ({}, None, True),
    ],
)
def test_an_unmarked_tool_that_takes_text_may_send_it_anywhere(field, hint, reaches):
    assert may_reach_others({"type": "object", "properties": {"a": field}}, hint) == reaches
