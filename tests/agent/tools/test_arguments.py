"""What a tool's docstring tells the model, and lists and objects that arrive as JSON text."""

import functools
import json
from enum import Enum
from typing import Annotated, Any

import pytest
from pydantic import BaseModel, Field

from meanwhile.spoken.durations import Duration
from meanwhile.tools.schema import decode_json_strings, schema_of
from meanwhile.tools.signature import BadArgumentsError, FunctionSignature, ModelSignature
from meanwhile.tools.source import Services

GOOGLE = """Find photos.

    :class:`Photo` is what it looks for.

    Args:
        tags (list[str]): What is in them,
            such as: sea.
        gone: No parameter any more.

    Keyword Args:
        limit: How many.

    Raises:
        If the disk is away.
    """
SPHINX = """Find photos.

    :param list tags: What is in them,
        such as: sea.
    :param limit: How many.
    :type limit: int
    :returns: Their names.
    """
NUMPY = """Find photos.

    Parameters
    ----------
    tags : list of str
        What is in them,
        such as: sea.
    limit, offset : int, optional
        How many.

    Returns
    -------
    str
        Their names.
    """


class Size(Enum):
    """A size of print."""

    SMALL = "small"


class Frame(BaseModel):
    sides: list[int]


def descriptions(function):
    properties = FunctionSignature(function, {}).schema["properties"]
    return {name: each.get("description") for name, each in properties.items()}


def bound(signature, **arguments):
    return signature.bind(arguments, Services(None, None, None), None)


@pytest.mark.parametrize("docstring", [GOOGLE, SPHINX, NUMPY], ids=["google", "sphinx", "numpy"])
@pytest.mark.parametrize("wrap", [lambda f: f, functools.partial, functools.cache])
def test_a_docstring_describes_the_parameters(docstring, wrap):
    def find(tags: list[str], limit: int = 5, other: str = ""): ...

    find.__doc__ = docstring
    assert descriptions(wrap(find)) == {
        "tags": "What is in them, such as: sea.",
        "limit": "How many.",
        "other": None,
    }


def test_an_annotation_wins_over_the_docstring_which_wins_over_the_class():
    def order(
        a: Annotated[str, "Noted"],
        b: Annotated[int, Field(description="Noted")] | None,
        size: Size,
        c: int = Field(1, description="Noted"),
    ):
        """Order a print.

        Args:
            a: Documented.
            b: Documented.
            size: Documented.
            c: Documented.
        """

    assert descriptions(order) == {"a": "Noted", "b": "Noted", "c": "Noted", "size": "Documented."}


def test_a_documented_duration_still_says_how_to_write_it():
    def steep(length: Duration):
        """:param length: How long"""

    assert descriptions(steep)["length"].startswith("How long (A length of time with its unit")


@pytest.mark.parametrize("docstring", [":", "Hi.\n\nArgs:\n  no colon", ":param:", "Args:\n"])
def test_a_docstring_in_no_known_style_is_harmless(docstring):
    def find(tags: str): ...

    find.__doc__ = docstring
    assert descriptions(find) == {"tags": None}


def test_a_list_or_object_sent_as_text_is_read_and_a_string_stays_one():
    def find(
        tags: list[str] | None, frame: Frame, note: str, either: list[str] | str, free: Any
    ): ...

    text = '["sea", "dog"]'
    sent = dict.fromkeys(["tags", "note", "either", "free"], text)
    _, got = bound(FunctionSignature(find, {}), **sent, frame='{"sides": [4, 6]}')
    assert got == sent | {"tags": ["sea", "dog"], "frame": Frame(sides=[4, 6])}
    assert bound(ModelSignature(lambda frame: 0, Frame, None), sides="[1]")[0] == [Frame(sides=[1])]


@pytest.mark.parametrize("text", ["sea, dog", '["sea"', '{"a": 1}', "3", "[" * 100_000], ids=len)
def test_text_that_is_no_list_is_refused_as_it_was_sent(text):
    def find(tags: list[str]): ...

    with pytest.raises(BadArgumentsError) as refused:
        bound(FunctionSignature(find, {}), tags=text)
    assert json.dumps(text)[:20] in refused.value.faults[0]


@pytest.mark.parametrize(
    ("kind", "sent", "read"),
    [
        (list[Frame], ['{"sides": "[1]"}'], [{"sides": [1]}]),
        (dict[str, list[int]] | None, '{"a": "[1]"}', {"a": [1]}),
        (list[str], '["[1]"]', ["[1]"]),
        (dict[str, Any], {"a": "[1]"}, {"a": "[1]"}),
        (tuple[str, list[int]], ["[1]", "[1]"], ["[1]", [1]]),
    ],
)
def test_nested_values_follow_their_own_types(kind, sent, read):
    assert decode_json_strings(sent, schema_of(kind)) == read
