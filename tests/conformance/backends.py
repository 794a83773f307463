"""Each engine, with its model scripted. A backend fails the test if its protocol is broken."""

from contextlib import asynccontextmanager

from meanwhile.engines.local.engine import LocalEngine
from tests.fakes.local_parts import FakeParts


@asynccontextmanager
async def local(model):
    yield LocalEngine(FakeParts(model))


BACKENDS = {"local": local}
