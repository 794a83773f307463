import asyncio

import pytest

from meanwhile.testing import Bench
from plugins import memory


async def test_facts_are_kept_recalled_and_forgotten():
    bench = Bench(memory.tools)
    for fact in ("My dog is called Rex", "my cat is called Tom", "my dog is called Rex."):
        await bench.call("memory_save", fact=fact)
    assert bench.storage["facts"] == ["My dog is called Rex", "my cat is called Tom"]
    recalled = await bench.call("memory_recall", about="my dog's name")
    assert recalled.text == 'You told me: "My dog is called Rex."'
    assert "nothing about that" in (await bench.call("memory_recall", about="my car")).text
    assert "Which one?" in (await bench.call("memory_forget", about="called")).text
    assert (await bench.call("memory_forget", about="the")).status == "error"
    await bench.call("memory_forget", about="my dogs")
    assert (await bench.call("memory_recall")).text == 'You told me: "my cat is called Tom."'
    await bench.call("memory_clear")
    assert bench.storage["facts"] == []


@pytest.mark.parametrize(
    ("fact", "about"),
    [
        ("my sister is vegetarian", "I am vegetarian"),
        ("I do not like tea", "I like tea"),
        ("I owe Al $12.50", "12 50"),
        ("my email address is a@b.test", "my address"),
    ],
)
async def test_a_fact_that_only_shares_words_is_asked_about(fact, about):
    bench = Bench(memory.tools)
    bench.storage["facts"] = [fact]
    assert (await bench.call("memory_forget", about=about)).text.endswith("Is that the one?")
    assert bench.storage["facts"] == [fact]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("memory_save", {"fact": "I row"}), ("memory_forget", {"about": "ski"}), ("memory_clear", {})],
)
async def test_a_change_is_undone_and_a_later_one_stays(tool, arguments):
    bench = Bench(memory.tools)
    bench.storage["facts"] = ["I ski", "I swim"]
    change = await bench.call(tool, **arguments)
    assert bench.storage["facts"] != ["I ski", "I swim"]
    await bench.call("memory_save", fact="I run")
    await bench.undo(change)
    assert bench.storage["facts"] == ["I ski", "I swim", "I run"]


async def test_facts_saved_at_the_same_time_are_all_kept():
    bench = Bench(memory.tools)
    await asyncio.gather(*(bench.call("memory_save", fact=f"fact {n}") for n in range(12)))
    assert len(bench.storage["facts"]) == 12


async def test_a_full_memory_drops_nothing():
    bench = Bench(memory.tools)
    bench.storage["facts"] = known = [f"fact {number}" for number in range(memory.MAX_FACTS)]
    assert "forget one first" in (await bench.call("memory_save", fact="I ski")).text
    assert bench.storage["facts"] == known


async def test_an_errand_is_not_passed_off_as_a_reminder():
    result = await Bench(memory.tools).call("memory_save", fact="I have to call Mum at five")
    assert result.text.endswith("That sets no reminder.")
