"""A stand-in for the sounddevice module, whose devices a test can change and drive."""

from dataclasses import dataclass, field
from types import SimpleNamespace

from meanwhile.audio.samples import Format, from_pcm, to_pcm


class PortAudioError(Exception):
    pass


@dataclass
class FakeDevice:
    name: str
    kind: str  # "input" or "output"
    format: Format  # the only one that it accepts
    is_default: bool = True
    stalled: bool = False
    runs_dry: bool = False
    on_open: object = None
    pcm: bytearray = field(default_factory=bytearray)
    """What a microphone has yet to give, or what a speaker has played."""

    def say(self, samples):
        self.pcm += to_pcm(samples, self.format.channels)

    @property
    def samples(self):
        return from_pcm(bytes(self.pcm), self.format.channels)


class FakeStream:
    latency = 0.0

    def __init__(self, library, *, device, samplerate, channels, dtype, **settings):
        self.device = library.listed[device][0]
        if not any(self.device is plugged for plugged in library.devices):
            raise PortAudioError("Device unavailable")
        if Format(samplerate, channels) != self.device.format or dtype != "int16":
            raise PortAudioError("Invalid sample rate")
        self.library = library
        self.settings = SimpleNamespace(**settings)
        self.size = self.settings.blocksize * self.device.format.frame_bytes
        self.dead = False
        self.frames_due = 0

    def start(self):
        if self.device.on_open:
            self.device.on_open()
        self.library.streams.append(self)

    def close(self, ignore_errors):
        self.dead = True
        if self in self.library.streams:  # it may never have started
            self.library.streams.remove(self)

    def run_block(self):
        if self.dead or self.device.stalled:
            return
        times = SimpleNamespace(outputBufferDacTime=0, currentTime=0)
        if self.device.kind == "input":
            data = self.device.pcm[: self.size].ljust(self.size, b"\0")
            del self.device.pcm[: self.size]
            self.settings.callback(data, self.settings.blocksize, times, None)
        else:
            data = bytearray(self.size)
            status = SimpleNamespace(output_underflow=self.device.runs_dry)
            self.settings.callback(memoryview(data), self.settings.blocksize, times, status)
            self.device.pcm += data


class FakeSoundDevice:
    """Like PortAudio, it lists devices only when it starts."""

    PortAudioError = PortAudioError
    default = SimpleNamespace(hostapi=0)

    def __init__(self, *devices):
        self.devices = list(devices)
        self.streams = []
        self.scans = 0
        self._initialize()

    def run_block(self):
        """20 ms pass."""
        for stream in list(self.streams):
            stream.frames_due += stream.device.format.rate / 50
            while stream.frames_due >= stream.settings.blocksize:
                stream.frames_due -= stream.settings.blocksize
                stream.run_block()

    def state(self):
        """What the system itself knows of its devices."""
        return [(device.name, device.is_default) for device in self.devices]

    def unplug(self, device, *, with_error=True):
        self.devices.remove(device)
        for stream in list(self.streams):
            if stream.device is device:
                stream.dead = True
                if with_error:
                    stream.settings.finished_callback()

    def _initialize(self):
        self._initialized = 1
        self.scans += 1
        self.listed = [(d, _describe(index, d)) for index, d in enumerate(self.devices)]

    def _terminate(self):
        assert not self.streams, "PortAudio would free these streams behind their owner's back"
        self._initialized = 0

    def query_devices(self, kind=None):
        if kind is None:
            return [info for _, info in self.listed]
        for device, info in self.listed:
            if device.kind == kind and device.is_default:
                return info
        raise PortAudioError("Error querying device -1")

    def RawInputStream(self, **settings):  # noqa: N802
        return FakeStream(self, **settings)

    RawOutputStream = RawInputStream


def _describe(index, device):
    return {
        "index": index,
        "hostapi": 0,
        "name": device.name,
        "default_samplerate": float(device.format.rate),
        "max_input_channels": 0,
        "max_output_channels": 0,
        f"max_{device.kind}_channels": device.format.channels,
    }
