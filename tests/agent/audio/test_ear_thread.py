import asyncio

import numpy as np
import pytest

from meanwhile.audio import ear_thread
from meanwhile.audio.ear_thread import EarThread
from meanwhile.audio.samples import Format, to_pcm
from tests.support.waiting import until

FORM = Format(16_000, 1)
HISS = to_pcm(np.random.default_rng(0).normal(0, 0.001, 512).astype(np.float32))
LOUD = to_pcm(np.full(512, 0.3, np.float32))


def someone_speaks(ear):
    ear.heard(LOUD, FORM)


def the_speaker_plays(ear):
    ear.played(LOUD, FORM)
    ear.heard(HISS, FORM)


def it_is_given_an_order(ear):
    ear.order(lambda _: None)


@pytest.mark.parametrize("news", [someone_speaks, the_speaker_plays, it_is_given_an_order])
async def test_a_still_room_lets_it_nap_and_any_news_wakes_it(news, monkeypatch):
    monkeypatch.setattr(ear_thread, "_NAP_SECONDS", 3600)
    ear = EarThread(lambda _: None)
    ear.set_listening(True)
    for _ in range(40):
        ear.heard(HISS, FORM)
    running = asyncio.create_task(ear.run())
    await until(lambda: ear._ends_nap is not None)
    ear.heard(HISS, FORM)
    assert not ear._alarm.is_set()
    news(ear)
    await until(ear._orders.empty)
    running.cancel()
