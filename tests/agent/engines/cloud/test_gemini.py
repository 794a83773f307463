"""What only the Gemini engine has to deal with."""

import pytest

from meanwhile import ToolReplyUpdated, UserSaid
from meanwhile.core import prompts
from meanwhile.core.conductor.conductor import SILENT
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.gemini.schema import declaration
from tests.conformance.rig import call, calling
from tests.conformance.test_calls import ADD, told, tool_texts
from tests.conformance.test_speech import HELD, LONG, interrupt, start_backup
from tests.fakes.gemini_server import check_declaration
from tests.fakes.scripted_model import Reply
from tests.support.cloud import chat, cloud_rig, problems
from tests.support.trace import of_type


@pytest.fixture
async def rig():
    async with cloud_rig("gemini") as rig:
        yield rig


async def test_a_reply_that_is_never_asked_for_is_not_heard_and_its_calls_are_closed(rig):
    await rig.says("Stop.", calling(ADD, text="Unasked."))
    await rig.server.until(lambda: rig.server.session.of_type("toolResponse"))
    assert (rig.said, rig.trace, rig.server.session.open_calls) == ([], [], {})
    assert any("heard none" in text for _, text in await rig.model_knows())


async def test_a_withdrawn_call_runs_on_and_its_result_is_told(rig):
    await start_backup(rig)
    rig.server.session.withdraw_calls()
    await rig.says("Hello", Reply("Hello."))
    await rig.until(lambda: "Hello." in rig.said)
    rig.release("back_up")
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up")]
    assert sum("Copied 42" in text for text in tool_texts(await rig.model_knows())) == 1


async def test_go_away_resumes_with_the_newest_handle_and_repeats_nothing(rig):
    rig.server.gives_handles = True
    await chat(rig, "cats", "dogs")
    newest = list(rig.server.handles)[-1]
    rig.server.session.send({"goAway": {"timeLeft": "50s"}})
    await rig.server.until(lambda: len(rig.server.sessions) == 2)
    assert [text for _, text in await rig.model_knows()] == [
        *("cats", "About cats.", "dogs", "About dogs.")
    ]
    assert rig.server.session.setup["sessionResumption"] == {"handle": newest}
    assert not rig.server.sessions[0].is_open


async def test_go_away_waits_for_the_speech_to_end(rig):
    rig.audio.limit = 0.5
    rig.types("Count", Reply(LONG))
    await rig.reaches("speaking")
    rig.server.session.send({"goAway": {"timeLeft": "50s"}})
    await interrupt(rig, "Hello", Reply("Hello."))
    await rig.server.until(lambda: len(rig.server.sessions) == 2)
    await rig.settles()
    assert rig.said[-1] == "Hello."
    assert {"activityEnd": {}} in rig.server.sessions[0].of_type("realtimeInput")


@pytest.mark.parametrize("after_first_turn", [False, True])
async def test_a_handle_that_turns_have_followed_is_not_used(rig, after_first_turn):
    rig.server.gives_handles = after_first_turn
    await chat(rig, "cats")
    rig.server.gives_handles = False
    await chat(rig, "dogs")
    rig.server.session.cut()
    assert [text for _, text in await rig.model_knows()] == [
        *("cats", "About cats.", "dogs", "About dogs.")
    ]
    assert rig.server.handles
    assert rig.server.session.setup["sessionResumption"] == {}


FILLER = "Please hold on, I am searching."


@pytest.mark.parametrize(
    ("grace", "delays"),
    [(1, (0.67, 1.25)), (0.01, (30, 30))],
    ids=["as recorded", "after the turn was given up"],
)
async def test_filler_that_follows_a_call_is_not_taken_for_its_result(grace, delays):
    async with cloud_rig("gemini", grace=grace) as rig:
        rig.server.filler_delays = delays
        rig.types("Add them", calling(ADD, text=FILLER))
        await rig.settles()
        assert rig.trace == ["started add", *told("add")]
        assert of_type(rig.events, ToolReplyUpdated)[-1].text == rig.said[-1] == "The sum is 5."


async def test_filler_for_a_further_call_is_not_taken_for_the_first_result(rig):
    rig.server.filler_delays = (0, 0)
    rig.model.reports.append(calling(call("look_up"), text=FILLER))
    rig.types("Add them", calling(ADD))
    await rig.sees("done look_up")
    await rig.settles()
    heard = " ".join(rig.said)
    assert (heard.count("The sum is 5."), FILLER in heard) == (1, False)


@pytest.mark.parametrize("spoken", [False, True])
async def test_a_model_that_chooses_not_to_answer_is_asked_once_more(rig, spoken):
    rig.model.answers.extend([Reply(""), Reply("Hello.")])
    await rig.says("Hello") if spoken else rig.types("Hello")
    await rig.settles()
    assert (rig.said, problems(rig)) == (["Hello."], [])
    assert rig.model.seen[-1][-1] == ("note", prompts.app_note(prompts.ANSWER_NOW))


async def test_a_model_that_never_begins_a_reply_is_reported():
    async with cloud_rig("gemini", reaction=1) as rig:
        await chat(rig, "cats")
        rig.server.session.handle = lambda message: None
        rig.types("Hello")
        await rig.until(lambda: problems(rig))
        assert problems(rig) == [SILENT]


@pytest.mark.parametrize(
    ("habit", "value"),
    [("lingers", True), ("ends_turns_of_calls", False), ("marks_transcript_end", False)],
)
async def test_a_conversation_survives_other_ways_to_end_a_turn(rig, habit, value):
    setattr(rig.server, habit, value)
    await rig.says("Add two and three", calling(ADD, text="Right."))
    await rig.settles()
    await start_backup(rig)
    rig.release("back_up")
    await rig.settles()
    assert rig.trace == ["started add", *told("add"), *HELD, *told("back_up")]
    assert of_type(rig.events, UserSaid)[0].text == "Add two and three"
    assert rig.said[:3] == ["Right.", "The sum is 5.", "Backing up."]


async def test_a_result_that_a_cough_breaks_off_is_told_again(rig):
    await start_backup(rig)
    rig.server.stalls = True
    rig.release("back_up")
    await rig.server.until(
        lambda: (
            "Copied" in rig.server.session.known[-1][1]
            and rig.server.session.known[-1][0] == "assistant"
        )
    )
    rig.server.stalls = False
    await rig.says("")
    await rig.sees("result back_up completed")
    assert "backup disk" in rig.said[-1]


async def test_a_late_transcript_is_shown_and_not_answered_again():
    async with cloud_rig("gemini", transcript=0.01) as rig:
        rig.server.transcribes = False
        rig.model.transcripts.append("Hello")
        rig.audio.begin_speaking()
        rig.audio.stop_speaking()
        await rig.until(lambda: rig.said)
        rig.server.session.emit(inputTranscription={"text": "Hello"})
        await rig.until(lambda: of_type(rig.events, UserSaid))
        await rig.settles()
        assert len(rig.said) == 1


async def test_a_wrong_argument_gets_one_error_output(rig):
    rig.types("Add", calling(call("add", a="two", b=3)))
    await rig.settles()
    [answer] = tool_texts(await rig.model_knows())
    assert ("integer" in answer, rig.runs["add"]) == (True, 0)


@pytest.mark.parametrize(
    ("code", "reason", "words"),
    [
        (1007, "API key not valid. Please pass a valid API key.", "did not accept the key"),
        (1011, "You exceeded your current quota, please check your plan", "no quota"),
        (1008, "models/x is not found for API version v1beta", "does not offer this model"),
        (1011, "Resource has been exhausted (e.g. check quota).", "no quota"),
        (1011, "RESOURCE_EXHAUSTED", "no quota"),
        (1008, "", "does not offer this model"),
        (1007, "Something new", "Something new"),
    ],
)
async def test_a_refused_setup_is_final(rig, code, reason, words):
    async def refuse(session):
        session.handle = lambda message: session.close(code, reason)

    rig.server.on_connect = refuse
    rig.types("Hello")
    await rig.settles()
    [message] = problems(rig)
    assert (words in message, len(rig.server.sessions)) == (True, 1)


def declared(properties):
    result = declaration(ToolSpec("f", "Do", {"type": "object", "properties": properties}))
    check_declaration(result)
    return result


@pytest.mark.parametrize(
    ("schema", "reduced"),
    [
        ({"const": "a"}, {"type": "STRING", "enum": ["a"]}),
        ({"type": ["string", "null"]}, {"type": "STRING", "nullable": True}),
        (
            {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": None, "description": "D"},
            {"type": "INTEGER", "nullable": True, "description": "D"},
        ),
        (
            {"oneOf": [{"type": "integer"}, {"type": "boolean"}]},
            {"anyOf": [{"type": "INTEGER"}, {"type": "BOOLEAN"}]},
        ),
        ({"enum": [1, 2]}, {"type": "INTEGER", "description": '(JSON Schema: {"enum": [1, 2]})'}),
        (
            {"type": "number", "exclusiveMinimum": 0, "maximum": 9},
            {
                "type": "NUMBER",
                "maximum": 9,
                "description": '(JSON Schema: {"exclusiveMinimum": 0})',
            },
        ),
        (
            {"type": "array", "prefixItems": [{"type": "number"}] * 2, "maxItems": 2},
            {"type": "ARRAY", "items": {"type": "NUMBER"}, "maxItems": 2},
        ),
        ({"type": "array", "items": {}}, {"type": "ARRAY", "items": {"type": "STRING"}}),
        ({"type": "object", "additionalProperties": True}, {"type": "OBJECT"}),
        ({"allOf": [{"type": "boolean"}]}, {"type": "BOOLEAN"}),
    ],
)
def test_schemas_are_reduced(schema, reduced):
    assert declared({"default": schema})["parameters"]["properties"] == {"default": reduced}


def test_parameters_are_left_out_if_there_are_none_and_odd_names_go_as_json_schema():
    assert "parameters" not in declared({})
    assert "größe" in declared({"größe": {"type": "string"}})["parametersJsonSchema"]["properties"]
