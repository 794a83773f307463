"""A real llama.cpp server with a small model, standing in for the user's own."""

import threading
from typing import NamedTuple

import pytest

from meanwhile.engines.local.language.process import ModelProcess
from meanwhile.engines.models import store

# SmolLM2's own template has no tools, so the server would ignore them. The server derives its
# parser from this one, whitespace included.
TOOLS_TEMPLATE = """\
{% if tools %}<|im_start|>system
You are a voice assistant. You may call one of these functions:
<tools>
{% for t in tools %}{{ t | tojson }}
{% endfor %}</tools>
To call one, reply with <tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call><|im_end|>
{% endif %}{% for m in messages %}{% if m.role == 'tool' %}<|im_start|>user
<tool_response>
{{ m.content }}
</tool_response><|im_end|>
{% else %}<|im_start|>{{ m.role }}
{{ m.content or '' }}{% for c in m.tool_calls or [] %}<tool_call>
{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments \
if c.function.arguments is string else c.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endif %}{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


class LlamaServer(NamedTuple):
    url: str
    key: str


def small_model():
    return store.obtain("language", "smollm2-360m", lambda _: None, threading.Event()).path


@pytest.fixture
async def llama_server():
    process = ModelProcess(small_model(), None, TOOLS_TEMPLATE)
    try:
        yield LlamaServer(await process.address(), process.key)
    finally:
        process.kill()
