"""One scripted model for every program. It goes by its history and its instructions alone.

- It makes the call that the user's latest words ask for, once.
- In any reply it tells the results that it has not yet begun to tell.
- If it `resumes`, it also tells again those that its history shows were cut off.
- It obeys each program's own words: which results to tell, not to repeat, or to wait.
"""

import json
import re
from dataclasses import dataclass, field

from meanwhile.core import prompts
from tests.benchmarks.speed import tones

TOLD = 0.8
"""The share of a telling that must be left in the history for the model to think it told."""
CHATTER_SECONDS = 0.12
_RESULT = re.compile(r"Result (\d+) ")
_DO_NOT_REPEAT = "repeat information you have already told the user"  # LiveKit's words


@dataclass
class Item:
    """`fields` are as on the wire."""

    fields: dict
    request: dict | None = None
    """In a user's turn, the call that it asks for: a name and arguments."""
    tells: list[int] = field(default_factory=list)
    seconds: float = 0.0
    """Of the model's speech, after any truncation."""

    @property
    def results(self):
        parts = [part.get("text") or "" for part in self.fields.get("content") or []]
        return _results_in(" ".join([self.fields.get("output") or "", *parts]))


@dataclass
class Reply:
    tells: list[int] = field(default_factory=list)
    chatter: float = 0.0
    call: dict | None = None

    @property
    def pcm(self):
        return b"".join(map(tones.result, self.tells)) + tones.chatter(self.chatter)


class Teller:
    resumes = False

    def reply(self, items, instructions, may_call):
        _, exactly, words = instructions.partition(prompts.SAY_EXACTLY)
        if exactly:
            tells, call = _results_in(words), None
        else:
            tells, call = self._to_tell(items, instructions), _call_due(items, may_call)
        return Reply(tells, 0 if tells else CHATTER_SECONDS, call)

    def _to_tell(self, items, instructions):
        ids = set(re.findall(r"[\w-]+", instructions))
        named = [n for item in items if item.fields.get("call_id") in ids for n in item.results]
        if named and _DO_NOT_REPEAT not in instructions:
            return named
        if prompts.RESULTS_WAIT in instructions:
            return []
        shares = {}
        for item in items:
            for place, number in enumerate(item.tells):
                share = item.seconds / tones.RESULT_SECONDS - place
                shares[number] = max(shares.get(number, 0), share)
        known = dict.fromkeys(number for item in items for number in item.results)
        return [
            number
            for number in known
            if shares.get(number, 0) <= 0
            or (shares[number] < TOLD and (self.resumes or number in named))
        ]


class Talker:
    """For timing: it calls without a word, and otherwise talks until it is interrupted."""

    def reply(self, items, instructions, may_call):
        call = _call_due(items, may_call)
        return Reply(call=call) if call else Reply(chatter=3.0)


def _call_due(items, may_call):
    request = next((item.request for item in reversed(items) if item.request), None)
    not_run = [i.fields["call_id"] for i in items if i.fields.get("output") == prompts.NOT_RUN]
    calls = [i.fields for i in items if i.fields.get("arguments")]
    made = [json.loads(call["arguments"]) for call in calls if call["call_id"] not in not_run]
    return request if may_call and request and request["arguments"] not in made else None


def _results_in(text):
    return [int(number) for number in _RESULT.findall(text)]
