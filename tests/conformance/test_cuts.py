"""The socket is cut at a random message: no result may be lost, and no tool may run twice."""

import random
from itertools import product

import pytest

from meanwhile import ToolReplyUpdated
from tests.conformance.backends import CLOUD
from tests.conformance.rig import call, calling
from tests.conformance.test_calls import ADD
from tests.fakes.scripted_model import ScriptedModel
from tests.support.cloud import cloud_rig, problems
from tests.support.trace import of_type

RUNS = 200
REQUESTS = {"Back up": calling(call("back_up"), text="Right."), "Add": calling(ADD)}
RESULTS = ("Copied 42 files", "The sum is 5.")


class EagerModel(ScriptedModel):
    """Makes the call whenever it is asked for an answer, so asking once too often shows."""

    def __init__(self):
        super().__init__()
        self.transcripts = self
        self.latest = None

    def popleft(self):
        return self.latest

    def answer(self, conversation, tool_names):
        return REQUESTS[[text for role, text in conversation if role == "user"][-1]]


async def converse(name, spoken, ends_early, cut_at):
    """Returns how many steps the conversation took on the wire."""
    # On a busy computer, the usual 0.2 s for the rest of a transcript can pass between two steps.
    async with cloud_rig(name, EagerModel(), straggler=5) as rig:
        rig.server.cut_at = cut_at
        rig.server.gives_handles = spoken == ends_early
        if ends_early:
            rig.release("back_up")
        for words, tool in zip(REQUESTS, ("back_up", "add"), strict=True):
            rig.model.latest = words
            if spoken:
                rig.audio.begin_speaking()
                rig.audio.stop_speaking()
            else:
                rig.types(words)
            await rig.sees(f"started {tool}")
        rig.release("back_up")
        await rig.until(lambda: all(result in " ".join(rig.said) for result in RESULTS))
        await rig.settles()
    replies = of_type(rig.events, ToolReplyUpdated)
    heard = " ".join(reply.text for reply in replies if reply.status == "completed")
    assert rig.runs == {"back_up": 1, "add": 1}
    assert [heard.count(result) for result in RESULTS] == [1, 1]
    assert problems(rig) == []
    return rig.server.steps


@pytest.mark.parametrize(
    ("name", "spoken", "ends_early"), list(product(CLOUD, *[(False, True)] * 2))
)
async def test_cuts_lose_no_result_and_repeat_no_tool(name, spoken, ends_early):
    length = await converse(name, spoken, ends_early, set())
    cut_runs, seed = 0, 0
    while cut_runs < RUNS / 4:
        seed += 1
        chance = random.Random(f"{spoken} {ends_early} {seed}")
        # Every other run is cut a second time, often while it recovers from the first.
        first = chance.randint(1, length)
        cut_at = {first, first + seed % 2 * chance.randint(1, 20)}
        try:
            cut_runs += await converse(name, spoken, ends_early, cut_at) >= first
        except BaseException as error:
            error.add_note(f"Seed {seed}, cut at steps {sorted(cut_at)}")
            raise
