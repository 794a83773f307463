"""A model on a server that answers rightly is not overruled, all the way through a session."""

import json

import pytest

from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.local.language.server import ServerModel
from meanwhile.engines.local.loading import SERVER_TOOLS_IN_FULL
from meanwhile.engines.local.understanding.router import Router
from tests.conformance.rig import Rig
from tests.fakes.chat_server import ChatServer, fragment
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel

LINK = "https://example.com/tides"


@pytest.fixture
def server():
    with ChatServer() as server:
        yield server


@pytest.fixture
async def rig(server):
    script = ScriptedModel()
    router = Router(ServerModel(server.url, "chat-model"), None, SERVER_TOOLS_IN_FULL)
    rig = Rig(LocalEngine(FakeParts(script, router)), script)
    rig.done, rig.clipboard = [], LINK

    @rig.tools.action("Set an alarm")
    async def alarm_set(when: str):
        rig.done.append(when)
        return "The alarm is set."

    @rig.tools.action("Add to the shopping list")
    async def list_add(item: str):
        rig.done.append(item)
        return "It is on the list."

    @rig.tools.action("Get the weather", read_only=True)
    async def weather(city: str):
        return f"It rains in {city}."

    @rig.tools.action("Read the clipboard", read_only=True)
    async def clipboard_read():
        return rig.clipboard

    @rig.tools.action("Open a link")
    async def link_open(url: str):
        rig.done.append(url)
        return "It is open."

    @rig.tools.action("Tell the time", read_only=True)
    async def clock():
        return "It is noon."

    async with rig.session:
        await rig.session.ready()
        yield rig


def call(name, index=0, **arguments):
    return fragment(name, json.dumps(arguments), id=f"call{index}", index=index)


def shown(request):
    return {each["function"]["name"] for each in request.get("tools", [])}


async def turn(rig, words):
    rig.types(words)
    await rig.settles()


async def test_praise_is_no_claim(rig, server):
    server.reply("Well done! You worked hard for that.")
    await turn(rig, "I passed my exam!")
    assert rig.said == ["Well done! You worked hard for that."]


async def test_a_request_may_begin_with_dont(rig, server):
    server.reply(call("alarm_set", when="5 am"))
    await turn(rig, "I don't want to miss the train at six so wake me at five")
    assert (rig.done, rig.said) == (["5 am"], ["The alarm is set."])


async def test_a_yes_to_the_models_offer_is_carried_out(rig, server):
    server.reply("Shall I add it to your shopping list?")
    server.reply(call("list_add", item="bread"))
    await turn(rig, "We are out of bread")
    await turn(rig, "Yes, do that")
    assert "list_add" in shown(server.requests[1])
    assert rig.done == ["bread"]


async def test_one_request_may_make_two_calls(rig, server):
    server.reply(call("weather", city="Paris"), call("weather", 1, city="London"))
    await turn(rig, "Compare the weather in Paris with London")
    said = " ".join(rig.said)
    assert (said.count("rains in Paris"), said.count("rains in London")) == (1, 1)


@pytest.mark.parametrize("clipboard", [LINK, f"See {LINK} for the times"], ids=["bare", "in words"])
@pytest.mark.parametrize("first", [[], ["Let me open that. "]], ids=["silent", "with a word"])
async def test_a_result_leads_to_the_next_call(rig, server, clipboard, first):
    rig.clipboard = clipboard
    server.reply(call("clipboard_read"))
    server.reply(*first, call("link_open", url=LINK))
    await turn(rig, "Open the link on my clipboard")
    assert "link_open" in shown(server.requests[1])
    assert rig.done == [LINK]
    assert "It is open." in rig.said[-1]


async def test_another_language_hides_no_tool(rig, server):
    server.reply(call("clock"))
    await turn(rig, "Wie spät ist es gerade")
    assert {"clock", "weather", "alarm_set"} <= shown(server.requests[0])
    assert rig.said == ["It is noon."]
