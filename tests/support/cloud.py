"""A rig around a cloud engine, with its stand-in server at hand as `rig.server`."""

from contextlib import asynccontextmanager

from meanwhile import Problem
from meanwhile.engines.cloud.timeouts import Timeouts
from tests.conformance.backends import CLOUD
from tests.conformance.rig import Rig
from tests.fakes.key_stores import no_real_keys
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.promises import check_ends_once
from tests.support.trace import of_type

TRIES = 4
"""The first, and one for each step of the backoff."""


@asynccontextmanager
async def running(engine, model):
    rig = Rig(engine, model)
    async with rig.session:
        await rig.session.ready()
        await rig.reaches("listening")
        yield rig
        model.awake.set()
    check_ends_once(rig.events)


@asynccontextmanager
async def cloud_rig(name, model=None, key=None, speech=None, **timeouts):
    engine_class, server_class = CLOUD[name]
    model = model or ScriptedModel()
    with no_real_keys() as keyring:
        async with server_class(model) as server:
            if key:
                keyring.passwords["Meanwhile", server.url.split("/")[2]] = key
            hurried = {"backoff": (0,) * (TRIES - 1), "afterthought": 0}
            engine = engine_class(None, server.url, speech, timeouts=Timeouts(**hurried | timeouts))
            async with running(engine, model) as rig:
                rig.server, rig.engine = server, engine
                yield rig


def problems(rig):
    return [problem.message for problem in of_type(rig.events, Problem)]


async def chat(rig, *texts):
    """Type each, and hear "About TEXT." in answer."""
    for text in texts:
        rig.types(text, Reply(f"About {text}."))
        await rig.settles()
        assert rig.said[-1] == f"About {text}."
