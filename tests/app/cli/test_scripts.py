import json

import pytest

from meanwhile_app.config.options import Options
from meanwhile_app.config.settings import ScriptSettings, Settings
from meanwhile_app.wiring.assembly import Assembly
from tests.fakes.chat_server import ChatServer
from tests.fakes.scripted_model import Reply


def calling(tool, **arguments):
    return Reply(calls=((tool, json.dumps(arguments)),))


def results(outcome):
    updates = [record["update"] for record in outcome.records if "update" in record]
    return [update["message"] for update in updates if update.get("status") == "done"]


def test_a_script_from_the_named_server_is_saved_and_run_again(meanwhile, parts, home):
    with ChatServer() as server:
        (home / "settings.toml").write_text(
            f'[scripts]\nprovider = "openai-compatible"\nurl = "{server.url}"\n'
        )
        server.reply('await note_add(text="tea")\nawait note_list()')
        parts.script.answers += [
            calling("script_run", task="Go"),
            calling("script_save", name="tea"),
        ]
        first = meanwhile("ask", "--json", "Note tea and read it back", "Keep that as tea")
    assert "1 note" in results(first)[2]
    assert "async def note_add(text: str) -> str" in server.requests[0]["messages"][-1]["content"]

    parts.script.answers.append(calling("saved_script_run", name="tea"))
    assert "tea" in results(meanwhile("ask", "--json", "Run tea"))[2]
    offered = parts.script.tool_names
    meanwhile("route", "Hello")
    assert parts.script.tool_names == offered


@pytest.mark.parametrize(
    ("engine", "model", "writer"),
    [("local", None, None), ("local", "other", "local:other"), ("openai", None, "local:")],
)
def test_the_built_in_model_is_not_loaded_twice(engine, model, writer):
    settings = Settings(engine=engine, scripts=ScriptSettings("local", model))
    assert Assembly(Options("ask"), settings).script_writer() == writer
