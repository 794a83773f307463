"""Has a small model choose the calls for a request: which tools, in what order, and how surely.

The model decides, and this checks form and evidence. It holds no words of any request.

1. `first` asks what kind of words the user said. A remark gets small talk. For any other kind the
   model names a tool or a way to talk, and the kind and the previous exchange weigh on its odds.
2. `calls` has the values written, and goes on for as long as the model would write another call.
   The odds become each call's certainty, by which the conductor runs it, asks first or drops it.
3. A call that lacks a value waits. A tool that changes nothing looks the value up, or the user is
   asked for it.
4. `after_results` takes up the call that waited, or else a part of the request that is left.

A reply may be begun for words that turn out to be unfinished, and be dropped. So what is kept
between replies is kept by request, and counts only as far as the history bears it out.
"""

import json
import logging
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.conductor.evidence import IDENTIFIER
from meanwhile.core.conductor.facts import Certainty
from meanwhile.core.conductor.wording import label
from meanwhile.core.model_history import AssistantWords, Entry, ModelCall, UserWords, void_calls
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.engines.local.understanding.asides import LONGEST, Kind, kind_of, odds_of_fit
from meanwhile.engines.local.understanding.completer import Completer
from meanwhile.engines.local.understanding.grammar import NAME_GRAMMAR
from meanwhile.engines.local.understanding.naming import Choice, Fit, choose_name
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.syntax import write_call
from meanwhile.engines.local.understanding.transcript import (
    CALL,
    RECENT_ENTRIES,
    USER,
    is_called_off,
    lacking,
    latest_request,
    line,
    previous_request,
)
from meanwhile.engines.local.understanding.values import fill, telling, with_quote
from meanwhile.spoken import words
from meanwhile.tools.phrases.schemas import fields

CHAT, ANSWER, UNABLE, ASK = "chat", "answer", "unable", "ask"
MAX_CALLS = 8
REMARK_FROM, QUESTION_FROM, MAYBE_CORRECTION_FROM, CORRECTION_FROM = 0.3, 0.5, 0.5, 0.85
"""The odds from which the user's words count as of that kind."""
MAYBE_REMARK_FROM, MERE_QUESTION_FROM, BEYOND_DOUBT = 0.12, 0.9, 0.95
"""From the first odds of a remark or the second of a question, a change is sure at the third."""
CHAT_WEIGHT, ANSWER_WEIGHT = 0.15, 0.3
"""On the odds of small talk and of an answer, where the words are no remark and no question."""
FAVOUR = 4
"""On the odds of a tool that the words name, or that suits their kind, against the other tools."""
DOUBTED_BELOW, RELATED_FROM = 0.8, 0.45
"""Odds and closeness. Asked for what no tool does, a small model picks the nearest."""
FITS_FROM, FITS_WELL = 0.5, 0.8
"""The odds, on a second look, that a doubted tool does what was asked."""
UNSURE = 0.5
SYNONYM_FROM = 0.6
"""The closeness from which a made-up name is another word for a tool. Less for a favoured one."""
FURTHER_CALL_FROM = 0.3
"""The odds that the next line is a call, from which the model is asked for one."""
NEAREST = 3
FINDS_ID_FROM = 0.35
"""The closeness to an id's name from which a tool may find it."""
LOOK_UP_FROM = 0.35
ASKING_WEIGHT = 0.2
"""On the odds of asking for a value, against looking it up, which does no harm."""

logger = logging.getLogger(__name__)

_Call = tuple[str, dict[str, Any]]


class Chooser:
    """Chooses tools. Each method continues `text`: the opening and the transcript of `prompt`."""

    def __init__(self, model: Completer) -> None:
        self._model, self._profile = model, model.profile
        self._without_call: dict[str, Choice] = {}
        """By request: the small talk that it got, or its call that lacked a value."""

    async def first(self, text: str, prompt: Prompt) -> Choice:
        """The tool or the kind of talk for the latest request."""
        request, _ = latest_request(prompt.history)
        earlier, between = previous_request(prompt.history)
        is_answer = any(isinstance(e, AssistantWords) and "?" in e.text for e in between[-1:])
        waiting = self._waiting(earlier, between, prompt) if is_answer else None
        before = self._without_call.get(earlier)
        # All else is forgotten, or the same words would bring back an old call.
        self._without_call = {earlier: before} if before and earlier != request else {}

        kind = await kind_of(self._model, request)
        if is_answer and not (before and before.name == CHAT):
            kind = kind._replace(remark=0)  # any statement may answer a question
        corrected = _tools_that_ran(between) if kind.correction >= CORRECTION_FROM else []
        meant = [waiting.name] if waiting else corrected
        choice = await self._choose_for(kind, text, prompt, meant)
        if choice.name == CHAT:
            self._without_call[request] = choice
        is_named = choice.odds >= self._profile.unsure_from and not choice.made_up
        if choice.name in meant and is_named:
            # The conversation has settled which tool is meant.
            return replace(choice, odds=1, corrects=not waiting, is_far_fetched=False)
        if is_answer:
            choice = replace(choice, is_far_fetched=False)
        elif kind.correction < MAYBE_CORRECTION_FROM:
            choice = await self._on_second_look(choice, prompt)
        return _unsure_if_unasked(choice, kind, prompt)

    async def after_results(self, text: str, prompt: Prompt) -> Choice | None:
        """The call that waited for a look-up, or one for a part of the request that is left."""
        request, since = latest_request(prompt.history)
        if waiting := self._waiting(request, since, prompt):
            return replace(waiting, follows_look_up=True)
        if further := await self._further(text, prompt):
            return further
        made, parts = _calls_in(since), words.parts_of(request)
        if len(parts) <= len(made) or _is_used_up(parts[-1], made):
            return None
        # A small model follows up far better than it goes back to the rest of a sentence.
        kind, cue = await kind_of(self._model, parts[-1]), line(USER, parts[-1])
        closeness = await prompt.closeness_to(parts[-1]) if prompt.closeness_to else {}
        rest = replace(prompt, history=(UserWords(parts[-1]),), closeness=closeness)
        choice = _unsure_if_unasked(await self._choose_for(kind, text + cue, rest), kind, rest)
        is_sure = choice.is_call and choice.odds >= self._profile.sure_from
        return replace(choice, cue=cue) if is_sure else None

    async def calls(
        self, text: str, first: Choice, prompt: Prompt
    ) -> AsyncGenerator[RequestedCall | Draft, None]:
        """The chosen call and those in the same breath, or else a draft that lacks a value."""
        tools = {tool.name: tool for tool in prompt.tools}
        request, since = latest_request(prompt.history)
        made, text = _calls_in(since), text + first.cue
        choice: Choice | None = first
        is_looking = tools[first.name].read_only
        while choice and len(made) < MAX_CALLS:
            draft = await fill(
                self._model, text, tools[choice.name], prompt.history, choice.bracket
            )
            if draft.missing and choice.follows_look_up:
                draft = await with_quote(self._model, text, draft, since)
            is_harmless = draft.tool.read_only and not (draft.missing or draft.tool.reads_outside)
            is_guess = draft.lost_a_value and choice.odds < self._profile.sure_from
            is_grounded = draft.has_users_words and not is_guess
            if choice.is_far_fetched and not (is_grounded or is_harmless):
                return
            if made and not choice.follows_look_up and _is_surplus(draft, made, request):
                return
            is_early = choice is not first and is_looking and _has_unsaid_id(draft, request)
            if draft.missing or is_early:
                self._without_call[request] = replace(choice, bracket="", cue="")
                if choice is not first:  # the results that are on their way may hold the value
                    return
                found = None if made else await self._look_up(text, draft, prompt)
                yield found or draft
                return
            made.append((draft.tool.name, draft.arguments))
            certainty = self._certainty(choice, draft)
            yield RequestedCall(choice.name, as_json(draft.arguments), certainty, choice.corrects)
            text += line(CALL, write_call(choice.name, draft.arguments))
            # The result of a lone request is not kept waiting: `after_results` asks again.
            is_all = all(_is_used_up(clause, made) for clause in words.clauses(request)[1:])
            may_go_on = draft.tool.is_long_running or not is_all
            choice = await self._further(text, prompt) if may_go_on else None

    async def _on_second_look(self, choice: Choice, prompt: Prompt) -> Choice:
        """A doubted tool is dropped or borne out. A follow-up says too little to be judged."""
        if not choice.is_call or choice.made_up or choice.odds >= DOUBTED_BELOW:
            return choice
        families = {tool.name: tool.family for tool in prompt.tools}
        recent = [name for name, _ in _calls_in(prompt.history[-RECENT_ENTRIES:])]
        if families[choice.name] in [families[name] for name in recent if name in families]:
            return choice
        tool = next(tool for tool in prompt.tools if tool.name == choice.name)
        request, earlier = latest_request(prompt.history)[0], previous_request(prompt.history)[0]
        if len(request) > LONGEST:  # its end alone may lack the order
            return choice
        for said in dict.fromkeys([request, f"{earlier} {request}".strip()]):
            fit = await odds_of_fit(self._model, said, tool)
            if fit >= FITS_FROM or fit * choice.odds >= self._profile.unsure_from:
                # Unlike shared words and closeness, this works in any language.
                return replace(choice, is_far_fetched=choice.is_far_fetched and fit < FITS_WELL)
        return Choice(UNABLE, 1, False)

    def _waiting(self, request: str, since: Sequence[Entry], prompt: Prompt) -> Choice | None:
        """The request's call that lacked a value, unless it has since been made or called off."""
        choice = self._without_call.get(request)
        uncalled = {tool.name for tool in prompt.tools} - {name for name, _ in _calls_in(since)}
        is_open = choice and choice.name in uncalled and not is_called_off(since)
        return choice if is_open else None

    async def _further(self, text: str, prompt: Prompt) -> Choice | None:
        """The next call, if the model would write one by itself.

        Asked outright what is left to do, a small model thinks up steps that nobody wanted.
        """
        odds = (await self._model.next_tokens(text)).get(CALL, 0)
        logger.debug("A further call: %.2f", odds)
        if odds < FURTHER_CALL_FROM:
            return None
        choice = await self._choose(text, prompt, {CHAT: 1, ANSWER: 1, UNABLE: 1})
        return choice if choice.is_call and choice.odds >= self._profile.unsure_from else None

    async def _look_up(self, text: str, draft: Draft, prompt: Prompt) -> RequestedCall | None:
        """A call that changes nothing and would find the missing value, if the model sees one."""
        readers = {t.name: t for t in prompt.tools if t.read_only and t.name != draft.tool.name}
        strays = {name for name, tool in readers.items() if _strays_outside(tool, draft)}
        text += lacking(draft.tool.name, draft.arguments, draft.missing or "")
        if draft.identifier and prompt.closeness_to:
            # People say what a thing is, and seldom know its id. The model would ask for that.
            near = await prompt.closeness_to(f"find {draft.identifier}")
            finders = [
                name
                for name, tool in readers.items()
                if name not in strays and not Draft(tool, {}).identifier
            ]
            name = max(finders, key=lambda each: near.get(each, 0), default="")
            choice = Choice(name, 1, near.get(name, 0) >= FINDS_ID_FROM)
        else:
            talk = {CHAT: 0, ANSWER: 0, ASK: ASKING_WEIGHT, UNABLE: 0}
            # Any other value is looked for only where the request says, as "on my clipboard".
            elsewhere = telling(latest_request(prompt.history)[0]) - _words_of(draft.tool)
            named = tuple(
                tool for tool in readers.values() if draft.identifier or elsewhere & _words_of(tool)
            )
            if not named:
                return None
            choice = await self._choose(text, replace(prompt, tools=named), talk)
        is_unasked = choice.made_up or (choice.name in strays and choice.is_far_fetched)
        if not choice.is_call or choice.odds < LOOK_UP_FROM or is_unasked:
            return None
        found = await fill(self._model, text, readers[choice.name], prompt.history, choice.bracket)
        if found.missing or found.lost_a_value:
            return None
        return RequestedCall(choice.name, as_json(found.arguments), is_look_up=True)

    async def _choose_for(
        self, kind: Kind, text: str, prompt: Prompt, meant: Sequence[str] = ()
    ) -> Choice:
        """For words of that `kind`. The conversation points to the tools that are `meant`."""
        remark, question, _ = kind
        if remark >= REMARK_FROM:
            return Choice(CHAT, remark, False)
        readers = [t.name for t in prompt.tools if t.read_only and question >= QUESTION_FROM]
        talk = {
            CHAT: CHAT_WEIGHT * (1 - question / 2) + FAVOUR * remark * (1 - question),
            ANSWER: max(question, ANSWER_WEIGHT),
            ASK: 1,
            UNABLE: 1,
        }
        return await self._choose(text, prompt, talk, meant or readers)

    async def _choose(
        self, text: str, prompt: Prompt, talk: Mapping[str, float], favoured: Sequence[str] = ()
    ) -> Choice:
        """A tool, or one of the ways to `talk`, each of which has its weight."""
        request, since = latest_request(prompt.history)
        # A tool that a later part names is not to jump the queue.
        said = telling(request)
        named = said if _calls_in(since) else telling(words.parts_of(request)[0])
        fits = {
            tool.name: Fit(
                prompt.closeness.get(tool.name, 0),
                len(said & _words_of(tool)),
                FAVOUR ** ((tool.name in favoured) + (set() < telling(tool.name) <= named)),
            )
            for tool in prompt.tools
        }
        choice = await choose_name(
            lambda begun: self._model.next_tokens(f"{text}{CALL}:{begun}"), fits, talk, UNABLE
        )
        if (fit := fits.get(choice.name)) and choice.odds < DOUBTED_BELOW:
            is_related = fit.shared_words or fit.closeness >= RELATED_FROM
            choice = replace(choice, is_far_fetched=bool(prompt.closeness) and not is_related)
        if choice.made_up and (
            meant := await self._meant_by(text, choice.made_up, prompt, favoured)
        ):
            choice = Choice(meant, UNSURE, True, made_up=choice.made_up)
        logger.debug("Chosen: %s, %.2f, %s", choice.name, choice.odds, fit)
        return choice

    async def _meant_by(
        self, text: str, begun: str, prompt: Prompt, favoured: Sequence[str]
    ) -> str | None:
        """The tool that a made-up name is another word for. It might be its opposite."""
        if "(" not in begun:
            rest = await self._model.write(f"{text}{CALL}:{begun}", NAME_GRAMMAR, stop="(")
            begun += "".join(token.text for token in rest)
        name = begun.partition("(")[0].strip()
        closeness = await prompt.closeness_to(name.replace("_", " ")) if prompt.closeness_to else {}
        names, stems = [tool.name for tool in prompt.tools], words.stems(name)
        near = [
            tool.name
            for tool in prompt.tools
            if closeness.get(tool.name, 0) >= SYNONYM_FROM - 0.1 * (tool.name in favoured)
            or (len(stems) > 1 and stems <= words.stems(f"{tool.name} {tool.description}"))
        ]
        logger.debug("Made up: %s, near %s", name, near)
        near = get_close_matches(name, names, 1, 0.9) or near
        return max(near, key=lambda each: closeness.get(each, 0), default=None)

    def _certainty(self, choice: Choice, draft: Draft) -> Certainty:
        is_clear = self._profile.is_ever_sure and not draft.lost_a_value
        # Of several things that were found, the model picks one even if nothing tells them apart.
        is_clear &= not choice.follows_look_up or draft.odds >= self._profile.sure_from
        if is_clear and choice.odds >= self._profile.sure_from:
            return "sure"
        return "unsure" if choice.odds >= self._profile.unsure_from else "doubtful"


def nearest(prompt: Prompt) -> list[ToolSpec]:
    return sorted(prompt.tools, key=lambda tool: -prompt.closeness.get(tool.name, 0))[:NEAREST]


def _changers(prompt: Prompt) -> list[str]:
    """Those that a question does not ask for. If a plugin marks no reader, any tool may be one."""
    if words.parts_of(latest_request(prompt.history)[0])[1:]:
        return []
    marking = {tool.family for tool in prompt.tools if tool.read_only}
    return [tool.name for tool in prompt.tools if tool.family in marking and not tool.read_only]


def _unsure_if_unasked(choice: Choice, kind: Kind, prompt: Prompt) -> Choice:
    only_asks = kind.question >= MERE_QUESTION_FROM and choice.name in _changers(prompt)
    is_in_doubt = (only_asks or kind.remark >= MAYBE_REMARK_FROM) and choice.odds < BEYOND_DOUBT
    return replace(choice, odds=min(choice.odds, UNSURE)) if is_in_doubt else choice


def _strays_outside(reader: ToolSpec, draft: Draft) -> bool:
    """Whether it would read the clipboard, search the web or the like, on a hunch.

    A plugin may well search or list its own things, wherever those are.
    """
    finds = draft.identifier or fields(reader.parameters)
    is_own_search = reader.family == draft.tool.family and finds
    return (reader.reads_outside or reader.sends_out) and not is_own_search


def _calls_in(entries: Sequence[Entry]) -> list[_Call]:
    return [(e.name, json.loads(e.arguments)) for e in entries if isinstance(e, ModelCall)]


def _has_unsaid_id(draft: Draft, request: str) -> bool:
    ids = [value for name, value in draft.arguments.items() if IDENTIFIER.search(label(name))]
    return not telling(" ".join(map(str, ids))) <= telling(request) or draft.odds < UNSURE


def _is_used_up(clause: str, made: Sequence[_Call]) -> bool:
    return telling(clause) <= telling(str(made))


def _is_surplus(draft: Draft, made: Sequence[_Call], request: str) -> bool:
    """A model that has made one call goes on with more of its own invention."""
    if draft.tool.name in dict(made):
        earlier = [arguments for name, arguments in made if name == draft.tool.name]
        is_part = any(draft.arguments.items() <= each.items() for each in earlier)
        is_repeat = draft.arguments in earlier if draft.tool.read_only else is_part
        return is_repeat or draft.has_new_words
    is_one_thing = not (words.clauses(request)[1:] or draft.has_users_words)
    return is_one_thing and not telling(draft.tool.name) & telling(request)


def _words_of(tool: ToolSpec) -> set[str]:
    return telling(f"{tool.name} {tool.description}")


def _tools_that_ran(since: Sequence[Entry]) -> list[str]:
    void = void_calls(since)
    return [e.name for e in since if isinstance(e, ModelCall) and e.call_id not in void]
