"""Each engine, with its model scripted. A backend fails the test if its protocol is broken."""

from contextlib import asynccontextmanager
from functools import partial

from meanwhile.engines.gemini.engine import GeminiEngine
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.openai.engine import OpenAIEngine
from tests.fakes.gemini_server import GeminiServer
from tests.fakes.key_stores import no_real_keys
from tests.fakes.local_parts import FakeParts
from tests.fakes.openai_server import OpenAIServer

CLOUD = {"openai": (OpenAIEngine, OpenAIServer), "gemini": (GeminiEngine, GeminiServer)}


@asynccontextmanager
async def local(model):
    yield LocalEngine(FakeParts(model))


@asynccontextmanager
async def cloud(name, model):
    engine_class, server_class = CLOUD[name]
    with no_real_keys():
        async with server_class(model) as server:
            yield engine_class(url=server.url)


BACKENDS = {"local": local} | {name: partial(cloud, name) for name in CLOUD}
