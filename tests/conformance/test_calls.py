"""Calls and their results. Every engine must give the same tool and reply events."""

from meanwhile import Problem, ToolCallStarted, ToolCallUpdated
from tests.conformance.rig import call, calling
from tests.fakes.scripted_model import Reply
from tests.support.trace import of_type

ADD = call("add", a=2, b=3)


def told(name, status="done"):
    return [f"{status} {name}", f"result {name} scheduled", f"result {name} completed"]


def tool_texts(conversation):
    return [text for role, text in conversation if role == "tool"]


async def test_a_typed_question_is_answered(rig):
    rig.types("Hello", Reply("Hello to you."))
    await rig.settles()
    assert (rig.said, rig.trace) == (["Hello to you."], [])
    assert rig.model.seen == [[("user", "Hello")]]


async def test_a_spoken_question_is_answered(rig):
    await rig.says("Hello", Reply("Hello to you."))
    await rig.settles()
    assert await rig.model_knows() == [("user", "Hello"), ("assistant", "Hello to you.")]


async def test_messages_typed_ahead_each_get_their_answer(rig):
    rig.types("Add two and three", calling(ADD))
    rig.types("And hello", Reply("Hello."))
    await rig.settles()
    assert rig.trace == ["started add", *told("add")]
    assert rig.said[1:] == ["Hello."]


async def test_a_quick_call_has_a_reply(rig):
    await rig.says("Add two and three", calling(ADD))
    await rig.settles()
    assert rig.trace == ["started add", *told("add")]
    assert of_type(rig.events, ToolCallStarted)[0].arguments == {"a": 2, "b": 3}
    assert "The sum is 5." in rig.said[0]


async def test_the_model_gets_the_result_instruction(rig):
    rig.model.reports.append(Reply("She lives in Oslo."))
    rig.types("Where is Ada?", calling(call("look_up")))
    await rig.settles()
    assert rig.trace == ["started look_up", *told("look_up")]
    assert rig.said == ["She lives in Oslo."]
    [answer] = tool_texts(await rig.model_knows())
    assert answer.index("Oslo") < answer.index("Say only the city.")


async def test_a_sentence_that_comes_with_a_call_is_heard_once_and_first(rig):
    rig.types("Add two and three", calling(ADD, text="Let me add those."))
    await rig.settles()
    assert rig.trace == ["started add", *told("add")]
    assert [text.count("Let me add those.") for text in rig.said] == [1, 0]
    assert (await rig.model_knows())[1:4] == [
        ("assistant", "Let me add those."),
        ("call", "add"),
        ("tool", "The sum is 5."),
    ]


async def test_results_that_come_together_merge(rig):
    rig.release("book")
    rig.types("Add two and three, and book", calling(ADD, call("book")))
    await rig.settles()
    assert sorted(rig.trace[:4]) == ["done add", "done book", "started add", "started book"]
    assert rig.trace[4:] == ["result add+book scheduled", "result add+book completed"]
    [reply] = rig.said
    assert (reply.count("sum is 5"), reply.count("table is booked")) == (1, 1)
    assert len(tool_texts(await rig.model_knows())) == 2


async def test_a_quick_result_does_not_wait_for_a_slow_one(rig):
    rig.types("Add two and three, and book", calling(ADD, call("book")))
    await rig.sees("done add")
    await rig.sees("started book")
    rig.advance(0.5)
    await rig.sees("result add completed")
    rig.release("book")
    await rig.settles()
    assert rig.trace[3:] == [*told("add")[1:], *told("book")]
    assert ["table is booked" in text for text in rig.said] == [False, True]
    assert ["sum is 5" in text for text in rig.said] == [True, False]


async def test_a_slow_call_goes_to_the_background_and_its_result_is_known_once(rig):
    rig.types("Book it", calling(call("book")))
    await rig.sees("started book")
    rig.advance(1)
    await rig.reaches("listening")
    rig.release("book")
    await rig.settles()
    assert rig.trace == ["started book", *told("book")]
    assert ["is booked" in text for text in tool_texts(await rig.model_knows())] == [False, True]


async def test_an_exception_is_told(rig):
    rig.types("Explode", calling(call("explode")))
    await rig.settles()
    assert rig.trace == ["started explode", *told("explode", "error")]
    assert "disk is on fire" in rig.said[0]
    [answer] = tool_texts(await rig.model_knows())
    assert "disk is on fire" in answer


async def test_a_timeout_is_told(rig):
    rig.types("Hang", calling(call("hang")))
    await rig.settles()
    assert rig.trace == ["started hang", *told("hang", "error")]
    assert len(tool_texts(await rig.model_knows())) == 1


async def test_an_unknown_tool_is_named(rig):
    rig.types("Fly", calling(call("fly")))
    await rig.settles()
    assert rig.trace == ["started fly", *told("fly", "error")]
    [answer] = tool_texts(await rig.model_knows())
    assert "fly" in answer


async def test_a_model_that_keeps_calling_is_stopped(rig):
    rig.model.reports.extend([calling(call("fly"))] * 10)
    rig.types("Fly", calling(call("fly")))
    await rig.settles()
    assert rig.trace.count("started fly") == 3
    assert rig.trace[-1] == "result fly completed"
    assert rig.said == ["Sorry, I have no tool for fly."]


async def test_bad_arguments_can_be_corrected(rig):
    rig.model.reports.append(calling(ADD))
    rig.types("Add", calling(call("add", a="two", b=3)))
    await rig.settles()
    assert rig.trace[:4] == ["started add", "error add", "result add scheduled", "started add"]
    assert sorted(rig.trace[4:-2]) == ["done add", "result add skipped"]
    assert rig.trace[-2:] == told("add")[1:]
    assert rig.runs["add"] == 1
    assert "integer" in of_type(rig.events, ToolCallUpdated)[0].message


async def test_a_result_that_leads_to_another_call_is_still_told(rig):
    rig.model.reports.append(calling(ADD))
    rig.types("Look her up, then add two and three", calling(call("look_up")))
    await rig.settles()
    assert rig.trace[-1] == "result look_up+add completed"
    [reply] = rig.said
    assert "Oslo" in reply
    assert "sum is 5" in reply


async def test_a_result_that_the_model_will_not_say_is_said_by_code(rig):
    rig.model.reports.append(Reply(""))
    rig.types("Where is Ada?", calling(call("look_up")))
    await rig.settles()
    assert rig.trace[-1] == "result look_up completed"
    assert rig.said == ["name: Ada; city: Oslo."]


async def test_asking_again_for_a_running_call_runs_nothing(rig):
    rig.types("Back up", calling(call("back_up")))
    await rig.sees("holding back_up completed")
    rig.types("Well?", calling(call("back_up")))
    await rig.until(lambda: len(rig.said) == 2)
    rig.release("back_up")
    await rig.settles()
    assert (rig.runs["back_up"], rig.trace.count("started back_up")) == (1, 1)
    assert "still running" in rig.said[1]


async def test_a_new_tool_reaches_a_live_conversation(rig):
    rig.types("Hello", Reply("Hello."))
    await rig.settles()
    rig.tools.action("Greet", name="greet")(lambda: "Good morning.")
    await rig.model_knows()
    rig.types("Greet me", calling(call("greet")))
    await rig.settles()
    assert "greet" in rig.model.tool_names
    assert rig.trace == ["started greet", *told("greet")]
    assert rig.model.seen[-1][:2] == [("user", "Hello"), ("assistant", "Hello.")]


async def test_a_failed_answer_is_reported_and_the_next_turn_works(rig):
    rig.types("Hello", Reply(fails=True))
    await rig.settles()
    assert [problem.source for problem in of_type(rig.events, Problem)] == ["reply"]
    assert (await rig.model_knows())[0] == ("user", "Hello")


async def test_shutdown_ends_a_running_call(rig):
    rig.types("Back up", calling(call("back_up")))
    await rig.sees("holding back_up completed")
    await rig.session.__aexit__()
    assert rig.trace[3:] == [
        "cancelled back_up",
        "result back_up scheduled",
        "result back_up skipped",
    ]
