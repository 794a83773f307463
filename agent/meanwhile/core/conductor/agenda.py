"""What is waiting to be said, and what goes next."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.call import Call, Chain
from meanwhile.core.events import ReplyKind

Kind = Literal["approval", "question", "result", "holding", "progress"]
BY_URGENCY: tuple[Kind, ...] = ("result", "approval", "question", "holding", "progress")

QUIET_BEFORE_PROGRESS = 3.0
"""Progress leaves the user this long to take the floor after any speech."""


@dataclass(frozen=True)
class Item:
    """One thing to say about one call."""

    kind: Kind
    call: Call
    text: str
    update_id: str = ""
    chain: Chain = field(default_factory=Chain)
    tries: int = 0
    verbatim: bool = False
    """The model failed to say it, so code will."""

    @property
    def reply_kind(self) -> ReplyKind:
        """An alert is a result that the user did not just ask for."""
        return "alert" if (self.kind, self.call.ordered_by) == ("result", "schedule") else self.kind

    @classmethod
    def result_of(cls, call: Call, tries: int = 0) -> "Item":
        assert call.result is not None
        assert call.latest_update is not None
        chain = Chain(call.chain.calls, call.chain.failures + (call.result.status == "error"))
        # The model knows nothing of a step, nor of why an earlier run made its calls.
        unknown = bool(call.parent_id) or (call.from_earlier_run and not call.job_id)
        unknown |= call.ordered_by != "model"
        verbatim = unknown or call.result.status == "cancelled"
        return cls(
            "result", call, call.result.spoken, call.latest_update.id, chain, tries, verbatim
        )

    @classmethod
    def holding_for(cls, call: Call) -> "Item":
        """Its words are chosen when its turn comes."""
        return cls("holding", call, (call.spec.holding_phrases or stock_replies.HOLDING)[0])


class Agenda:
    """The queue of what waits to be said, which picks the most urgent next."""

    def __init__(self) -> None:
        self.answer_due = False
        """The model owes the user an answer."""
        self.answer_may_call = True
        self.remarks: list[str] = []
        """Answers in code's own words."""
        self._items: dict[Kind, dict[str, Item]] = {kind: {} for kind in BY_URGENCY}
        self._last_progress: dict[str, tuple[float, str]] = {}
        self._quiet_since = 0.0
        self._holdings: Counter[tuple[str, ...]] = Counter()

    def waiting(self, kind: Kind) -> list[Item]:
        return list(self._items[kind].values())

    @property
    def has_news(self) -> bool:
        """Something waits that is more than progress."""
        return any(self._items[kind] for kind in BY_URGENCY if kind != "progress")

    def has(self, kind: Kind, call: Call) -> bool:
        return call.id in self._items[kind]

    def add(self, item: Item) -> None:
        """A call has one waiting item of each kind at most: the newest."""
        self._items[item.kind][item.call.id] = item

    def remove(self, kind: Kind, call: Call) -> Item | None:
        return self._items[kind].pop(call.id, None)

    def add_progress(self, call: Call) -> None:
        assert call.latest_update is not None
        update = call.latest_update
        text = stock_replies.progress(call.spec.spoken_name, update.message, update.progress)
        self.remove("progress", call)
        if text and text != self._last_progress.get(call.id, (0, ""))[1]:
            self.add(Item("progress", call, text, update.id))

    def call_ended(self, call: Call) -> Item | None:
        """Put the result in place of all else. Returns a holding phrase that was still unsaid."""
        self.remove("progress", call)
        self._last_progress.pop(call.id, None)
        self.add(Item.result_of(call))
        return self.remove("holding", call)

    def dismiss_second_offers(self) -> list[Item]:
        offers = [item for item in self.waiting("result") if item.tries]
        for item in offers:
            self.remove("result", item.call)
        return offers

    def someone_spoke(self, now: float) -> None:
        self._quiet_since = now

    def take(self, now: float) -> tuple[Item, ...]:
        """All that is due of the most urgent kind, to be merged into one reply."""
        for kind in BY_URGENCY:
            due = [item for item in self.waiting(kind) if self.due_at(item) <= now]
            due = [item for item in due if item.reply_kind == "alert"] or due
            for item in due:
                self.remove(kind, item.call)
                if kind == "progress":
                    self._last_progress[item.call.id] = (now, item.text)
            if due and kind == "holding":
                return self._varied(due)
            if due:
                # What the user has just asked for goes before what they missed earlier.
                return tuple(sorted(due, key=lambda item: item.tries))
        return ()

    def holding_was_heard(self, items: tuple[Item, ...]) -> None:
        self._holdings.update({_phrases(item) for item in items})

    def _varied(self, items: list[Item]) -> tuple[Item, ...]:
        """Each list of holding phrases is gone through in turn, so none is heard twice in a row."""
        return tuple(
            replace(item, text=phrases[self._holdings[phrases] % len(phrases)])
            for item, phrases in zip(items, map(_phrases, items), strict=True)
        )

    def due_at(self, item: Item) -> float:
        if item.kind != "progress":
            return float("-inf")
        last, gap = self._last_progress.get(item.call.id), item.call.spec.progress_every
        paced = last[0] + gap if last else item.call.started_at + gap / 3
        return max(paced, self._quiet_since + QUIET_BEFORE_PROGRESS)


def is_called_off(items: tuple[Item, ...]) -> bool:
    """Of results that are told together, the newest request's decide: a call would be its own."""
    newest = max((item.call.exchange.number for item in items), default=0)
    return any(item.call.is_called_off for item in items if item.call.exchange.number == newest)


def _phrases(item: Item) -> tuple[str, ...]:
    return item.call.spec.holding_phrases or stock_replies.HOLDING
