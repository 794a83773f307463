"""The three parts that the local engine joins."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from meanwhile.core.conductor.commands import Report
from meanwhile.core.conductor.facts import Certainty
from meanwhile.core.events import Event
from meanwhile.core.model_history import Entry
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec

Spawn = Callable[[Coroutine[None, None, Any]], asyncio.Task[Any]]
"""Starts a task that ends when the engine closes."""


class Recogniser(Protocol):
    """Speech to text."""

    def transcribe(
        self,
        sound: Sound,
        wanted: Callable[[], bool],
        vocabulary: Sequence[str],
        prose: bool = False,
    ) -> str:
        """The words in `sound`, or "" if there are none. Blocks, but may give up if not wanted.

        It expects a short request, or with `prose` any text.
        """


class Voice(Protocol):
    """Text to speech."""

    def speak(self, text: str) -> Sound:
        """One sentence of plain text, spoken. Blocks, and may be called from several threads."""

    def prepare(self, text: str) -> None:
        """Make this sentence now, so that `speak` has it at once. Blocks."""


@dataclass(frozen=True)
class Prompt:
    """All that a language model is given for one reply."""

    instructions: str
    tools: tuple[ToolSpec, ...]
    history: tuple[Entry, ...] = ()
    report: Report | None = None
    """Results to put into words. Without it, the model answers the user's latest words."""
    allow_calls: bool = True
    """False where the answer must be words, as after a doubtful call."""
    closeness: Mapping[str, float] = field(default_factory=dict)
    """How near in meaning each tool is to the user's latest words, where that is known."""
    closeness_to: Callable[[str], Awaitable[Mapping[str, float]]] | None = None
    """The same for any other words."""
    calls_only: bool = False
    """No words are wanted, so a model that would talk need not."""
    is_unfinished: bool = False
    """For `expect`: the user is still saying the last entry of the history."""


@dataclass(frozen=True)
class RequestedCall:
    """A call that a phrase or the model asks for."""

    name: str
    arguments: str
    """JSON as the model wrote it, which may be broken."""
    certainty: Certainty = "sure"
    corrects: bool = False
    """It takes the place of the previous request's call."""
    is_look_up: bool = False
    """It is there to find a value for another call."""


class Question(str):
    """Words that ask the user for a call's missing argument."""

    about: dict[str, object]
    """As `Decision.asks`."""


@dataclass(frozen=True)
class Decision:
    """How an answer came about."""

    by: Literal["phrase", "model"]
    asks: dict[str, object] | None = None
    """The call that waits for an argument: `name`, `arguments`, `missing` and `question`."""


class LanguageModel(Protocol):
    """Answers prompts. It raises `MeanwhileError` for a failure that the user can act on."""

    async def start(self, prompt: Prompt) -> None:
        """Get ready to answer prompts that begin like this one."""

    def expect(self, prompt: Prompt) -> None:
        """The tools or the history have changed: prepare in the background for what follows."""

    def generate(self, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
        """Pieces of text to speak, and whole calls. Closing the generator stops the model."""

    async def write(self, messages: Sequence[dict[str, str]]) -> str:
        """A script, as the next message of a chat that is apart from the conversation."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Parts:
    """The loaded models."""

    recogniser: Recogniser
    model: LanguageModel
    voice: Voice
    captions: bool = False
    """The recogniser gives up at once when told to, so it may run while the user speaks."""


class Loader(Protocol):
    """Fetches and loads the models."""

    async def load(self, prompt: Prompt, report: Callable[[Event], None]) -> Parts:
        """The parts, with the model started. Leaves nothing running if it fails."""
