import asyncio

from meanwhile import RunContext, ToolCallUpdated, ToolResult
from meanwhile.core.model_history import CallAnswer, LateResult
from tests.conformance.rig import call, calling
from tests.support.trace import of_type


async def test_markdown_goes_to_the_card_and_data_to_the_model(rig):
    @rig.tools.action("Show the changes", read_only=True)
    async def diff(ctx: RunContext):
        await ctx.update(show="Comparing")
        return ToolResult("Two files changed.", "```diff\n+zebra\n```", {"files": 2})

    await asyncio.sleep(0)  # the session learns of the tool
    rig.types("Show the changes", calling(call("diff")))
    await rig.sees("result diff completed")
    updates = of_type(rig.events, ToolCallUpdated)
    assert [each.show for each in updates] == ["Comparing", "```diff\n+zebra\n```"]
    assert updates[-1].message == "Two files changed."
    answers = of_type(rig.session.history.entries, CallAnswer | LateResult)
    assert '{"files":2}' in answers[-1].text
    assert "Two files changed." in rig.said[-1]
    assert "zebra" not in answers[-1].text + rig.said[-1]
