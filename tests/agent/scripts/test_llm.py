import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from meanwhile import AnthropicLlm, LocalLlm, MeanwhileError, OpenAICompatibleLlm, infer_agent
from tests.fakes.chat_server import ChatServer, Refusal, delta
from tests.fakes.key_stores import no_real_keys
from tests.support.prompts import collect, prompt
from tests.support.tool_bench import eventually


@pytest.fixture(autouse=True)
def _keys():
    with no_real_keys():
        yield


class Anthropic(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen = self.path, self.headers["anthropic-version"], request
        known = self.headers["x-api-key"] == "right"
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "1 + 1"}]
        refusal = {"type": "error", "error": {"type": "authentication_error", "message": "invalid"}}
        self.send_response(
            self.server.statuses.pop() if self.server.statuses else 200 if known else 401
        )
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(
            json.dumps(
                {"content": content, "stop_reason": self.server.stop_reason} if known else refusal
            ).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def anthropic():
    with HTTPServer(("127.0.0.1", 0), Anthropic) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.statuses, server.stop_reason = [], "end_turn"
        yield server
        server.shutdown()


async def test_a_url_names_an_openai_compatible_server():
    with ChatServer() as server:
        server.reply(Refusal(400, "unknown field reasoning_effort"))
        server.reply("nope()")
        server.reply(delta(reasoning_content="Hm."), "```python\n1 ", "+ 1\n```")
        agent = await infer_agent(llm=server.url, prompt="Add")
    assert agent.code == "1 + 1"
    assert "nope" in server.requests[-1]["messages"][-1]["content"]


async def test_half_a_script_is_never_taken_for_a_whole_one():
    with ChatServer() as server:
        server.reply("1 + 1", {"choices": [{"delta": {}, "finish_reason": "length"}]})
        with pytest.raises(MeanwhileError, match="did not finish"):
            await infer_agent(llm=server.url, prompt="Add")


async def test_openais_key_goes_to_no_other_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "right")
    with ChatServer(key="right") as server:
        with pytest.raises(MeanwhileError, match="key"):
            await infer_agent(llm=server.url, prompt="Add")
        server.reply("2")
        llm = OpenAICompatibleLlm(server.url, "chat-model", key="right")
        assert (await infer_agent(llm=llm, prompt="Add")).code == "2"


async def test_anthropic_gets_its_own_form_of_request(anthropic, monkeypatch):
    llm = AnthropicLlm("a-model", anthropic.url)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(MeanwhileError, match="no key"):
        await infer_agent(llm=llm, prompt="Add")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    with pytest.raises(MeanwhileError, match="Check the key"):
        await infer_agent(llm=llm, prompt="Add")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "right")
    assert (await infer_agent(llm=llm, prompt="Add")).code == "1 + 1"
    path, version, request = anthropic.seen
    assert (path, version) == ("/v1/messages", "2023-06-01")
    assert request.keys() == {"model", "max_tokens", "system", "messages"}
    assert {message["role"] for message in request["messages"]} == {"user", "assistant"}


async def test_an_overloaded_anthropic_is_asked_again(anthropic, monkeypatch):
    monkeypatch.setattr("meanwhile.engines.local.language.transport.RETRY_SECONDS", (0, 0))
    anthropic.statuses = [429, 529]
    assert await AnthropicLlm("a-model", anthropic.url, "right").complete([]) == "1 + 1"


async def test_a_refusal_is_never_taken_for_a_script(anthropic):
    anthropic.stop_reason = "refusal"
    with ChatServer() as server:
        server.reply("1 + 1", {"choices": [{"delta": {}, "finish_reason": "content_filter"}]})
        for llm in (AnthropicLlm("a-model", anthropic.url, "right"), server.url):
            with pytest.raises(MeanwhileError, match="declined"):
                await infer_agent(llm=llm, prompt="Add")


async def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="local:MODEL"):
        await infer_agent(llm="gpt", prompt="Add")


@pytest.mark.models
async def test_the_built_in_model_writes_a_script_even_if_a_reply_cuts_in():
    llm = LocalLlm("smollm2-360m")
    messages = [{"role": "user", "content": "Write a Python function that adds two numbers."}]
    try:
        writing = asyncio.create_task(llm.complete(messages))
        await eventually(lambda: llm._model and llm._model._writing)
        text, _ = await collect(llm._model.generate(prompt("Say hello.", tools=())))
        assert text
        assert not writing.done()
        assert "def " in await writing
    finally:
        await llm.aclose()
