from typing import Any, Literal, Protocol

JobAction = Literal["pause", "step", "resume"]

MAX_TYPED = 50_000
"""The most characters that `Controls.say` takes. A longer text is refused with a `Problem`."""


class Controls(Protocol):
    """A frontend's handle on a session. Each method returns at once; events tell what follows."""

    def say(self, text: str, *, remote: bool = False) -> None:
        """Take typed text as the user's turn. Text from a `remote` frontend approves nothing."""

    def stop(self) -> None:
        """Stop speaking, and do not offer again what was being said. Calls go on."""

    def cancel(self, call_id: str) -> None:
        """Cancel a running call, or the `Upcoming` item that has this id."""

    def replay(self, call_id: str) -> None:
        """Say a finished call's result again. The tool does not run again."""

    def undo(self, call_id: str) -> None:
        """Take back a finished call that gave a way back."""

    def approve(self, update_id: str, approved: bool) -> None:
        """Answer the request for approval that this update made. A call may make several."""

    def answer(self, update_id: str, text: str) -> None:
        """Answer the question that this update asked. One that is over takes no answer."""

    def steer(self, call_id: str, action: JobAction) -> None:
        """Pause a job before its next step, let it take one step, or let it run on."""

    def call(self, name: str, arguments: dict[str, Any]) -> None:
        """Run a tool with no model. It shows and is told like any other call."""

    def set_muted(self, muted: bool) -> None:
        """Stop or start listening to the microphone."""

    def retry(self) -> None:
        """Start the engine again after a problem kept it from starting."""

    @property
    def level(self) -> float:
        """How loud the microphone is now, from 0 to 1."""
