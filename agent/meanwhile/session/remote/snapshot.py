from collections import defaultdict, deque
from itertools import chain, count
from typing import NamedTuple, TypeVar

from meanwhile.core import events

TURNS_KEPT = 50
ENDED_CALLS_KEPT = 50
ENDED_STEPS_KEPT = 20
"""For each job."""
REPLIES_KEPT = 3
"""Of each kind, for each call."""
SUBJECTS_KEPT = 500
"""Open problems, and plugins."""

V = TypeVar("V")


class _Kept(NamedTuple):
    position: int
    frame: str


class _Call:
    def __init__(self, job: "_Call | None" = None) -> None:
        self.job = job
        self.latest: dict[str, _Kept] = {}
        self.ended_steps: dict[str, _Call] = {}
        self._replies: defaultdict[str, dict[str, list[_Kept]]] = defaultdict(dict)

    def add_reply(self, reply: events.ToolReplyUpdated, kept: _Kept) -> None:
        of_its_kind = self._replies[reply.kind]
        scheduled = of_its_kind.get(reply.speech_id, [])[:1]
        _put(of_its_kind, reply.speech_id, [*scheduled, kept], REPLIES_KEPT)

    def kept(self) -> list[_Kept]:
        replies = (reply for kind in self._replies.values() for reply in kind.values())
        steps = (step.kept() for step in self.ended_steps.values())
        return [*self.latest.values(), *chain(*replies, *steps)]


class Snapshot:
    """The past events that bring a late client up to date: those still recent and not outdated."""

    def __init__(self) -> None:
        self._positions = count()
        self._latest: defaultdict[type, dict[str, _Kept]] = defaultdict(dict)
        self._turns: deque[_Kept] = deque(maxlen=TURNS_KEPT)
        self._running: dict[str, _Call] = {}
        self._ended: dict[str, _Call] = {}
        self._no_call = _Call()

    def frames(self) -> list[str]:
        """In the order in which they happened."""
        kept = set(self._turns)
        for subjects in self._latest.values():
            kept.update(subjects.values())
        for call in (*self._running.values(), *self._ended.values(), self._no_call):
            kept.update(call.kept())
        return [each.frame for each in sorted(kept)]

    def add(self, event: events.Event, frame: str) -> None:
        kept = _Kept(next(self._positions), frame)
        match event:
            case events.ToolExecutionUpdated():
                self._add_update(event.update, kept)
            case events.ScriptWritten() if call := self._running.get(event.call_id):
                call.latest["script"] = kept
            case events.UserSaid():
                self._turns.append(kept)
            case events.AssistantSaid():
                self._turns.append(kept)
                self._latest[events.AssistantSpeaking].pop(event.speech_id, None)
            case events.AssistantSpeaking():
                self._latest[events.AssistantSpeaking] = {event.speech_id: kept}
            case events.StateChanged() | events.ConnectionUpdated() | events.UpcomingChanged():
                self._latest[type(event)] = {"": kept}
            case events.ModelUpdated():
                self._latest[events.ModelUpdated][event.role] = kept
            case events.Problem():
                _put(self._latest[events.Problem], event.source, kept, SUBJECTS_KEPT)
            case events.ProblemSolved():
                self._latest[events.Problem].pop(event.source, None)
            case events.PluginUpdated(status="removed"):
                self._latest[events.PluginUpdated].pop(event.plugin, None)
            case events.PluginUpdated():
                _put(self._latest[events.PluginUpdated], event.plugin, kept, SUBJECTS_KEPT)

    def _add_update(self, update: events.ToolUpdate, kept: _Kept) -> None:
        match update:
            case events.ToolCallStarted():
                job = self._running.get(update.parent_id or "")
                self._running.setdefault(update.call_id, _Call(job)).latest["started"] = kept
            case events.ToolCallUpdated() if call := self._running.get(update.call_id):
                call.latest["status"] = kept
                if update.show:
                    call.latest["show"] = kept
                if update.is_terminal:
                    del self._running[update.call_id]
                    if call.job:  # its steps stay with it, and crowd out no other call
                        _put(call.job.ended_steps, update.call_id, call, ENDED_STEPS_KEPT)
                    else:
                        _put(self._ended, update.call_id, call, ENDED_CALLS_KEPT)
                    return
                # An update may bring only words or only a fraction, and a client shows both.
                if update.message:
                    call.latest["message"] = kept
                if update.progress is not None:
                    call.latest["progress"] = kept
            case events.ToolReplyUpdated():
                for call in list(filter(None, map(self._find, update.call_ids))) or [self._no_call]:
                    call.add_reply(update, kept)

    def _find(self, call_id: str) -> _Call | None:
        steps = (job.ended_steps for job in chain(self._running.values(), self._ended.values()))
        for calls in chain((self._running, self._ended), steps):
            if call_id in calls:
                return calls[call_id]
        return None


def _put(recent: dict[str, V], key: str, value: V, limit: int) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
