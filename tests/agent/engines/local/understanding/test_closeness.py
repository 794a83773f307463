"""With the real embedder."""

import threading

import pytest

from meanwhile.engines.local.understanding.closeness import Embedder
from meanwhile.engines.models import store
from tests.support.prompts import BACK_UP
from tests.support.sample_tools import COFFEE, TOOLS


@pytest.mark.models
def test_a_request_is_closest_to_its_tool():
    embedder = Embedder(store.obtain("embedder", None, lambda _: None, threading.Event()).path)
    expected = {
        "Get a timer going for twelve minutes": "timer",
        "Make a safety copy of my photo directory": "back_up",
        "A cappuccino, please \ud800": "order_coffee",
    }
    for words, name in expected.items():
        closeness = embedder.closeness(words, [*TOOLS, BACK_UP, COFFEE])
        assert max(closeness, key=closeness.get) == name
