"""How much of the history a model gets."""

from itertools import pairwise

import pytest

from meanwhile.core import prompts
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    LateResult,
    ModelCall,
    UserWords,
)
from meanwhile.engines.local.language.window import HistoryWindow
from meanwhile.system.errors import MeanwhileError
from tests.support.prompts import prompt

CALL = ModelCall("1", "back_up", '{"folder": "a"}')
STARTED = CallAnswer("1", "back_up", prompts.IN_BACKGROUND, final=False)


async def measure(fitted):
    return len(fitted.instructions) + sum(len(getattr(each, "text", "")) for each in fitted.history)


async def test_old_turns_are_dropped_seldom():
    window, history, oldest = HistoryWindow(), [], []
    for turn in range(100):
        history.append(UserWords(f"Question {turn}"))
        fitted = await window.fit(prompt(*history), measure, 1000)
        assert await measure(fitted) <= 1000
        assert fitted.history[-1] == history[-1]
        oldest.append(fitted.history[0])
        history.append(AssistantWords(str(turn), "answer", "An answer."))
    assert 1 <= sum(before != after for before, after in pairwise(oldest)) <= 4


async def test_a_long_conversation_is_trimmed_to_its_room():
    window, history = HistoryWindow(), []
    for turn in range(100):
        history += [UserWords(f"Question {turn}"), AssistantWords(str(turn), "answer", "Yes.")]
        await window.trim(request := prompt(*history, tools=()), measure, 100, 200)
        assert await measure(await window.fit(request, measure, 9000)) <= 300


async def test_the_question_outlasts_a_huge_result():
    huge = prompt("Old", CALL, STARTED, "The question", LateResult("1", "back_up", "x" * 5_000_000))
    fitted = await HistoryWindow().fit(huge, measure, 1000)
    assert fitted.history[0].text == "The question"
    assert prompts.MIDDLE_LEFT_OUT in fitted.history[-1].text


async def test_a_huge_message_keeps_both_ends():
    fitted = await HistoryWindow().fit(prompt(f"Sum up {'x' * 90_000} please"), measure, 1000)
    assert fitted.history[0].text.startswith("Sum up")
    assert fitted.history[0].text.endswith("please")


async def test_no_room_at_all_is_a_clear_error():
    with pytest.raises(MeanwhileError, match="Remove some plugins"):
        await HistoryWindow().fit(prompt("Hi"), measure, 10)
