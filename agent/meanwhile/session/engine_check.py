"""A short conversation that shows whether an engine does all that Meanwhile needs of it.

It runs in a real session with no store, and with two tools that only return a sentence. The
user's voice is the engine's own, played back to it.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from meanwhile.audio.loopback import LoopbackAudio
from meanwhile.core import events
from meanwhile.core.sound import Sound
from meanwhile.engines.base import Engine
from meanwhile.session.session import Session
from meanwhile.tools.local_source import LocalSource
from meanwhile.tools.registry import Tools

T = TypeVar("T")

STEP_PATIENCE = 600.0
"""A step has up to three replies, and a model on a slow computer may need minutes for each."""
GREETING = "Hello. How are you?"
QUICK_REQUEST = "Count the books on the red shelf."
SLOW_REQUEST = "Track my parcel."
SPOKEN_QUESTION = "What is the capital of France?"
LONG_REQUEST = "Why is the sky blue?"
PARCELS_PLACE = "Chicago"

_OTHER_MODEL = "Try a larger model, or the engine's default one."
_NEEDS_TOOLS = (
    "Choose a model that supports tools. On your own server, turn tool calling on, "
    "with the model's own chat template."
)


@dataclass(frozen=True)
class StepResult:
    """How one step went. After a failure, `detail` says what happened and what to try."""

    step: str
    ok: bool
    detail: str


class _StepError(Exception):
    """The step failed."""


class EngineCheck:
    """Holds the conversation, a step at a time, until one fails."""

    def __init__(
        self,
        engine: Engine,
        instructions: str,
        language: str,
        report: Callable[[events.ModelUpdated], object],
    ) -> None:
        self._language, self._report = language, report
        self._audio = LoopbackAudio()
        self._parcel_found = asyncio.Event()
        self._session = Session(
            engine=engine,
            audio=self._audio,
            sources=[LocalSource(self._make_tools())],
            instructions=instructions,
        )
        self._session.bus.subscribe(self._take)
        self._seen: list[object] = []
        """The events and tool updates of the step that is under way."""
        self._news = asyncio.Event()
        self._question: list[Sound] = []

    async def run(self) -> AsyncGenerator[StepResult, None]:
        steps = {
            "reply": self._reply,
            "call": self._call,
            "late result": self._late_result,
            "hearing": self._hearing,
            "interruption": self._interruption,
        }
        async with self._session:
            if failure := await self._session.started():
                yield StepResult("start", False, str(failure))
                return
            for name, step in steps.items():
                yield (result := await self._try(name, step))
                if not result.ok:
                    return

    async def _try(self, name: str, step: Callable[[], Awaitable[str]]) -> StepResult:
        await self._session.bus.drain(STEP_PATIENCE)
        self._seen.clear()
        try:
            async with asyncio.timeout(STEP_PATIENCE):
                detail = await step()
        except _StepError as error:
            return StepResult(name, False, str(error))
        except TimeoutError:
            advice = "Try a smaller model, or check the server's log."
            return StepResult(name, False, f"It did not end in {STEP_PATIENCE:g} s. {advice}")
        if "reconnecting" in [change.state for change in self._all(events.StateChanged)]:
            detail += " The connection dropped on the way, and came back."
        return StepResult(name, True, detail)

    # The steps

    async def _reply(self) -> str:
        self._session.say(GREETING)
        await self._settle()
        if not self._audio.sounds:
            raise _StepError("The reply had no sound. Choose a model that answers in audio.")
        return f'It said "{self._words}"'

    async def _call(self) -> str:
        self._session.say(QUICK_REQUEST)
        await self._settle()
        self._check_called("count_books", QUICK_REQUEST)
        if "done" not in [update.status for update in self._all(events.ToolCallUpdated)]:
            arguments = self._all(events.ToolCallStarted)[-1].arguments
            raise _StepError(f"The model's arguments were wrong: {arguments}. {_OTHER_MODEL}")
        return f'It called a tool, and said "{self._told_result()}"'

    async def _late_result(self) -> str:
        self._parcel_found.clear()
        self._session.say(SLOW_REQUEST)
        await self._until(lambda: self._has_reached("listening"))
        self._check_called("track_parcel", SLOW_REQUEST)
        if not self._all(events.AssistantSaid):
            raise _StepError(f"It said nothing while a slow tool ran. {_OTHER_MODEL}")
        self._seen.clear()
        self._parcel_found.set()
        await self._settle()
        told = self._told_result()
        # Other languages spell the place in other ways.
        if self._language == "en" and told and PARCELS_PLACE.lower() not in told.lower():
            raise _StepError(
                f'A slow tool returned "{PARCELS_PLACE}", but the model said "{told}" '
                f"{_OTHER_MODEL}"
            )
        return f'It spoke while a slow tool ran, and then said "{told}"'

    async def _hearing(self) -> str:
        self._audio.sounds.clear()
        self._session.say_aloud(SPOKEN_QUESTION)
        await self._settle()
        self._question = list(self._audio.sounds)
        if not self._question:
            raise _StepError(f"The model did not say a sentence that it was given. {_OTHER_MODEL}")
        self._seen.clear()
        self._audio.utter(self._question)
        await self._settle()
        if not (heard := self._all(events.UserSaid)):
            raise _StepError(
                'Speech got no transcript, so spoken approvals and orders such as "stop" would '
                "not work. Check that the server transcribes, or try another recogniser."
            )
        return f'Its own voice, played back, was heard as "{heard[0].text}"'

    async def _interruption(self) -> str:
        self._audio.hold_next_speech()
        self._session.say(LONG_REQUEST)
        await self._until(lambda: self._has_reached("speaking") or self._has_reached("listening"))
        if not self._has_reached("speaking"):
            raise _StepError(f"The reply that was to be interrupted had no sound. {_OTHER_MODEL}")
        self._seen.clear()
        self._audio.utter(self._question)
        await self._until(lambda: self._has_reached("speaking") or self._has_reached("listening"))
        if not any(said.interrupted for said in self._all(events.AssistantSaid)):
            raise _StepError(
                "Speech over a reply was taken for noise, and the reply went on. "
                "Check that the server transcribes, or try another recogniser."
            )
        await self._settle()
        return f'It stopped when spoken over, and said "{self._words}"'

    # What they share

    def _make_tools(self) -> Tools:
        tools = Tools()

        @tools.action("Count the books on a shelf", read_only=True)
        async def count_books(shelf: str) -> str:
            return "There are 42 books on that shelf."

        @tools.action("Track the user's parcel", read_only=True, is_long_running=True)
        async def track_parcel() -> str:
            await self._parcel_found.wait()
            return f"Your parcel is in {PARCELS_PLACE}."

        self._parcel_found.set()  # a call in another step must not hold that step up
        return tools

    async def _take(self, event: events.Event) -> None:
        if isinstance(event, events.ModelUpdated):
            self._report(event)
        self._seen.append(event.update if isinstance(event, events.ToolExecutionUpdated) else event)
        self._news.set()

    def _all(self, kind: type[T]) -> list[T]:
        return [each for each in self._seen if isinstance(each, kind)]

    def _has_reached(self, state: events.State) -> bool:
        return state in [change.state for change in self._all(events.StateChanged)]

    @property
    def _words(self) -> str:
        return " ".join(s.text for s in self._all(events.AssistantSaid) if not s.interrupted)

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not (self._all(events.Problem) or condition()):
            self._news.clear()
            await self._news.wait()
        if problems := self._all(events.Problem):
            raise _StepError(problems[0].message)

    async def _settle(self) -> None:
        await self._session.idle()
        await self._session.bus.drain(STEP_PATIENCE)
        await self._until(lambda: True)

    def _check_called(self, name: str, request: str) -> None:
        if name not in [call.name for call in self._all(events.ToolCallStarted)]:
            raise _StepError(
                f'Asked "{request}", the model did not call {name}, and said "{self._words}" '
                f"{_NEEDS_TOOLS}"
            )

    def _told_result(self) -> str:
        replies = self._all(events.ToolReplyUpdated)
        if told := [reply.text for reply in replies if reply.kind == "result" and reply.heard]:
            return " ".join(told)
        raise _StepError(f"The tool ran, but the model never told its result. {_OTHER_MODEL}")
