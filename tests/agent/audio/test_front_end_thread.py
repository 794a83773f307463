import asyncio

import numpy as np
import pytest

from meanwhile.audio import front_end_thread
from meanwhile.audio.front_end_thread import FrontEndThread
from meanwhile.audio.samples import Format, to_pcm
from tests.support.waiting import until

FORM = Format(16_000, 1)
HISS = to_pcm(np.random.default_rng(0).normal(0, 0.001, 512).astype(np.float32))
LOUD = to_pcm(np.full(512, 0.3, np.float32))


def someone_speaks(front_end):
    front_end.heard(LOUD, FORM)


def the_speaker_plays(front_end):
    front_end.played(LOUD, FORM)
    front_end.heard(HISS, FORM)


def it_is_given_an_order(front_end):
    front_end.order(lambda _: None)


@pytest.mark.parametrize("news", [someone_speaks, the_speaker_plays, it_is_given_an_order])
async def test_a_still_room_lets_it_idle_and_any_news_wakes_it(news, monkeypatch):
    monkeypatch.setattr(front_end_thread, "_IDLE_SECONDS", 3600)
    front_end = FrontEndThread(lambda _: None)
    front_end.set_listening(True)
    for _ in range(40):
        front_end.heard(HISS, FORM)
    running = asyncio.create_task(front_end.run())
    await until(lambda: front_end._waking_peak is not None)
    front_end.heard(HISS, FORM)
    assert not front_end._alarm.is_set()
    news(front_end)
    await until(front_end._orders.empty)
    running.cancel()
