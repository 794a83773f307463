import json

import mcp_types as types
import pytest

from meanwhile.tools.mcp.results import outcome_of
from meanwhile.tools.results import MAX_RESULT_CHARACTERS


def outcome(texts, data, **more):
    blocks = [types.TextContent(text=text) for text in texts]
    return outcome_of(types.CallToolResult(content=blocks, structured_content=data, **more), True)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("Found 2 shelves.", {"shelves": ["Poetry", "Maps"]}),
        ("Looked for orders.", {"orders": []}),
        ("degrees: 5", {"degrees": -5}),
        ("1", {"result": True}),
        ('{"a": 1}', {"a": 1, "b": 2}),
    ],
)
def test_structured_content_follows_the_text(text, data):
    ended = outcome([text], data)
    words, encoded = ended.message.split("\n")
    assert (words, json.loads(encoded), ended.value) == (text, data, data)


@pytest.mark.parametrize(
    ("texts", "data"),
    [
        ([json.dumps({"b": "é\n", "a": 1.0}, indent=2)], {"a": 1, "b": "é\n"}),
        (["Here:", '{"a": "\\u00e9"}'], {"a": "é"}),
        (["Two\nlines"], {"content": "Two\nlines"}),
        (["7"], {"result": 7}),
        (["sea", "3"], {"result": ["sea", "3"]}),
        (['{"a": 1}', '{"a": 2}'], {"result": [{"a": 1}, {"a": 2}]}),
        (["Wind: 2.5. Sky: partly cloudy."], {"wind": 2.5, "sky": "Partly cloudy"}),
        (["Done."], {}),
    ],
)
def test_data_that_the_text_repeats_is_not_doubled(texts, data):
    assert outcome(texts, data).message == "\n".join(texts)


def test_data_alone_and_with_an_error_or_a_long_text_reaches_the_model():
    assert outcome([], {"id": 4}).message == '{"id":4}'
    assert outcome(["Busy."], {"id": 4}, is_error=True).message == 'Busy.\n{"id":4}'
    long = outcome(["word " * 5_000], {"id": 4}).message
    assert (long[-9:], len(long)) == ('\n{"id":4}', MAX_RESULT_CHARACTERS)
