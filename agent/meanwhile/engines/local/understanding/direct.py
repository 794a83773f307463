"""The calls that code can make with no model at all."""

import json
import re
from collections.abc import Sequence

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.context import Turn
from meanwhile.engines.local.understanding.questions import Draft, declines
from meanwhile.engines.local.understanding.shortlist import only_a_script_can, subject_of
from meanwhile.spoken import with_digits, words
from meanwhile.tools.phrases.book import Match, PhraseBook
from meanwhile.tools.phrases.schemas import fields
from meanwhile.tools.script_tools import RUN_SAVED, script_named

KEPT_QUESTIONS = 4
"""More than one, as a reply may be made to words that then turn out to be unfinished."""
SHORT_ANSWER_WORDS = 3


class DirectRoutes:
    def __init__(self) -> None:
        self.book = PhraseBook(())
        self._tools: dict[str, ToolSpec] = {}
        self._waiting: dict[str, list[Draft]] = {}

    def use(self, tools: Sequence[ToolSpec]) -> None:
        if list(tools) != list(self._tools.values()):
            self.book = PhraseBook(tools)
            self._tools = {tool.name: tool for tool in tools}

    def drafts(self, turn: Turn) -> list[Draft]:
        return self._answered(turn) or self._saved_script(turn.words) or self._phrases(turn)

    def await_answer(self, turn: Turn, drafts: list[Draft]) -> None:
        """The first of `drafts` that lacks an argument is being asked about."""
        self._waiting.pop(turn.words, None)
        self._waiting = dict([*self._waiting.items(), (turn.words, drafts)][-KEPT_QUESTIONS:])

    def _answered(self, turn: Turn) -> list[Draft]:
        drafts = self._waiting.get(turn.earlier_words, [])
        if not drafts or turn.called or any(d.tool.name not in self._tools for d in drafts):
            return []
        asked = next(draft for draft in drafts if draft.missing)
        if not words.plain(asked.question).startswith(words.plain(turn.reply)):
            return []
        if declines(turn.words) or words.forbids(turn.words):
            return []
        is_short = len(turn.words.split()) <= SHORT_ANSWER_WORDS
        if not is_short and self._is_new_request(turn.words, asked):
            return []
        answered = asked.answered(turn.words)
        if answered is None and is_short and re.search(r"\d", with_digits(turn.words)):
            answered = asked  # "ten" for how long: ask again rather than guess the unit
        return [answered if draft is asked else draft for draft in drafts] if answered else []

    def _is_new_request(self, text: str, asked: Draft) -> bool:
        """To "remind you of what?", "open the shop" is an answer even if it is also a phrase."""
        if asked.takes_any_words:
            return self.book.is_complete(text) or (words.is_question(text) and "?" in text)
        return words.is_question(text) or bool(self.book.match_all(text))

    def _saved_script(self, text: str) -> list[Draft]:
        """Asked to run a script, a model would sooner make up its steps."""
        tool = self._tools.get(RUN_SAVED)
        if tool is None or not re.search(r"\b(run|start|script)\b", text.lower()):
            return []
        name = script_named(text, tool.parameters["properties"]["name"]["enum"])
        return [Draft(tool, {"name": name})] if name else []

    def _phrases(self, turn: Turn) -> list[Draft]:
        matches = self._about_last_call(turn) or self.book.match_all(turn.words)
        values = [value for match in matches for value in match.arguments.values()]
        if any(isinstance(value, str) and only_a_script_can(value) for value in values):
            return []  # a slot has swallowed the further steps
        return [Draft(self._tools[name], arguments) for name, arguments in matches]

    def _about_last_call(self, turn: Turn) -> list[Match]:
        """After a call to timer_start, "pause it" is "pause the timer"."""
        if not (turn.called and turn.points_back):
            return []
        last = turn.called[-1]
        match = self.book.match(turn.naming(f"the {subject_of(last.name)}"))
        if match is None or subject_of(match.name) != subject_of(last.name):
            return []
        # Which timer, or which list, was said in the last call.
        optional = {
            n for n, _, required in fields(self._tools[match.name].parameters) if not required
        }
        which = {key: value for key, value in json.loads(last.arguments).items() if key in optional}
        is_itself = any(
            str(value).endswith(subject_of(last.name)) for value in match.arguments.values()
        )
        return [] if is_itself else [Match(match.name, which | match.arguments)]
