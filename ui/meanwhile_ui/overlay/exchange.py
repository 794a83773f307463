"""When the overlay is wanted, and which part of the conversation it shows.

Only news brings it up: the microphone opening, words, dictation, a reply or a question. A state can
only keep it up. So a microphone that is always on shows nothing, and neither does a cough.
"""

import math

from meanwhile.core import events
from meanwhile_ui.models.calls import CallRecord
from meanwhile_ui.models.session import SessionModel

LINGER_SECONDS = 5.0
"""Time to read the last news."""
LONGEST_WAIT_SECONDS = 45.0
"""Listening or thinking keeps it up this long after the last news. Noise could do so for ever."""
GAP_SECONDS = 1.0
"""It stays through a gap this long between two busy states."""


class Exchange:
    """What has been said and asked since the overlay came up, and until when it is wanted."""

    def __init__(self, session: SessionModel) -> None:
        self._session = session
        self._state = session.state
        self._speech_id = self._dismissed_id = ""
        self._question_speech_id = ""
        """That speech only reads out what is shown already, so the last reply stays."""
        self._news_at = -math.inf
        self.wanted_until = -math.inf
        self.asking: CallRecord | None = None
        """The call, or the step of a job, whose question is shown."""
        self.question_id = ""
        self._begin()

    def apply(self, event: events.Event, now: float) -> None:
        """Call this after the session has taken the event."""
        is_up = now < self.wanted_until
        if not is_up:
            self._begin()
        has_new_question = self._follow_question(event)
        if self._take(event, is_up) or has_new_question:
            self._news_at = now
        elif not is_up:
            return
        self.wanted_until = self._end(now)

    def dismiss(self) -> None:
        """Until the next news. The question that is shown will not keep it up again."""
        self.wanted_until, self._dismissed_id = -math.inf, self.question_id

    def _begin(self, words: str = "") -> None:
        self.words, self.is_live = words, False
        self.reply = self.problem = ""
        self.ended: CallRecord | None = None

    def _take(self, event: events.Event, is_up: bool) -> bool:
        """Returns whether the event is news."""
        match event:
            case events.StateChanged(state=state):
                before, self._state = self._state, state
                is_always_on = self._session.way.name == "open"
                was_closed = before == "muted" or (before == "starting" and not is_always_on)
                return was_closed and state in ("listening", "hearing")
            case events.UserSpeaking(text=""):
                if self.is_live:
                    self._begin()
                return False
            case events.UserSpeaking() | events.UserSaid():
                self._begin(event.text)
                self.is_live = isinstance(event, events.UserSpeaking)
            case events.DictationUpdated(stage="listening" | "transcribing"):
                self._begin(event.text)
            case events.AssistantSpeaking() | events.AssistantSaid(interrupted=False):
                if event.speech_id != self._question_speech_id:
                    self.reply = event.text
                before_id, self._speech_id = self._speech_id, event.speech_id
                return is_up or event.speech_id != before_id
            case events.Problem():
                self.problem = event.message
                return is_up
            case events.ToolExecutionUpdated(update=events.ToolCallUpdated() as update):
                last = self._session.calls.last_ended
                if not (last and last.call_id == update.call_id):
                    return False
                self.ended = last
                return is_up
            case _:
                return False
        return True

    def _follow_question(self, event: events.Event) -> bool:
        """Returns whether another question is shown now.

        It is the one last asked aloud, so that a spoken yes answers what the user sees.
        """
        calls = (each for call in self._session.calls.asking for each in (call, *call.children))
        waiting = [call for call in calls if call.waiting in ("approval", "question")]
        match event:
            case events.ToolExecutionUpdated(
                update=events.ToolReplyUpdated(
                    kind="approval" | "question", status="scheduled"
                ) as speech
            ):
                self._question_speech_id = speech.speech_id
                asked = (call for call in waiting if call.call_id in speech.call_ids)
                self.asking = next(asked, self.asking)
        if self.asking not in waiting:
            self.asking = next(iter(waiting), None)
        before, self.question_id = self.question_id, self.asking.update_id if self.asking else ""
        return self.question_id not in (before, "")

    def _end(self, now: float) -> float:
        needs_answer = self.question_id not in ("", self._dismissed_id)
        if needs_answer or self._state in ("speaking", "dictating"):
            return math.inf
        is_open_for_a_while = self._state == "listening" and self._session.way.name != "open"
        if is_open_for_a_while or self._state in ("hearing", "thinking"):
            return self._news_at + LONGEST_WAIT_SECONDS
        return max(self._news_at + LINGER_SECONDS, min(self.wanted_until, now + GAP_SECONDS))
