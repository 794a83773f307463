"""Audio as it passes between the devices and the engines."""

from dataclasses import dataclass

MICROPHONE_RATE = 16_000


@dataclass(frozen=True)
class Sound:
    """Mono, 16-bit, little-endian samples."""

    pcm: bytes
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.pcm) / 2 / self.rate
