"""The built-ins' questions, where the answer completes the call."""

from datetime import datetime

import pytest

from meanwhile.testing import Bench
from plugins import calculator, memory, notes, reminders, timers

NOW = datetime(2030, 4, 10, 15)


async def answered(bench, tool, answers, **arguments):
    running = bench.start(tool, **arguments)
    for words in answers:
        await running.answer(words)
    return (await running).text


@pytest.mark.parametrize(
    ("text", "when", "answers", "timing"),
    [
        ("run", "tomorrow at 8", ["PM"], "tomorrow at 8 PM"),
        ("run", "at half past seven tomorrow", ["in the morning"], "tomorrow at 7:30 AM"),
        ("run", "every weekday at 7 for 2 weeks", ["p.m."], "every weekday at 7 PM for 14 days"),
        ("", "tomorrow", ["Six thirty."], "tomorrow at 6:30 AM"),
        ("", "tomorrow", ["at 2", "PM"], "tomorrow at 2 PM"),
    ],
)
async def test_the_missing_piece_of_a_time_is_asked_for(text, when, answers, timing):
    bench = Bench(reminders.tools, now=NOW)
    tool, arguments = ("reminder_set", {"text": text}) if text else ("reminder_alarm", {})
    assert timing in await answered(bench, tool, answers, when=when, **arguments)
    assert len(bench.scheduler.pending()) == 1


async def test_an_answer_that_is_no_time_sets_nothing():
    bench = Bench(reminders.tools, now=NOW)
    assert "set nothing" in await answered(bench, "reminder_alarm", ["Purple"], when="tomorrow")
    assert bench.scheduler.pending() == []


async def test_which_reminder():
    bench = Bench(reminders.tools, now=NOW)
    await bench.call("reminder_set", text="call Ann", when="tomorrow at noon")
    await bench.call("reminder_set", text="call the dentist", when="Friday at noon")
    assert "dentist" in await answered(bench, "reminder_cancel", ["the dentist one"], which="call")
    assert len(bench.scheduler.pending()) == 1


@pytest.mark.parametrize(
    ("names", "answer", "left"),
    [(["pasta", "tea"], "tea", [0]), (["pasta", "tea"], "all", []), (["", ""], "the first", [1])],
)
async def test_which_timer(names, answer, left):
    bench = Bench(timers.tools)
    for name in names:
        await bench.call("timer_start", duration="5 minutes", name=name)
    keys = sorted(call.key for call in bench.scheduler.pending())
    await answered(bench, "timer_cancel", [answer])
    assert [call.key for call in bench.scheduler.pending()] == [keys[at] for at in left]


@pytest.mark.parametrize(
    ("unit", "to_unit", "answer", "reply"),
    [
        ("mb", "MB", "megabits", "8 megabits is 1 megabyte."),
        ("mb/s", "Mbps", "megabytes", "8 megabytes per second is 64 megabits per second."),
        ("MBPS", "Mbps", "megabytes", "8 megabytes per second is 64 megabits per second."),
        ("mw", "kW", "megawatts", "8 megawatts is 8000 kilowatts."),
        ("mwh", "kWh", "the second", "8 megawatt hours is 8000 kilowatt hours."),
        ("nm", "km", "nautical", "8 nautical miles is about 14.82 kilometers."),
        ("cm", "Mm", "millimetres", "8 centimeters is 80 millimeters."),
    ],
)
async def test_which_unit(unit, to_unit, answer, reply):
    given = {"amount": 8, "unit": unit, "to_unit": to_unit}
    assert await answered(Bench(calculator.tools), "calculator_convert", [answer], **given) == reply


async def test_which_fact_is_asked_with_the_memory_free_for_others():
    bench = Bench(memory.tools)
    bench.storage["facts"] = ["my dog is called Rex", "my cat is called Tom"]
    running = bench.start("memory_forget", about="called")
    await running.next_question()
    await bench.call("memory_save", fact="I ski")
    await running.answer("the dog one")
    await running
    assert bench.storage["facts"] == ["my cat is called Tom", "I ski"]


async def test_which_item_is_asked_with_the_list_free_for_others(tmp_path, monkeypatch):
    monkeypatch.setenv("MEANWHILE_DATA_DIR", str(tmp_path))
    bench = Bench(notes.tools)
    await bench.call("list_add", item="oat milk and soy milk", list_name="shopping")
    running = bench.start("list_remove", item="milk")
    await running.next_question()
    assert (await bench.call("list_add", item="tea")).status == "done"
    await running.answer("soy")
    assert (await running).text == "Removed soy milk from your shopping list."
    assert "oat milk and tea" in (await bench.call("list_read")).text
