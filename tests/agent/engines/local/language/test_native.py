"""A built-in model in its own tool format, with a scripted server in place of its process."""

import json

import pytest

from meanwhile.engines.local.language.native import NativeFormat
from meanwhile.engines.local.language.profiles import SMOLLM2, SMOLLM3, Profile, profile_of
from meanwhile.engines.local.parts import RequestedCall
from tests.fakes.chat_server import ChatServer, fragment
from tests.support.prompts import collect, prompt


class Llama:
    def __init__(self, server):
        self.server, self.profile, self.openings = server, Profile(), []

    async def address(self):
        return self.server.url, self.server.key

    async def render(self, messages, tools=()):
        return json.dumps([tools, messages])

    async def open_with(self, opening):
        self.openings.append(opening)


@pytest.fixture
def llama():
    with ChatServer(["built-in"], key="key") as server:
        yield Llama(server)


@pytest.fixture
async def native(llama):
    native = NativeFormat(llama)
    yield native
    await native.close()


async def test_the_opening_is_the_instructions_and_tools_and_no_conversation(llama, native):
    await native.read_ahead(prompt())
    llama.server.reply("I've ", "noted that.")
    assert await collect(native.reply(prompt("A secret"))) == ("I've noted that.", [])
    [opening] = set(llama.openings)
    assert prompt().instructions in opening
    assert "back_up" in opening
    assert "secret" not in opening


@pytest.mark.parametrize(("is_ever_sure", "certainty"), [(True, "sure"), (False, "unsure")])
async def test_a_call_is_passed_on_as_sure_as_the_model_can_be(
    llama, native, is_ever_sure, certainty
):
    llama.profile = Profile(is_ever_sure=is_ever_sure)
    llama.server.reply(fragment("get_time", "{}"))
    reply = [piece async for piece in native.reply(prompt("Well?"))]
    assert reply == [RequestedCall("get_time", "{}", certainty)]


def test_only_known_families_are_guided_and_a_small_stranger_is_never_sure(tmp_path):
    assert profile_of(tmp_path / "SmolLM3-Q4_K_M.gguf") == SMOLLM3
    assert profile_of(tmp_path / "SmolLM2-1.7B-Instruct-Q4_0.gguf") == SMOLLM2
    (small := tmp_path / "other.gguf").write_bytes(b"GGUF")
    assert (profile_of(small).template, profile_of(small).is_ever_sure) == (None, False)
