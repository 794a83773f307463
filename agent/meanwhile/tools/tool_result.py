"""What a tool returned, parted into what is said, what is shown and what the model gets."""

import json
from dataclasses import dataclass
from typing import Generic, TypeVar

from meanwhile import markup
from meanwhile.core.conductor import stock_replies
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import masked
from meanwhile.tools.results import as_json, cut, result_text, result_value, shown
from meanwhile.tools.source import Outcome

Data = TypeVar("Data")


@dataclass(frozen=True)
class ToolResult(Generic[Data]):
    """A result that says one thing and shows another. `ToolResult[T]` gives the type of `data`."""

    say: str = ""
    """A sentence or two, spoken as written."""
    show: str = ""
    """Markdown for the call's card."""
    data: Data | None = None
    """For the model's follow-ups. A script gets this, or `say` if there is none."""
    failed: bool = False
    """The call ends as an error."""

    def __post_init__(self) -> None:
        for name in ("say", "show"):
            if not isinstance(given := getattr(self, name), str):
                raise TypeError(f"{name}= takes text, not a {type(given).__name__}. Use data=.")


def outcome_of(result: object, wants_value: bool = False) -> Outcome:
    """May take a while. Raises `MeanwhileError` if the value is wanted and too large."""
    if not isinstance(result, ToolResult):
        value = result_value(result) if wants_value else None
        say, show = _presented(result)
        return Outcome("done", result_text(result), value=value, say=say, show=show)
    say = cut(result.say.strip() or stock_replies.without_words(result.failed, bool(result.show)))
    show = shown(result.show)
    try:
        value = result_value(result.say if result.data is None else result.data)
    except MeanwhileError:
        if wants_value:
            raise
        value = None
    if not result.say.strip() and not result.failed and result.data is not None:
        # The tool has no words for its data, so the model finds some.
        plain = outcome_of(result.data)
        return Outcome("done", plain.message, value=value, say=plain.say, show=show or plain.show)
    return Outcome(
        "error" if result.failed else "done",
        say,
        value=value,
        say=say,
        show=show,
        data=result_text(result.data),
    )


def _presented(result: object) -> tuple[str, str]:
    """What to say and what to show of a plain result. Short prose needs neither."""
    if result is None:
        return "", ""
    text = result if isinstance(result, str) else as_json(result)
    if text.lstrip().startswith(("{", "[")):
        try:
            data = masked(json.loads(text))
            return "", shown(markup.of_data(data)) if data else ""
        except (ValueError, RecursionError):
            pass
    if (language := markup.language_of(text)) is not None:
        lines = len(text.strip().splitlines())
        return stock_replies.lines_on_screen(lines), markup.code_block(shown(text), language)
    return "", markup.escaped(shown(text)) if len(text) > stock_replies.LONGEST else ""
