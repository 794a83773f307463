"""The watch on the devices, at its real pace but in virtual time."""

import asyncio
from types import SimpleNamespace

import pytest

from meanwhile.audio import device_watch
from meanwhile.audio.choices import AudioChoices
from meanwhile.audio.portaudio import SoundCard, Stream
from meanwhile.audio.samples import Format
from tests.fakes.sound_devices import FakeDevice, FakeSoundDevice


class Desk:
    def __init__(self):
        self.microphone = FakeDevice("Desk mic", "input", Format(8_000, 1))
        self.speaker = FakeDevice("Monitor", "output", Format(8_000, 1))
        self.library = FakeSoundDevice(self.microphone, self.speaker)
        self.announced = self.library.state
        self.card = SoundCard(lambda: self.library, lambda: self.announced())
        self.busy = set()
        self.told = {"microphone": [], "speaker": []}
        """The name of each device that began to run, and None for each failure."""
        self._seconds_left = 0.0
        self._allowed, self._used_up = asyncio.Event(), asyncio.Event()
        self.task = None

    async def sleep(self, seconds):
        while self._seconds_left < seconds:
            self._allowed.clear()
            self._used_up.set()
            await self._allowed.wait()
        self._seconds_left -= seconds
        self.library.run_block()

    async def wait(self, seconds):
        if not self.task:
            kept = device_watch.DeviceWatcher(
                self.card, self._tell, self.busy.__contains__, device_watch.LOOK_EVERY
            )
            self.task = asyncio.create_task(kept.run(lambda *_: None, lambda size, *_: bytes(size)))
        self._seconds_left += seconds
        self._used_up.clear()
        self._allowed.set()
        await asyncio.wait_for(self._used_up.wait(), 30)

    def _tell(self, role, state):
        self.told[role].append(state.name if isinstance(state, Stream) else None)


@pytest.fixture
async def desk(monkeypatch):
    desk = Desk()
    monkeypatch.setattr(
        device_watch, "asyncio", SimpleNamespace(sleep=desk.sleep, wait=asyncio.wait)
    )
    yield desk
    desk.task.cancel()
    await asyncio.wait([desk.task])
    desk.card.close()


@pytest.mark.parametrize("role", ["microphone", "speaker"])
@pytest.mark.parametrize("with_error", [True, False])
@pytest.mark.parametrize("system", ["announces changes", "gives no hint"])
async def test_a_loss_and_a_return_each_take_under_2_s(desk, monkeypatch, role, with_error, system):
    monkeypatch.setattr(device_watch, "ALL_ARE_ANNOUNCED", system == "announces changes")
    if system == "gives no hint":
        desk.announced = lambda: None
    device = getattr(desk, role)
    await desk.wait(10)
    desk.library.unplug(device, with_error=with_error)
    await desk.wait(2)
    assert desk.told[role][-1] is None
    await desk.wait(63)
    desk.library.devices.append(device)
    await desk.wait(2)
    assert desk.told[role][-1] == device.name


async def test_it_looks_less_often_while_neither_device_is_in_use(desk):
    looks = []
    desk.announced = lambda: looks.append(1)
    await desk.wait(10)
    at_rest = len(looks)
    desk.busy.add("speaker")
    await desk.wait(10)
    assert len(looks) - at_rest > 2 * at_rest


async def test_a_speaker_that_another_replaces_is_no_failure_which_would_end_the_speech(desk):
    laptop = FakeDevice("Laptop", "output", Format(8_000, 1), is_default=False)
    desk.library.devices.append(laptop)
    desk.busy.add("speaker")
    await desk.wait(10)
    desk.library.unplug(desk.speaker)
    laptop.is_default = True
    await desk.wait(2)
    assert desk.told["speaker"] == ["Monitor", "Laptop"]


async def test_a_microphone_that_only_stalled_is_heard_again_in_mid_reply(desk):
    desk.busy.add("speaker")
    await desk.wait(10)
    desk.microphone.stalled = True
    await desk.wait(1.5)
    desk.microphone.stalled = False
    await desk.wait(2)
    assert desk.told == {"microphone": ["Desk mic", None, "Desk mic"], "speaker": ["Monitor"]}


@pytest.mark.parametrize("late_by", [1, 4])
async def test_a_chosen_headset_that_is_announced_before_it_is_ready_is_still_found(desk, late_by):
    desk.card.choose(AudioChoices(microphone="Headset"))
    await desk.wait(10)
    desk.announced = lambda: "a headset too"
    await desk.wait(late_by)
    desk.library.devices.append(FakeDevice("Headset", "input", Format(8_000, 1), is_default=False))
    await desk.wait(4)
    assert desk.told["microphone"][-1] == "Headset"


async def test_a_stand_in_is_left_in_peace_while_nothing_changes(desk):
    desk.card.choose(AudioChoices(microphone="Headset"))
    await desk.wait(10)
    desk.announced = lambda: "some other device too"
    await desk.wait(10)
    scans = desk.library.scans
    await desk.wait(60)
    assert desk.library.scans == scans


async def test_a_computer_with_no_microphone_seldom_has_its_speaker_closed(desk, monkeypatch):
    monkeypatch.setattr(device_watch, "ALL_ARE_ANNOUNCED", True)
    desk.library.devices.remove(desk.microphone)
    await desk.wait(60)
    scans = desk.library.scans
    await desk.wait(60)
    assert 0 < desk.library.scans - scans <= 6
