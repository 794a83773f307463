"""With the real embedder."""

import threading

import pytest

from meanwhile.engines.local.understanding.context import Turn
from meanwhile.engines.local.understanding.embedder import Embedder
from meanwhile.engines.local.understanding.shortlist import Shortlister
from meanwhile.engines.models import store
from tests.agent.engines.local.understanding.tools import TOOLS
from tests.support.prompts import BACK_UP, tool

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def model():
    return store.obtain("embedder", None, lambda _: None, threading.Event()).path


def test_a_request_finds_its_tools_by_meaning(model):
    shortlister = Shortlister([*TOOLS, BACK_UP], Embedder(model))
    expected = {
        "Get a timer going for twelve minutes": ["timer"],
        "Make a safety copy of my photo directory": ["back_up"],
        "Back up my photos folder and tell me the time in Lima": ["back_up", "clock"],
        "Who was Ada Lovelace?": [],
    }
    for words, names in expected.items():
        assert sorted(tool.name for tool in shortlister.shortlist(Turn(words)).likely) == names
    assert shortlister.shortlist(Turn("Pon un temporizador de cinco minutos")).foreign


def test_a_described_tool_is_not_offered_for_chat_or_a_question_about_its_past(model):
    weather = tool("get_weather", "Get the weather forecast for a city.", city=str)
    shortlister = Shortlister(
        [weather, tool("add_note", "Save a note.", text=str)], Embedder(model)
    )
    expected = {
        "How's the weather in Lima?": ["get_weather"],
        "I love warm weather": [],
        "Is it possible to save a note about the rent?": ["add_note"],
        "Which note did I save about the rent?": [],
    }
    for words, names in expected.items():
        assert [each.name for each in shortlister.shortlist(Turn(words)).likely] == names


@pytest.mark.parametrize("content", [b"", b"damaged" * 200])
def test_vectors_are_kept_and_a_damaged_file_is_replaced(model, tmp_path, content):
    (tmp_path / "model").symlink_to(model.parent, target_is_directory=True)
    (tmp_path / "model.vectors").write_bytes(content)
    first, second, third = (Embedder(tmp_path / "model" / model.name) for _ in range(3))
    vectors = first.embed_and_keep(["a cat"])
    second.embed_and_keep(["a cat"])
    third.embed = None
    assert (third.embed_and_keep(["a cat"]) == vectors).all()
