from meanwhile.testing import Bench
from plugins import memory


async def test_facts_are_kept_recalled_and_forgotten():
    bench = Bench(memory.tools)
    for fact in ("My dog is called Rex", "my cat is called Tom", "my dog is called Rex."):
        await bench.call("memory_save", fact=fact)
    assert bench.storage["facts"] == ["my cat is called Tom", "my dog is called Rex"]
    recalled = await bench.call("memory_recall", about="my dog's name")
    assert recalled.text == 'You told me: "my dog is called Rex."'
    assert "nothing about that" in (await bench.call("memory_recall", about="my car")).text
    assert "forgot nothing" in (await bench.call("memory_forget", about="called")).text
    assert (await bench.call("memory_forget", about="the")).status == "error"
    await bench.call("memory_forget", about="my dogs")
    assert (await bench.call("memory_recall")).text == 'You told me: "my cat is called Tom."'
    await bench.call("memory_clear")
    assert bench.storage["facts"] == []


async def test_a_full_memory_drops_nothing():
    bench = Bench(memory.tools)
    bench.storage["facts"] = known = [f"fact {number}" for number in range(memory.MAX_FACTS)]
    assert "forget one first" in (await bench.call("memory_save", fact="I ski")).text
    assert bench.storage["facts"] == known


async def test_an_errand_is_not_passed_off_as_a_reminder():
    result = await Bench(memory.tools).call("memory_save", fact="I have to call Mum at five")
    assert result.text.endswith("That sets no reminder.")
