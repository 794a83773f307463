from dataclasses import asdict

import mcp_types as types
import pytest

from meanwhile import RunContext, ToolResult, Tools, markup
from meanwhile.core import examples
from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.facts import CallEnded
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.masking import register_secret
from meanwhile.testing import Bench
from meanwhile.tools.mcp import results as mcp
from meanwhile.tools.tool_result import outcome_of

DIFF = "diff --git a/x b/x\n@@ -1 +1 @@\n-old\n+new"


async def test_the_bench_gives_each_part_and_what_was_shown_on_the_way():
    tools = Tools()

    @tools.action("Build")
    def build(ctx: RunContext) -> ToolResult[dict[str, int]]:
        ctx.update(show="*Linking*")
        return ToolResult("The build failed.", "`ld`", {"errors": 2}, failed=True)

    result = await Bench(tools).call(build)
    assert (result.status, result.say, result.show) == ("error", "The build failed.", "`ld`")
    assert result.data == {"errors": 2}
    assert '{"errors":2}' in result.text
    assert [update.show for update in result.updates] == ["*Linking*"]
    assert next(iter(tools)).spec.returns["additionalProperties"] == {"type": "integer"}


@pytest.mark.parametrize(
    ("result", "say", "show"),
    [
        ("It is noon.", "", ""),
        ("[1] is a footnote", "", ""),
        (DIFF, "That gave 4 lines. They are on screen.", f"```diff\n{DIFF}\n```"),
        (["a_b", "<i>"], "", "- a_b\n- \\<i\\>"),
        ('[{"id": 1, "open": true}]', "", "| id | open |\n| --- | --- |\n| 1 | yes |"),
        ("*so* " * 100, "", ("\\*so\\* " * 100).strip()),
        (ToolResult(show="# Chart"), "It is on screen.", "# Chart"),
    ],
)
def test_a_result_is_shown_if_it_is_code_long_or_structured(result, say, show):
    outcome = outcome_of(result)
    assert (outcome.say, outcome.show) == (say, show)


@pytest.mark.parametrize("secret", ["hunter2hunter2", "pass*word|with_<marks>_"])
def test_a_secret_is_masked_in_every_part_though_escaping_would_change_it(secret):
    register_secret(secret)
    worded = ToolResult(secret, markup.table(["Key"], [[secret]]), {"key": secret})
    for result in (worded, {"key": secret}, f"{secret} " * 60):
        text = str(asdict(outcome_of(result, wants_value=True))).replace("\\", "")
        assert "(hidden)" in text
        assert secret not in text


def test_json_in_an_error_or_in_progress_is_not_read_aloud():
    end = CallEnded("c", "error", '{\n"code": 404}')
    assert stock_replies.outcome("fetch", end, known=True) == "Sorry, fetch failed. code: 404."
    assert stock_replies.progress("fetch", '{"page": 2}', None) == "page: 2."


def test_nothing_in_a_code_block_can_close_it():
    assert markup.code_block("```\n# no") == "````\n```\n# no\n````"


def test_a_servers_picture_is_shown_and_never_read_aloud():
    picture = types.ImageContent(data="aGk=", mime_type="image/png")
    outcome = mcp.outcome_of(types.CallToolResult(content=[picture]), wants_value=False)
    assert outcome.show == "![Picture](data:image/png;base64,aGk=)"
    assert outcome.say == "It is on screen."
    assert "aGk=" not in outcome.message


@pytest.mark.parametrize(
    ("description", "phrases", "sentence"),
    [
        ("Shows the working tree status. Takes a path.", [], "Show the working tree status"),
        ("Searches the tickets", [], "Search the tickets"),
        ("This tool is for logs", [], "Git log"),
        ("", ["(show|list) [me] [the] [{name}] log [for] {side}"], "Show the log for left"),
        ("", ["look up {name}"], "Look up …"),
        ("", ["set a [new] {length} [{name}] timer"], "Set a ten minute timer"),
        ("", ["add {length} to it"], "Add ten minutes to it"),
    ],
)
def test_each_tool_has_a_sentence_to_try(description, phrases, sentence):
    fields = {"name": {"type": "string"}, "side": {"enum": ["left", "right"]}}
    fields["length"] = {"format": "spoken-duration"}
    templates = tuple((phrase, {}) for phrase in phrases)
    tool = ToolSpec("git_log", description, {"properties": fields}, phrases=templates)
    assert examples.of_tool(tool) == [sentence]
