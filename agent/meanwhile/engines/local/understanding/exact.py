"""The calls that need no model: exact phrases, and the answers to their questions."""

from collections.abc import Sequence

from meanwhile.core.conductor.orders import Order, recognise
from meanwhile.core.model_history import AssistantWords, Entry, UserWords
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.transcript import latest_request
from meanwhile.spoken import words
from meanwhile.tools.phrases.book import PhraseBook
from meanwhile.tools.script_tools import RUN_SAVED, script_named

KEPT_QUESTIONS = 4
"""More than one, as a reply may be made to words that then turn out to be unfinished."""


class ExactCalls:
    """Matches the user's words against the tools' phrases, and remembers what it has asked."""

    def __init__(self) -> None:
        self.book = PhraseBook(())
        self._tools: dict[str, ToolSpec] = {}
        self._waiting: dict[str, list[Draft]] = {}

    def use(self, tools: Sequence[ToolSpec]) -> None:
        if list(tools) != list(self._tools.values()):
            self.book = PhraseBook(tools)
            self._tools = {tool.name: tool for tool in tools}

    def drafts(self, history: Sequence[Entry]) -> list[Draft]:
        text, _ = latest_request(history)
        drafts = (
            self._answered(text, history)
            or self._saved_script(text)
            or [
                Draft(self._tools[name], arguments) for name, arguments in self.book.match_all(text)
            ]
        )
        if any(draft.missing for draft in drafts):
            self._waiting.pop(text, None)
            self._waiting = dict([*self._waiting.items(), (text, drafts)][-KEPT_QUESTIONS:])
        return drafts

    def _answered(self, text: str, history: Sequence[Entry]) -> list[Draft]:
        """The calls that waited, if `text` answers our question. Else the model takes it."""
        spoken = [(n, e.text) for n, e in enumerate(history) if isinstance(e, AssistantWords)]
        place, heard = spoken[-1] if spoken else (0, "")
        drafts = self._waiting.get(latest_request(history[:place])[0], [])
        asked = next((draft for draft in drafts if draft.missing), None)
        if asked is None or any(draft.tool.name not in self._tools for draft in drafts):
            return []
        said = [e.text for e in history[place:] if isinstance(e, UserWords) and e.handled]
        if any(recognise(each) != Order("repeat") for each in said):
            return []  # "never mind"
        is_about_it = words.plain(asked.question).startswith(words.plain(heard))
        is_new_request = "?" in text or self.book.is_complete(text)
        answered = is_about_it and not is_new_request and asked.answered(text)
        return [answered if draft is asked else draft for draft in drafts] if answered else []

    def _saved_script(self, text: str) -> list[Draft]:
        """Asked to run a script, a model would sooner make up its steps."""
        tool = self._tools.get(RUN_SAVED)
        if tool is None or not {"run", "start", "script"} & set(words.plain(text).split()):
            return []
        name = script_named(text, tool.parameters["properties"]["name"]["enum"])
        return [Draft(tool, {"name": name})] if name else []
