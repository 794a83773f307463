"""How replies are steered, with the model's choices scripted."""

from dataclasses import replace

import pytest

from meanwhile import wording
from meanwhile.engines.local.language import guards
from meanwhile.engines.local.language.grammar import TEXT_GRAMMAR
from meanwhile.engines.local.language.llama import Piece
from meanwhile.engines.local.language.reply import reply
from meanwhile.history import CallAnswer, ModelCall
from meanwhile.jobs.specs import job_tools
from tests.support.prompts import collect, prompt, report_of, tool

BACKS_UP = [("back_up", '{"folder": "a"}')]


class ScriptedLlama:
    """Writes `text` or the same call twice, whichever the grammar asks for."""

    def __init__(self, odds, text="Fine.", calls='[back_up(folder="a"), back_up(folder="a")]'):
        self.odds, self.text, self.calls = odds, text, calls

    async def prepare(self, _):
        return []

    async def call_odds(self, _):
        return self.odds

    async def complete(self, _, grammar):
        for character in self.text if grammar == TEXT_GRAMMAR else self.calls:
            yield Piece(character, 0.0)


def ask(llama, words, **options):
    return collect(reply(llama, prompt(words, **options)))


async def test_a_call_is_made_once_and_not_spoken():
    assert await ask(ScriptedLlama(9), "Back up a.") == ("", BACKS_UP)


async def test_no_call_is_made_when_the_user_forbids_it():
    assert await ask(ScriptedLlama(9), "Don't back up a.") == ("Fine.", [])


async def test_a_claim_with_no_call_is_not_spoken():
    llama = ScriptedLlama(-20, "Sure. Reminder set. Anything else?")
    assert await ask(llama, "Remind me at noon.") == (f"Sure. {wording.NOTHING_DONE}", [])


async def test_a_call_written_as_text_is_not_spoken():
    assert await ask(ScriptedLlama(-20, "get_time()"), "Well?") == (wording.NO_ANSWER, [])


async def test_a_report_may_only_correct_a_misuse_and_only_if_allowed():
    async def calls(**options):
        return (await ask(ScriptedLlama(9), "Go.", report=report_of("Bad", **options)))[1]

    assert await calls(misuse=True, allow_calls=True) == BACKS_UP
    assert await calls(misuse=True, allow_calls=False) == []
    assert await calls(misuse=False, allow_calls=True) == []


async def test_a_script_gets_the_whole_request_and_only_one_with_several_steps():
    llama, words = ScriptedLlama(9, calls='[script_run(task="Back up")]'), "Back up, then rest."
    _, calls = await ask(llama, words, tools=job_tools())
    assert calls == [("script_run", f'{{"task": "{words}"}}')]
    assert await ask(llama, "Run me through Macbeth.", tools=job_tools()) == ("Fine.", [])


@pytest.mark.parametrize(
    ("words", "runs"),
    [("Run my tea time script.", True), ("Run tea time", True), ("Tea time.", False)],
)
async def test_a_saved_script_is_run_by_its_name_whatever_the_model_thinks(words, runs):
    _, calls = await ask(ScriptedLlama(-20), words, tools=job_tools(["tea time", "other"]))
    assert calls == ([("saved_script_run", '{"name": "tea time"}')] if runs else [])


@pytest.mark.parametrize(
    ("words", "most"),
    [
        ("Run my checks.", 1),
        ("What is 1,250 times 2.5?", 1),
        ("Back up my photos, and then tell me the time.", 2),
        ("Get the weather in Rome, Oslo and Cork.", 3),
    ],
)
def test_a_reply_holds_no_more_calls_than_the_request_has_parts(words, most):
    assert guards.most_calls(words) == most


@pytest.mark.parametrize(
    ("words", "saves"),
    [("Make me a mocha.", False), ("Make a note of mocha.", True), ("And mocha.", True)],
)
async def test_one_saved_note_does_not_turn_every_request_into_a_note(words, saves):
    note = replace(tool("note_add", "Save a note", text=str), sends_out=True)
    earlier = ["Note tea.", ModelCall("1", "note_add", "{}"), CallAnswer("1", "note_add", "Noted.")]
    llama = ScriptedLlama(9, calls='[note_add(text="mocha")]')
    _, calls = await collect(reply(llama, prompt(*earlier, words, tools=[note])))
    assert bool(calls) == saves


async def test_words_that_only_name_a_tool_call_it_however_used_to_refusing_the_model_is():
    llama = ScriptedLlama(float("-inf"), calls="[get_time()]")
    assert await ask(llama, "What time is it?") == ("", [("get_time", "{}")])
