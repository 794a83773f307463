"""Noticing a microphone that gives only zeros, as one does that is muted or not allowed."""

import sys

from meanwhile.audio.samples import Format

PATIENCE_SECONDS = 15
_POP_SECONDS = 0.2  # even a muted one may click as it opens
_HISS_SECONDS = 20
_PERMISSION = {
    "darwin": ", and allow Meanwhile in System Settings > Privacy & Security > Microphone",
    "win32": ", and allow desktop apps in Settings > Privacy & security > Microphone",
}


class DeadMicrophone:
    """Detects a microphone that gives only zeros.

    Headsets give zeros between words, so zeros count only at first, or after a steady hiss.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_dead = False
        self._all_sound = self._last_sound = self._zeros = 0.0  # in seconds

    @property
    def advice(self) -> str:
        return (
            f"The microphone “{self.name}” gives only silence. Check that it is not muted"
            f"{_PERMISSION.get(sys.platform, '')}, or choose another in the settings."
        )

    def changes_with(self, pcm: bytes, form: Format) -> bool:
        """Take the next block. True if `is_dead` has changed."""
        seconds = len(pcm) / form.frame_bytes / form.rate
        if pcm == bytes(len(pcm)):
            self._zeros += seconds
        else:
            self._all_sound += seconds
            self._last_sound = seconds + (0 if self._zeros else self._last_sound)
            self._zeros = 0.0
        is_telling = self._all_sound < _POP_SECONDS or self._last_sound > _HISS_SECONDS
        was_dead, self.is_dead = self.is_dead, is_telling and self._zeros > PATIENCE_SECONDS
        return was_dead != self.is_dead
