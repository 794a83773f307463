"""A result is really said, whatever a weak model makes of it."""

import pytest

from meanwhile.core.conductor.commands import Answer, Report, Result
from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.engines.local.speaking import pieces_of
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel

COPIED = "Copied 1,250 files to Oslo."


def result(message=COPIED, instruction="Say how many.", status="done", misuse=False):
    return Result("1", "back_up", status, message, instruction, misuse, spoken=message)


async def said(request, reply):
    model = ScriptedModel()
    model.answers.append(reply)
    model.reports.append(reply)
    return [piece async for piece in pieces_of(request, FakeParts(model), Prompt("", ()))]


@pytest.mark.parametrize(
    ("wording", "accepted"),
    [
        ("I copied 1250 files.", True),
        ("They are all in Oslo now.", True),
        ("The backup is done.", False),
        ("I copied 12 files to Oslo.", False),
        ("", False),
    ],
)
async def test_a_wording_must_carry_the_results_numbers_or_names(wording, accepted):
    pieces = await said(Report("s", (result(),), allow_calls=False), Reply(wording))
    assert pieces == [wording if accepted else COPIED]


@pytest.mark.parametrize(
    ("message", "instruction", "wording", "accepted"),
    [
        ('{"temp": 21.4}', None, "It is twenty-one degrees.", True),
        ('{"temp": 21.4}', None, "The temp is thirty.", False),
        ('{"locked": true, "code": 4821}', "Never read the code out.", "It is locked.", True),
        ("he says that the rent is overdue", "Sum it up.", "Let me check that for you.", False),
        ("he says that the rent is overdue", "Sum it up.", "You owe him rent.", True),
        ("bob@example.com", None, "It is bob at example dot com.", True),
    ],
)
async def test_wordings_that_differ_from_the_result(message, instruction, wording, accepted):
    report = Report("s", (result(message, instruction),), allow_calls=False)
    assert (await said(report, Reply(wording)) == [wording]) == accepted


@pytest.mark.parametrize("plain", [result(instruction=None), result(status="error")])
async def test_plain_results_and_failures_never_reach_the_model(plain):
    report = Report("s", (plain,), allow_calls=True)
    assert await said(report, Reply("All 1250 went well.")) == [COPIED]


@pytest.mark.parametrize(("figure", "accepted"), [("2", True), ("2.5", False), ("1999", False)])
async def test_a_wording_may_count_but_brings_no_other_figure(figure, accepted):
    wording = f"I see {figure} in Oslo."
    spoken = await said(Report("s", (result("In Oslo, Bergen"),), False), Reply(wording))
    assert spoken == [wording if accepted else "In Oslo, Bergen"]


async def test_a_model_that_fails_loses_no_result():
    assert await said(Report("s", (result(),), allow_calls=True), Reply(fails=True)) == [COPIED]


async def test_a_call_cannot_take_the_place_of_half_a_merged_reply():
    report = Report("s", (result("It rains.", None), result()), allow_calls=True)
    assert await said(report, Reply(calls=(("add", "{}"),))) == ["It rains.", COPIED]


@pytest.mark.parametrize(
    ("wording", "expected"), [("Which folder?", "Which folder?"), ("All done!", "Sorry.")]
)
async def test_after_a_misuse_the_model_may_ask_but_not_boast(wording, expected):
    report = Report("s", (result("Sorry.", None, "error", misuse=True),), allow_calls=True)
    assert await said(report, Reply(wording)) == [expected]


async def test_an_answer_comes_in_clean_sentences_ahead_of_its_call():
    pieces = await said(Answer("s"), Reply("**Sure** thing. One moment.", (("add", "{}"),)))
    assert pieces == ["Sure thing.", "One moment.", RequestedCall("add", "{}")]
