"""The check that a model must pass to become a default."""

import asyncio

import pytest

from meanwhile.engines.local import model_check
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel

HEAT = ("oven_heat", '{"degrees": 180}')
RIGHT = [Reply("", (HEAT,)), Reply("", (("parcel_track", '{"sender": "Nokia"}'),)), Reply("Rome.")]


def answering(replies):
    script = ScriptedModel()
    script.answers += replies
    return FakeParts(script)


async def test_a_model_that_calls_and_talks_passes():
    model = answering(RIGHT)
    assert (await model_check.first_fault(model), model.closed) == (None, True)


@pytest.mark.parametrize(
    ("place", "reply", "fault"),
    [
        (0, Reply("It is at 180 now."), "oven"),
        (0, Reply("", (("oven_heat", '{"degrees": 200}'),)), "oven"),
        (0, Reply("", (HEAT, HEAT)), "oven"),
        (1, Reply("", (HEAT,)), "parcel"),
        (2, Reply("Milan."), "Italy"),
        (2, Reply("Rome.", (HEAT,)), "Italy"),
        (1, Reply(fails=True), "The model failed."),
    ],
)
async def test_one_wrong_reply_is_named(place, reply, fault):
    model = answering([*RIGHT[:place], reply, *RIGHT[place + 1 :]])
    assert fault in await model_check.first_fault(model)
    assert model.closed


async def test_a_model_that_never_starts_is_too_slow(monkeypatch):
    monkeypatch.setattr(model_check, "PATIENCE", 0.01)
    model = answering(RIGHT)
    model.start = lambda prompt: asyncio.Event().wait()
    assert "slow" in await model_check.first_fault(model)
    assert model.closed
