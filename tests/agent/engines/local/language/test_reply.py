"""How replies are steered, with the model's choices scripted."""

from dataclasses import replace

import pytest

from meanwhile.core import prompts
from meanwhile.engines.local.language import guards
from meanwhile.engines.local.language.grammar import TEXT_GRAMMAR
from meanwhile.engines.local.language.reply import reply
from tests.support.prompts import collect, prompt, report_of

BACKS_UP = [("back_up", '{"folder": "a"}')]


class ScriptedLlama:
    """Writes `text` or the same call twice, whichever the grammar asks for."""

    def __init__(self, odds, text="Fine.", calls='[back_up(folder="a"), back_up(folder="a")]'):
        self.odds, self.text, self.calls = odds, text, calls

    async def prepare(self, _):
        return []

    async def call_odds(self, _):
        return self.odds

    async def complete(self, _, grammar, begun=""):
        for character in self.text if grammar == TEXT_GRAMMAR else self.calls:
            yield character


def ask(llama, words, **options):
    return collect(reply(llama, prompt(words, **options)))


async def test_a_call_is_made_once_and_not_spoken():
    assert await ask(ScriptedLlama(9), "Back up a.") == ("", BACKS_UP)


async def test_a_call_written_as_text_is_not_spoken():
    assert await ask(ScriptedLlama(-20, "get_time()"), "Well?") == (prompts.NO_ANSWER, [])


async def test_a_report_may_only_correct_a_misuse_and_only_if_allowed():
    async def calls(**options):
        return (await ask(ScriptedLlama(9), "Go.", report=report_of("Bad", **options)))[1]

    assert await calls(misuse=True, allow_calls=True) == BACKS_UP
    assert await calls(misuse=True, allow_calls=False) == []
    assert await calls(misuse=False, allow_calls=True) == []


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


async def test_a_settled_call_is_begun_for_the_model_whatever_its_odds():
    llama = ScriptedLlama(float("-inf"), calls='(folder="a")]')
    assert await collect(reply(llama, replace(prompt("Copy a."), must_call=True))) == ("", BACKS_UP)


async def test_a_dry_run_spends_no_time_on_words():
    request = replace(prompt("Hello."), calls_only=True)
    assert await collect(reply(ScriptedLlama(-20), request)) == ("", [])
