"""What a session tells its listeners. docs/library/events.md describes each field."""

import time
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

State = Literal[
    "starting", "listening", "hearing", "thinking", "speaking", "muted", "reconnecting", "dictating"
]
CallStatus = Literal["running", "waiting", "done", "error", "cancelled"]
ReplyKind = Literal["holding", "progress", "result", "approval", "question", "alert"]
ReplyStatus = Literal["scheduled", "completed", "interrupted", "skipped"]


class _Record(BaseModel):
    # Deferred, because every plugin worker imports these and few use them.
    model_config = ConfigDict(frozen=True, defer_build=True)


class ToolCallStarted(_Record):
    """A call has begun. Exactly one terminal `ToolCallUpdated` follows."""

    type: Literal["tool_call_started"] = "tool_call_started"
    call_id: str
    name: str
    arguments: dict[str, Any]
    parent_id: str | None = None
    job_id: str | None = None
    undoes: str | None = None
    """The id of the call that this one takes back."""


class ToolCallUpdated(_Record):
    """A call's progress, or its end. A terminal `message` is the result or the error."""

    type: Literal["tool_call_updated"] = "tool_call_updated"
    id: str
    call_id: str
    status: CallStatus
    message: str = ""
    progress: float | None = None
    reason: Literal["approval", "question", "paused", "time"] | None = None
    choices: tuple[str, ...] = ()
    """The answers that its question takes. With none, it takes any text."""
    undoable: bool = False
    """It is done, and gave a way back."""
    show: str = ""
    """Markdown for the card. It replaces the last; empty keeps that."""
    say: str = ""
    """The end in the words that are spoken, if the tool or code has chosen them."""

    @property
    def is_terminal(self) -> bool:
        return self.status not in ("running", "waiting")


class ToolReplyUpdated(_Record):
    """Speech about one or more calls: `scheduled`, then exactly one end."""

    type: Literal["tool_reply_updated"] = "tool_reply_updated"
    speech_id: str
    kind: ReplyKind
    call_ids: tuple[str, ...]
    update_ids: tuple[str, ...] = ()
    status: ReplyStatus
    text: str = ""
    reason: str | None = None
    heard: bool = False
    """The speaker played at least 80% of it."""
    will_retry: bool = False
    """What it had to say goes into a later reply."""


ToolUpdate = ToolCallStarted | ToolCallUpdated | ToolReplyUpdated


class Event(_Record):
    """The base of all events. `at` is in Unix seconds."""

    type: str
    at: float = Field(default_factory=time.time)


class ToolExecutionUpdated(Event):
    """News of a tool call, or of the reply that tells of it."""

    type: Literal["tool_execution_updated"] = "tool_execution_updated"
    update: Annotated[ToolUpdate, Field(discriminator="type")]


class UserSaid(Event):
    """The user's words, spoken or typed."""

    type: Literal["user_said"] = "user_said"
    text: str


class UserSpeaking(Event):
    """A rough caption of the turn that is being spoken. It replaces the last; empty ends it."""

    type: Literal["user_speaking"] = "user_speaking"
    text: str


class DictationUpdated(Event):
    """All that has been dictated so far. It is neither stored nor sent to remote frontends."""

    type: Literal["dictation_updated"] = "dictation_updated"
    stage: Literal["listening", "transcribing", "ended"]
    text: str = ""


class AssistantSaid(Event):
    """Sent when a piece of speech ends. `text` goes as far as it was heard."""

    type: Literal["assistant_said"] = "assistant_said"
    text: str
    speech_id: str
    interrupted: bool = False


class AssistantSpeaking(Event):
    """A caption for speech that is playing: all of its text that is known so far."""

    type: Literal["assistant_speaking"] = "assistant_speaking"
    text: str
    speech_id: str


class StateChanged(Event):
    """The assistant is now listening, thinking, speaking or in another `State`."""

    type: Literal["state_changed"] = "state_changed"
    state: State


class Problem(Event):
    """Something is wrong. `message` says what, and what to do. It replaces `source`'s last."""

    type: Literal["problem"] = "problem"
    source: str
    message: str


class ProblemSolved(Event):
    """The `Problem` from this source is over."""

    type: Literal["problem_solved"] = "problem_solved"
    source: str


class ModelUpdated(Event):
    """A model on its way to being usable. `note` says why it is not the preferred one."""

    type: Literal["model_updated"] = "model_updated"
    role: Literal["language", "recogniser", "voice", "embedder"]
    name: str
    stage: Literal["downloading", "converting", "loading", "ready"]
    done_bytes: int | None = None
    total_bytes: int | None = None
    note: str | None = None


class PluginUpdated(Event):
    """A plugin's state. One that failed still lists the tools of its last good version."""

    type: Literal["plugin_updated"] = "plugin_updated"
    plugin: str
    status: Literal["loaded", "failed", "removed", "disabled", "waiting", "installing"]
    tools: tuple[str, ...] = ()
    error: str | None = None
    message: str | None = None
    """What it waits for, or what is being installed."""
    progress: float | None = None
    needs: Literal["input", "sign_in"] | None = None
    """What a waiting MCP server needs from the user, if that is not consent."""


class Notification(Event):
    """A tool wants the user's attention. With `ring`, a bell sounds."""

    type: Literal["notification"] = "notification"
    title: str = ""
    text: str
    ring: bool = False


class ConnectionUpdated(Event):
    """A speech-to-speech engine's connection to `host`, and whether audio is going there now."""

    type: Literal["connection_updated"] = "connection_updated"
    host: str
    connected: bool
    sending_audio: bool = False


class TokensUsed(Event):
    """What one response cost, as the server counts it."""

    type: Literal["tokens_used"] = "tokens_used"
    input_tokens: int
    output_tokens: int


class ScriptWritten(Event):
    """The code that a job runs."""

    type: Literal["script_written"] = "script_written"
    call_id: str
    job_id: str
    code: str


class Upcoming(_Record):
    """A scheduled call or a watcher. `Controls.cancel` takes its `id`."""

    id: str
    label: str
    tool: str
    due: float | None = None
    """In Unix seconds. None for a watcher, or while it is paused."""
    every: float | None = None
    """A watcher's seconds between runs."""
    error: str = ""
    """Why a watcher's last run failed."""
    paused_with: float | None = None
    """The seconds that a paused call has left."""


class UpcomingChanged(Event):
    """All that is scheduled now: the soonest first, and then the watchers."""

    type: Literal["upcoming_changed"] = "upcoming_changed"
    items: tuple[Upcoming, ...]


class CustomEvent(Event):
    """An event of a plugin's own class, as it appears outside that plugin's process."""

    type: Literal["custom"] = "custom"
    name: str
    data: dict[str, Any]


AnyEvent = (
    ToolExecutionUpdated
    | UserSaid
    | UserSpeaking
    | DictationUpdated
    | AssistantSaid
    | AssistantSpeaking
    | StateChanged
    | Problem
    | ProblemSolved
    | ModelUpdated
    | PluginUpdated
    | Notification
    | ConnectionUpdated
    | TokensUsed
    | ScriptWritten
    | UpcomingChanged
    | CustomEvent
)

EVENT_ADAPTER: TypeAdapter[AnyEvent] = TypeAdapter(
    Annotated[AnyEvent, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)
