"""Whether the user holds the floor.

| From         | Fact                             | To           |
|--------------|----------------------------------|--------------|
| any          | UserStarted                      | speaking     |
| speaking     | UserStopped                      | transcribing |
| transcribing | Transcribed, for the latest turn | free         |
| transcribing | no transcript in time            | free         |

A user who dictates holds it too.
"""

TRANSCRIPT_PATIENCE = 30.0
PATIENCE_PER_SECOND = 3
"""A long recording takes a slow computer longer to transcribe than to play."""


class Floor:
    """Tracks whether the user is speaking, or their transcript is still awaited."""

    def __init__(self, *, dictating: bool = False) -> None:
        self.dictating = dictating
        self.user_speaking = False
        self.deadline: float | None = None
        """When to give up on the transcript that is awaited."""
        self.spoke_over = False
        """Some of what awaits a transcript began while the assistant was sounding."""
        self._latest_turn = 0
        self._settled_turn = 0

    @property
    def is_free(self) -> bool:
        return not (self.user_speaking or self.dictating) and self.deadline is None

    def user_started(self, turn: int, *, over_speech: bool) -> None:
        self.spoke_over = over_speech or (self.spoke_over and not self.is_free)
        self.user_speaking, self.deadline, self._latest_turn = True, None, turn

    def user_stopped(self, now: float, seconds: float) -> None:
        self.user_speaking = False
        if self._settled_turn < self._latest_turn:
            self.deadline = now + max(TRANSCRIPT_PATIENCE, seconds * PATIENCE_PER_SECOND)

    def transcribed(self, turn: int) -> None:
        self._settled_turn = max(self._settled_turn, turn)
        if self._settled_turn >= self._latest_turn:
            self.deadline = None

    def expire(self, now: float) -> None:
        if self.deadline is not None and now >= self.deadline:
            self.deadline = None
