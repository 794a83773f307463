import threading

import numpy as np
import pytest

from meanwhile.engines.local import kokoro, voice, voice_choice
from meanwhile.engines.local.kokoro import estimated_wait
from meanwhile.engines.local.loading import PartsLoader
from meanwhile.engines.models import catalog, store
from meanwhile.engines.options import SpeechChoices
from tests.agent.engines.models.conftest import hub  # noqa: F401
from tests.fakes import kokoro_files
from tests.fakes.scripted_model import voiced


class FakePiper:
    def __init__(self, path, speed):
        self.speak = voiced


@pytest.fixture(autouse=True)
def computer(hub, monkeypatch):  # noqa: F811
    """A new and fast one, whose hub has both voices."""
    monkeypatch.setattr(kokoro, "estimated_wait", lambda: 0.01)
    monkeypatch.setattr(catalog, "has_room_for_kokoro", lambda: True)
    monkeypatch.setattr(voice, "PiperVoice", FakePiper)
    kokoro_files.publish(hub)
    [piper] = catalog.defaults("voice")[0].sources
    for file in piper.files:
        hub.add(piper.repo, file, b"{}")
    return hub


async def start(**choices):
    """The event of the voice that is then in use."""
    events = []
    await PartsLoader(None, None, SpeechChoices(**choices))._load_voice(events.append)
    assert events[-1].stage == "ready"
    return events[-1]


def preview(**choices):
    return voice_choice.preview(SpeechChoices(**choices), lambda _: None, threading.Event())


async def test_a_fast_computer_gets_kokoro_and_keeps_it(computer, monkeypatch):
    assert voice_choice.expected_voice(SpeechChoices()) == "kokoro"
    assert (await start()).name == "kokoro"
    assert store.locate("voice", "ljspeech") is None
    preview(voice="ljspeech")
    monkeypatch.setattr(kokoro, "estimated_wait", lambda: 9)  # it is busy today
    computer.requests.clear()
    assert ((await start()).name, computer.requests) == ("kokoro", [])


@pytest.mark.parametrize(
    ("module", "measure", "value"),
    [(kokoro, "estimated_wait", 0.8), (catalog, "has_room_for_kokoro", False)],
)
async def test_a_slow_or_small_one_never_asks_for_it(computer, monkeypatch, module, measure, value):
    monkeypatch.setattr(module, measure, lambda: value)
    assert (await start()).name == "ljspeech"
    assert not [path for path in computer.requests if "Kokoro" in path]


async def test_the_voice_that_is_fetched_is_the_one_whose_size_was_shown(computer, monkeypatch):
    busy_then_idle = iter([[1], [0]])
    monkeypatch.setattr(kokoro.timeit, "repeat", lambda *_, **__: next(busy_then_idle))
    monkeypatch.setattr(kokoro, "estimated_wait", estimated_wait)
    estimated_wait.cache_clear()
    assert voice_choice.expected_voice(SpeechChoices()) == "ljspeech"
    await start()
    assert not [path for path in computer.requests if "Kokoro" in path]


async def test_kokoro_is_itself_timed_before_it_becomes_the_default(monkeypatch):
    monkeypatch.setattr(kokoro, "estimated_wait", lambda: 0)
    monkeypatch.setattr(voice_choice, "MOST_WAIT", 0)
    assert (await start()).name == "ljspeech"
    assert store.locate("voice", "kokoro")


async def test_a_voice_that_the_user_has_stays_even_after_a_preview_of_kokoro():
    await start(voice="ljspeech")
    preview(voice="kokoro")
    assert (await start()).name == "ljspeech"


@pytest.mark.parametrize("chosen", [None, "kokoro-emma"])
@pytest.mark.parametrize("fault", ["refused", "will not load"])
async def test_piper_speaks_if_kokoro_cannot(computer, chosen, fault):
    kokoro_files.publish(computer, b"no model")
    if fault == "refused":
        del computer.files[f"/{kokoro_files.SOURCE.repo}/resolve/main/voices/af_heart.bin"]
    ready = await start(voice=chosen)
    assert ready.name == "ljspeech"
    assert not chosen or fault in ready.note


def test_the_speakers_share_one_download_and_each_gets_its_style_and_speed(computer):
    def level(**choices):
        return np.frombuffer(preview(**choices).sound.pcm, "<i2")[0] / 32767

    assert level(voice="kokoro") == pytest.approx(1 / 8, abs=0.01)
    computer.requests.clear()
    assert level(voice="Kokoro-Michael", speed=1.5) == pytest.approx(3 / 8 / 1.5, abs=0.01)
    assert computer.requests == []


def test_text_with_more_phonemes_than_kokoro_takes_is_said_whole():
    path = store.obtain("voice", "kokoro", lambda _: None, threading.Event()).path
    speaker = kokoro.KokoroVoice(path, "af_heart")
    assert speaker.speak("on and " * 200).seconds > 100
    assert speaker.speak("...").pcm == b""
