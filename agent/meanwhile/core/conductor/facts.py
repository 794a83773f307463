"""What happens in the world, as the conductor is told it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from meanwhile.core.controls import JobAction
from meanwhile.core.events import Upcoming
from meanwhile.core.question import Question
from meanwhile.core.tool_spec import Change, ToolSpec, WayBack

Certainty = Literal["exact", "sure", "unsure", "doubtful"]

# From the user


@dataclass(frozen=True)
class UserStarted:
    """The microphone hears a voice. Turns are numbered upwards from 1."""

    turn: int


@dataclass(frozen=True)
class UserStopped:
    """The voice has ended. `Transcribed` follows."""

    turn: int
    seconds: float = 0
    """The utterance's length."""


@dataclass(frozen=True)
class UserTyped:
    """The user sent text in place of speech."""

    text: str
    remote: bool = False
    """It came from another program, so it approves nothing."""


@dataclass(frozen=True)
class StopPressed:
    """The user wants the speech to stop. Calls go on."""


@dataclass(frozen=True)
class CancelPressed:
    """The user wants this call cancelled."""

    call_id: str


@dataclass(frozen=True)
class ReplayPressed:
    """The user wants to hear this call's result again."""

    call_id: str


@dataclass(frozen=True)
class UndoPressed:
    """The user wants this call taken back."""

    call_id: str


@dataclass(frozen=True)
class ApprovalPressed:
    """The user allowed or refused with a click what this update asked for."""

    update_id: str
    approved: bool


@dataclass(frozen=True)
class AnswerPressed:
    """The user answered, on its card, the question that this update asked."""

    update_id: str
    text: str


@dataclass(frozen=True)
class SteerPressed:
    """The user wants a job paused, stepped or resumed."""

    call_id: str
    action: JobAction


@dataclass(frozen=True)
class QuietChanged:
    """In quiet mode, news of calls is shown and not spoken."""

    quiet: bool


@dataclass(frozen=True)
class DictationChanged:
    """While the user dictates to another app, they hold the floor."""

    dictating: bool


@dataclass(frozen=True)
class RemarkWanted:
    """Say this as written, as when the user tests the speaker."""

    text: str


@dataclass(frozen=True)
class MicrophoneChanged:
    """`listening` is false while the microphone is muted or missing."""

    listening: bool


# From the engine


@dataclass(frozen=True)
class LinkChanged:
    """Whether the engine takes requests. One that connects on demand is `ready` while idle."""

    link: Literal["starting", "ready", "reconnecting"]


@dataclass(frozen=True)
class Transcribed:
    """Settles `turn` and all before it. "" means no words; None, words that have no transcript."""

    turn: int
    text: str | None


@dataclass(frozen=True)
class SpeechGrew:
    """More of a piece of speech exists: `text` to append, and `seconds` more audio."""

    speech_id: str
    text: str
    seconds: float


@dataclass(frozen=True)
class SpeechGenerated:
    """All of this speech's audio, text and tool requests have been sent. It may have had none."""

    speech_id: str


@dataclass(frozen=True)
class SpeechFailed:
    """Nothing more will come. `temporary` means that the link dropped and is coming back."""

    speech_id: str
    reason: str
    temporary: bool = False
    has_voice: bool = False
    """The engine can still say a text as written, at no cost."""


@dataclass(frozen=True)
class ToolRequested:
    """The model asks for a call while making `speech_id`. `arguments` is its JSON, unchecked."""

    speech_id: str
    call_id: str
    name: str
    arguments: str
    certainty: Certainty = "sure"
    """It is "exact" for an exact phrase. An engine that has no odds leaves it at "sure"."""
    corrects: bool = False
    """It is meant in place of the previous turn's call of this tool."""


# From the speaker


@dataclass(frozen=True)
class PlaybackMoved:
    """The speaker has played `seconds` of this speech in all."""

    speech_id: str
    seconds: float


@dataclass(frozen=True)
class PlaybackEnded:
    """The speech is over. `audible` is false if there was no speaker to play it."""

    speech_id: str
    audible: bool = True


# From the runner


@dataclass(frozen=True)
class ToolsChanged:
    """These are now all the tools."""

    tools: tuple[ToolSpec, ...]


@dataclass(frozen=True)
class CallProgressed:
    """A running tool reported a message, a fraction from 0 to 1, or both."""

    call_id: str
    message: str
    progress: float | None = None
    show: str = ""


@dataclass(frozen=True)
class CallAsked:
    """A running tool waits for `AnswerCall`. With None, it has stopped waiting."""

    call_id: str
    question: Question | None


@dataclass(frozen=True)
class CallEnded:
    """`misuse` marks an error that the model can correct: an unknown tool or bad arguments."""

    call_id: str
    status: Literal["done", "error", "cancelled"]
    message: str
    misuse: bool = False
    value: object = None
    """The result as JSON data, uncut. Only a job's steps need it."""
    way_back: WayBack | None = None
    say: str = ""
    """Words to speak as written."""
    show: str = ""
    data: str = ""
    """What the model gets besides `message`."""


# From jobs and the store


@dataclass(frozen=True)
class StepRequested:
    """A job's script makes a call. `StepEnded` answers it. `call_id` must be new."""

    parent_id: str
    call_id: str
    name: str
    arguments: dict[str, Any]
    may_have_run: bool = False
    """A crash cut it off. Unless its tool is idempotent, the user is asked first."""
    was_waiting: bool = False
    """It awaited approval before, perhaps for outside text that is now forgotten."""


@dataclass(frozen=True)
class OutsideTextCame:
    """A saved script runs that was written with outside text in the conversation."""


@dataclass(frozen=True)
class CallWaiting:
    """Until its next `CallProgressed`, which may have an empty message."""

    call_id: str
    reason: Literal["paused", "time"]
    message: str = ""
    seconds: float = field(default=0, compare=False)
    """What is left of a wait for a time."""


@dataclass(frozen=True)
class JobPast:
    """What a job of an earlier run has read, by its journal."""

    read_outside: bool = True
    """Its task, or a step that it has taken, may have brought in outside text."""
    outputs: tuple[tuple[str, str], ...] = ()
    """Each step's tool and result, which may bring back stored outside text."""


@dataclass(frozen=True)
class JobAdopted:
    """A job from an earlier run goes on, as a new call that the model did not make."""

    call_id: str
    job_id: str
    name: str
    arguments: dict[str, Any]
    past: JobPast = JobPast()


@dataclass(frozen=True)
class ResultRecovered:
    """A call from an earlier run whose end the user never heard. It is shown and told as new."""

    call_id: str
    name: str
    arguments: dict[str, Any]
    status: Literal["done", "error", "cancelled"]
    message: str
    job_id: str | None = None
    say: str = ""
    show: str = ""
    past: JobPast = JobPast()
    """Counts only for a job."""


# From the session


@dataclass(frozen=True)
class EngineChanged:
    """An engine takes over, and is starting. `truncates` is its `Engine.truncates`."""

    truncates: bool
    instructions: str = ""


@dataclass(frozen=True)
class PastRecalled:
    """What earlier runs kept: their changes, oldest first, and the marks of outside text."""

    changes: tuple[Change, ...]
    marks: tuple[str, ...]


@dataclass(frozen=True)
class CallOrdered:
    """A call that no model asked for. `call_id` must be new."""

    call_id: str
    name: str
    arguments: dict[str, Any]
    by: Literal["user", "schedule"]
    may_have_run: bool = False
    """An earlier run began it, and was cut off."""
    watcher: str | None = None
    """The `Upcoming.id` of the watcher that it is a run of. It shows only if it has news."""
    tells_fault: bool = True
    """False while a watcher's fault may pass, or has been told."""


@dataclass(frozen=True)
class UpcomingListed:
    """These are all the scheduled calls and watchers, at the Unix time `at`."""

    items: tuple[Upcoming, ...]
    at: float


@dataclass(frozen=True)
class TimePassed:
    """The conductor's `deadline` may have come."""


@dataclass(frozen=True)
class ShuttingDown:
    """The session is closing. No later fact is taken."""


UserFact = (
    UserStarted
    | UserStopped
    | UserTyped
    | StopPressed
    | CancelPressed
    | ReplayPressed
    | UndoPressed
    | ApprovalPressed
    | AnswerPressed
    | SteerPressed
    | QuietChanged
    | RemarkWanted
    | MicrophoneChanged
)
SpeechFact = SpeechGrew | SpeechGenerated | SpeechFailed | PlaybackMoved | PlaybackEnded
RunnerFact = ToolsChanged | CallProgressed | CallAsked | CallEnded
JobFact = StepRequested | OutsideTextCame | CallWaiting | JobAdopted | ResultRecovered
SessionFact = (
    EngineChanged
    | PastRecalled
    | CallOrdered
    | UpcomingListed
    | DictationChanged
    | TimePassed
    | ShuttingDown
)
Fact = (
    UserFact
    | SpeechFact
    | RunnerFact
    | JobFact
    | LinkChanged
    | Transcribed
    | ToolRequested
    | SessionFact
)
