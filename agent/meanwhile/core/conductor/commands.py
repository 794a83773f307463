"""What the conductor wants done. The session carries each out, in order."""

from dataclasses import dataclass
from typing import Any, Literal

from meanwhile.core.controls import JobAction
from meanwhile.core.model_history import Entry
from meanwhile.core.tool_spec import Change

# For the engine


@dataclass(frozen=True)
class Answer:
    """Have the model answer the user's latest words. It may speak, call tools, or both."""

    speech_id: str
    allow_calls: bool = True
    """False after a doubtful call was dropped: the model is to answer in words."""


@dataclass(frozen=True)
class Say:
    """Say `text` as written, and call no tool."""

    speech_id: str
    text: str


@dataclass(frozen=True)
class Result:
    """How a call ended. The model's history has it already."""

    call_id: str
    name: str
    status: Literal["done", "error", "cancelled"]
    message: str
    instruction: str | None
    misuse: bool
    spoken: str
    """A wording by code, for when the model's is not needed or not good enough."""
    is_worded: bool = False
    """`spoken` is what is to be said: the rest is on screen."""


@dataclass(frozen=True)
class Report:
    """Tell the user these results. With `allow_calls` the model may call tools instead."""

    speech_id: str
    results: tuple[Result, ...]
    allow_calls: bool
    again: bool = False
    """The user missed the first telling, or asked to hear it again."""


SpeechRequest = Answer | Say | Report


@dataclass(frozen=True)
class EndSpeech:
    """This speech is over: stop making and playing it. Comes once for each `SpeechRequest`."""

    speech_id: str
    heard_text: str
    heard_seconds: float
    complete: bool
    """Nothing was cut off."""


@dataclass(frozen=True)
class Remember:
    """Add `entry` to the model's history."""

    entry: Entry


# For the speaker


@dataclass(frozen=True)
class OpenGate:
    """Play this speech, from where it paused, as its audio arrives."""

    speech_id: str


@dataclass(frozen=True)
class CloseGate:
    """Pause at once."""


# For the runner


@dataclass(frozen=True)
class StartCall:
    """Run a tool. `CallEnded` follows, exactly once."""

    call_id: str
    name: str
    arguments: dict[str, Any]
    job_id: str | None = None
    """The job that this call is, or that it is a step of."""
    parent_id: str | None = None
    undoes: str | None = None
    """The change that it takes back. The stored one must be forgotten before the tool starts."""


@dataclass(frozen=True)
class AnswerCall:
    """Give a tool the answer to its question. None means that none came."""

    call_id: str
    text: str | None


@dataclass(frozen=True)
class CancelCall:
    """Ask a running tool to stop."""

    call_id: str


@dataclass(frozen=True)
class WatchEnded:
    """A watcher's run has ended with no news, so no event tells of it."""

    call_id: str
    status: Literal["done", "error", "cancelled"]
    message: str


# For later runs


@dataclass(frozen=True)
class KeepChange:
    """Store a change, in the place of what was stored for its call."""

    change: Change


@dataclass(frozen=True)
class ForgetChange:
    """This call changed nothing after all."""

    call_id: str


@dataclass(frozen=True)
class KeepMarks:
    """Store the marks of outside text that a tool is about to store."""

    marks: tuple[str, ...]


Keeping = KeepChange | ForgetChange | KeepMarks

# For jobs


@dataclass(frozen=True)
class StepEnded:
    """A step that the user refused ends as `cancelled`, with nothing run."""

    call_id: str
    status: Literal["done", "error", "cancelled"]
    message: str
    value: object = None
    unanswered: bool = False
    """It needed approval, and the user said neither yes nor no."""
    say: str = ""


@dataclass(frozen=True)
class SteerJob:
    """Pause, step or resume a job."""

    call_id: str
    action: JobAction


Command = (
    SpeechRequest
    | EndSpeech
    | Remember
    | OpenGate
    | CloseGate
    | StartCall
    | AnswerCall
    | CancelCall
    | WatchEnded
    | Keeping
    | StepEnded
    | SteerJob
)
