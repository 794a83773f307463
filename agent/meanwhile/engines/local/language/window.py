"""Choosing how much of the history a model gets."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from meanwhile.core import prompts
from meanwhile.core.model_history import Entry, LateResult, ModelCall, UserWords
from meanwhile.engines.local.parts import Prompt
from meanwhile.system.errors import MeanwhileError

LONGEST_TEXT = 16_000
SHORTEST_TEXT = 100

Measure = Callable[[Prompt], Awaitable[int]]


class HistoryWindow:
    """Drops old turns seldom and many at a time, since the model must then read the rest anew."""

    def __init__(self) -> None:
        self._oldest: Entry | None = None

    async def fit(self, prompt: Prompt, measure: Measure, limit: int) -> Prompt:
        """`prompt`, no larger than `limit`. The latest turn always stays, shortened if need be."""
        if await measure(self._view(prompt)) <= limit:
            return self._view(prompt)
        fixed = await measure(replace(prompt, history=(), report=None))
        await self.forget(prompt, measure, (fixed + limit) // 2)
        longest = LONGEST_TEXT
        while longest >= SHORTEST_TEXT:
            if await measure(self._view(prompt, longest)) <= limit:
                return self._view(prompt, longest)
            longest = longest * 2 // 3
        raise MeanwhileError(
            f"The instructions and the {len(prompt.tools)} tools leave the language model no room "
            "for this request. Remove some plugins, or use a model server with a larger context."
        )

    async def trim(self, prompt: Prompt, measure: Measure, fixed: int, room: int) -> None:
        """Once the history takes more than `room`, drop it to half of that."""
        if await measure(self._view(prompt)) > fixed + room:
            await self.forget(prompt, measure, fixed + room // 2)

    async def forget(self, prompt: Prompt, measure: Measure, limit: int) -> None:
        """Drop the oldest turns until `prompt` is within `limit`, or only one is left."""
        history, first = prompt.history, self._first(prompt)
        starts = [first, *(start for start in _turn_starts(history) if start > first)]
        while len(starts) > 1:
            middle = (len(starts) - 1) // 2
            rest = _shortened(replace(prompt, history=history[starts[middle] :]), LONGEST_TEXT)
            starts = starts[: middle + 1] if await measure(rest) <= limit else starts[middle + 1 :]
        if history:
            self._oldest = history[starts[0]]

    def _first(self, prompt: Prompt) -> int:
        return next((i for i, entry in enumerate(prompt.history) if entry is self._oldest), 0)

    def _view(self, prompt: Prompt, longest: int = LONGEST_TEXT) -> Prompt:
        return _shortened(replace(prompt, history=prompt.history[self._first(prompt) :]), longest)


def _turn_starts(history: Sequence[Entry]) -> list[int]:
    asks = [isinstance(entry, UserWords) and not entry.handled for entry in history]
    return [i for i, ask in enumerate(asks) if ask and not (i and asks[i - 1])]


def _shortened(prompt: Prompt, longest: int) -> Prompt:
    def cut(text: str) -> str:
        if len(text) <= longest:
            return text
        return f"{text[: longest // 2]}{prompts.MIDDLE_LEFT_OUT}{text[-longest // 2 :]}"

    def cut_entry(entry: Entry) -> Entry:
        if isinstance(entry, ModelCall):
            return entry if len(entry.arguments) <= 4 * longest else replace(entry, arguments="{}")
        if isinstance(entry, LateResult) and entry.arguments:
            entry = replace(entry, arguments=cut(entry.arguments))
        return replace(entry, text=cut(entry.text))

    report = prompt.report
    if report:
        results = tuple(replace(result, message=cut(result.message)) for result in report.results)
        report = replace(report, results=results)
    return replace(prompt, history=tuple(map(cut_entry, prompt.history)), report=report)
