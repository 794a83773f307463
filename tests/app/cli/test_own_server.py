"""The local engine against a real llama.cpp server, through the command line."""

import asyncio
import threading

import pytest

from meanwhile.engines.local.language.process import ModelProcess
from meanwhile.engines.models import store
from meanwhile.system import keys

PLUGIN = """
from meanwhile import Tools

tools = Tools()

@tools.action("Get the weather in a city")
def get_weather(city: str) -> str:
    return f"It is 17 degrees in {city}."
"""


@pytest.mark.models
@pytest.mark.timeout(600)
async def test_a_conversation_with_a_tool_call(meanwhile, home, monkeypatch):
    monkeypatch.setattr("meanwhile.engines.local.language.server.REPLY_TEMPERATURE", 0)
    (home / "plugins").mkdir()
    (home / "plugins" / "weather.py").write_text(PLUGIN)
    model = store.obtain("language", "smollm3-3b", lambda _: None, threading.Event()).path
    server = ModelProcess(model, None)
    try:
        keys.store_key(url := await server.address(), server.key)
        turns = ("Get the weather in Paris.", "Thanks. Say that number in a full sentence.")
        outcome = await asyncio.to_thread(meanwhile, "ask", "--no-builtins", "--url", url, *turns)
    finally:
        server.kill()
    assert outcome.status == 0, outcome.err
    first, second = [line for line in outcome.out.splitlines() if line.startswith("Meanwhile:")]
    assert 'get_weather {"city": "Paris"}' in outcome.out
    assert first == "Meanwhile: It is 17 degrees in Paris."
    assert "17" in second
