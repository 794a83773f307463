from dataclasses import dataclass, field

from meanwhile.core.conductor.agenda import Item
from meanwhile.core.conductor.call import Chain
from meanwhile.core.conductor.commands import Answer, Report, SpeechRequest
from meanwhile.core.conductor.facts import ToolRequested
from meanwhile.core.model_history import SpeechKind

HEARD_SHARE = 0.8
FASTEST_CHARACTERS_PER_SECOND = 20


@dataclass
class Speech:
    """One piece of speech, from its request to its end, and how much of it was heard."""

    request: SpeechRequest
    items: tuple[Item, ...]
    grew_at: float
    text: str = ""
    seconds: float = 0.0
    played: float = 0.0
    generated: bool = False
    held_requests: list[ToolRequested] = field(default_factory=list)
    """Calls that the model asked for while the user was still going on."""
    asked_for_calls: bool = False
    call_ids: list[str] = field(default_factory=list)
    """The calls that it started."""
    made_calls: bool = False
    repeated_call: bool = False
    dropped_call: bool = False
    requests: int = 0

    @property
    def id(self) -> str:
        return self.request.speech_id

    @property
    def kind(self) -> SpeechKind:
        return self.items[0].kind if self.items else "answer"

    @property
    def started(self) -> bool:
        return self.played > 0

    @property
    def owes_answer(self) -> bool:
        """The user's request has led to nothing yet that they could notice."""
        return isinstance(self.request, Answer) and not self.started and not self.made_calls

    @property
    def is_blank_answer(self) -> bool:
        """The model was asked for an answer, and gave neither words nor a call."""
        gave_something = self.seconds or self.text.strip() or self.asked_for_calls
        return isinstance(self.request, Answer) and self.generated and not gave_something

    @property
    def allows_calls(self) -> bool:
        request = self.request
        return isinstance(request, Answer | Report) and request.allow_calls

    @property
    def next_chain(self) -> Chain:
        """The chain of a call that the model makes now."""
        return Chain(
            max((item.chain.calls for item in self.items), default=0) + 1,
            max((item.chain.failures for item in self.items), default=0),
        )

    @property
    def was_heard(self) -> bool:
        # Until it has all been made, nobody knows how long it is.
        return self.generated and self.started and self.played >= HEARD_SHARE * self.seconds

    @property
    def heard_text(self) -> str:
        """The whole words that fit the audio played."""
        if not self.started:
            return ""
        length = len(self.text) * min(self.played / (self.seconds or self.played), 1)
        if not self.generated:  # its transcript may run ahead of its audio
            length = min(length, self.played * FASTEST_CHARACTERS_PER_SECOND)
        head = (self.text + " ")[: int(length) + 1]
        return head.rpartition(" ")[0].strip()
