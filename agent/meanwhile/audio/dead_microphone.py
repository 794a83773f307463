"""Noticing a microphone that gives only zeros, as one does that is muted or not allowed."""

import sys

from meanwhile.audio.samples import Format

PATIENCE_SECONDS = 15
_PERMISSION = {
    "darwin": ", and allow Meanwhile in System Settings > Privacy & Security > Microphone",
    "win32": ", and allow desktop apps in Settings > Privacy & security > Microphone",
}


class DeadMicrophone:
    """Headsets give zeros between words, so any other sample clears a microphone for good."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_dead = False
        self._proven = False
        self._seconds = 0.0

    @property
    def advice(self) -> str:
        return (
            f"The microphone “{self.name}” gives only silence. Check that it is not muted"
            f"{_PERMISSION.get(sys.platform, '')}, or choose another in the settings."
        )

    def changes_with(self, pcm: bytes, form: Format) -> bool:
        """Take the next block. True if `is_dead` has changed."""
        if self._proven:
            return False
        self._proven = pcm != bytes(len(pcm))
        self._seconds += len(pcm) / form.frame_bytes / form.rate
        was_dead, self.is_dead = self.is_dead, self._seconds > PATIENCE_SECONDS and not self._proven
        return was_dead != self.is_dead
