"""Where speech and slow work overlap. Every engine must give the same tool and reply events."""

from meanwhile import AssistantSaid, ToolCallUpdated, ToolReplyUpdated
from tests.conformance.rig import call, calling
from tests.conformance.test_calls import ADD, told, tool_texts
from tests.fakes.scripted_model import Reply
from tests.support.trace import of_type

HELD = ["started back_up", "holding back_up scheduled", "holding back_up completed"]
CUT_OFF = ["started book", "done book", "result book scheduled", "result book interrupted"]
LONG = "One two three four five six seven eight nine ten eleven twelve thirteen fourteen."


async def start_backup(rig):
    await rig.says("Back up my photos", calling(call("back_up")))
    await rig.sees("holding back_up completed")


async def hear_part_of_booking(rig, share):
    rig.audio.limit = share
    rig.release("book")
    rig.types("Book it", calling(call("book")))
    await rig.reaches("speaking")


async def interrupt(rig, text, answer=None):
    rig.audio.begin_speaking()
    rig.audio.limit = 1
    await rig.finishes_saying(text, answer)


async def test_holding_phrase_then_another_question_then_the_result(rig):
    await start_backup(rig)
    await rig.says("What is the capital of France?", Reply("Paris."))
    await rig.until(lambda: "Paris." in rig.said)
    rig.release("back_up")
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up")]
    assert rig.said[:2] == ["Backing up.", "Paris."]
    assert "Copied 42 files" in rig.said[2]


async def test_another_call_runs_meanwhile(rig):
    await start_backup(rig)
    await rig.says("Add two and three", calling(ADD))
    await rig.sees("result add completed")
    rig.release("back_up")
    await rig.settles()
    assert rig.trace == [*HELD, "started add", *told("add"), *told("back_up")]


async def test_a_question_does_not_wait_for_an_open_call(rig):
    rig.types("Book it", calling(call("book")))
    await rig.sees("started book")
    await rig.says("Hello", Reply("Hello."))
    await rig.until(lambda: rig.said == ["Hello."])
    rig.release("book")
    await rig.settles()
    assert rig.trace == ["started book", *told("book")]


async def test_a_holding_phrase_is_dropped_once_the_result_is_in(rig):
    rig.audio.limit = 0
    rig.types("Back up", calling(call("back_up")))
    await rig.sees("holding back_up scheduled")
    rig.release("back_up")
    await rig.sees("holding back_up skipped")
    rig.audio.play_on()
    await rig.settles()
    done, *reply = told("back_up")
    assert rig.trace == [*HELD[:2], done, "holding back_up skipped", *reply]
    assert len(rig.said) == 1


async def test_speech_stops_the_holding_phrase_and_the_tool_carries_on(rig):
    rig.audio.limit = 0.5
    rig.types("Back up", calling(call("back_up")))
    await rig.reaches("speaking")
    await interrupt(rig, "Hello", Reply("Hello."))
    await rig.until(lambda: "Hello." in rig.said)
    rig.release("back_up")
    await rig.settles()
    assert rig.trace == [*HELD[:2], "holding back_up interrupted", *told("back_up")]


async def test_only_the_newest_progress_is_spoken(rig):
    await start_backup(rig)
    rig.report_progress("Copying music", "Copying photos")
    await rig.sees("running back_up", times=2)
    rig.advance(6)
    await rig.sees("progress back_up completed")
    assert rig.said == ["Backing up.", "Copying photos."]
    newest = of_type(rig.events, ToolCallUpdated)[-1]
    assert of_type(rig.events, ToolReplyUpdated)[-1].update_ids == (newest.id,)


async def test_a_result_waits_for_the_answer_to_what_the_user_is_saying(rig):
    await start_backup(rig)
    rig.audio.begin_speaking()
    rig.release("back_up")
    await rig.sees("done back_up")
    assert rig.trace[-1] == "done back_up"
    await rig.finishes_saying("Hello", Reply("Hello."))
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up")]
    assert rig.said[1] == "Hello."


async def test_a_result_follows_a_cough(rig):
    await start_backup(rig)
    rig.audio.begin_speaking()
    rig.release("back_up")
    await rig.sees("done back_up")
    await rig.finishes_saying("")
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up")]
    assert len(rig.said) == 2


async def test_a_reply_resumes_after_a_cough(rig):
    await hear_part_of_booking(rig, 0.3)
    await interrupt(rig, "")
    await rig.settles()
    assert rig.trace == ["started book", *told("book")]


async def test_thanks_dismisses_a_result(rig):
    await hear_part_of_booking(rig, 0.3)
    await interrupt(rig, "Thanks.")
    await rig.settles()
    assert (rig.trace, rig.runs["book"], len(rig.said)) == (CUT_OFF, 1, 1)
    conversation = await rig.model_knows()
    assert conversation.count(("call", "book")) == 1
    assert ["is booked" in text for text in tool_texts(conversation)] == [True]


async def test_thanks_while_the_tool_runs_loses_nothing(rig):
    rig.audio.limit = 0.5
    rig.types("Book it", calling(call("book"), text="I am booking that now."))
    await rig.reaches("speaking")
    await interrupt(rig, "Thanks.")
    rig.release("book")
    await rig.settles()
    assert (rig.trace, rig.runs["book"]) == (["started book", *told("book")], 1)
    assert sum("is booked" in text for text in tool_texts(await rig.model_knows())) == 1


async def test_an_interrupted_result_is_offered_again(rig):
    await hear_part_of_booking(rig, 0.7)
    await interrupt(rig, "Hello", Reply("Hello."))
    await rig.settles()
    assert rig.trace == [*CUT_OFF, *told("book")[1:]]
    assert rig.said[1] == "Hello."
    assert "by the window" in rig.said[2]


async def test_a_result_that_was_mostly_heard_is_not_said_again(rig):
    await hear_part_of_booking(rig, 0.9)
    await interrupt(rig, "Hello", Reply("Hello."))
    await rig.settles()
    assert rig.trace == CUT_OFF
    assert of_type(rig.events, ToolReplyUpdated)[-1].heard


async def test_after_two_tries_a_result_waits_for_replay(rig):
    await hear_part_of_booking(rig, 0.3)
    rig.model.answers.append(Reply(""))  # one engine asks a silent model twice
    await rig.says("Hello", Reply(""))
    await rig.sees("result book scheduled", times=2)
    rig.model.answers.clear()
    await rig.reaches("speaking")
    await interrupt(rig, "Hello again", Reply("Hello."))
    await rig.settles()
    assert rig.trace == [*CUT_OFF, *CUT_OFF[2:]]
    assert not of_type(rig.events, ToolReplyUpdated)[-1].will_retry
    rig.session.replay(rig.call_id("book"))
    await rig.settles()
    assert (rig.trace[-1], rig.runs["book"]) == ("result book completed", 1)
    assert "by the window" in rig.said[-1]


async def test_the_stop_button_dismisses_a_result(rig):
    await hear_part_of_booking(rig, 0.3)
    rig.session.stop()
    await rig.settles()
    assert rig.trace == CUT_OFF


async def test_the_model_knows_only_what_was_heard(rig):
    rig.audio.limit = 0.2
    rig.types("Count", Reply(LONG))
    await rig.reaches("speaking")
    await interrupt(rig, "Hello", Reply("Hello."))
    await rig.settles()
    cut = of_type(rig.events, AssistantSaid)[0]
    assert (cut.text, cut.interrupted) == ("One two three", True)
    conversation = await rig.model_knows()
    was_told = any(role == "note" and '"One two three"' in text for role, text in conversation)
    assert was_told or not any("seven" in text for _, text in conversation)


async def test_a_call_made_on_half_a_sentence_never_runs(rig):
    rig.model.awake.clear()
    await rig.says("Add two and", calling(call("add", a=2, b=0)))
    await rig.model_is_asked()
    rig.audio.begin_speaking()
    rig.model.awake.set()
    await rig.finishes_saying("three", calling(ADD))
    await rig.settles()
    assert rig.trace == ["started add", *told("add")]
    assert "The sum is 5." in rig.said[0]
    said_by_user = " ".join(text for role, text in rig.model.seen[-1] if role == "user")
    assert said_by_user == "Add two and three"


async def test_cancelling_by_button(rig):
    await start_backup(rig)
    rig.session.cancel(rig.call_id("back_up"))
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up", "cancelled")]
    assert rig.said[-1] == "I cancelled back up."


async def test_cancelling_by_voice_needs_no_model(rig):
    await start_backup(rig)
    await rig.says("Cancel the backup.")
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up", "cancelled")]
    assert rig.said == ["Backing up.", "I cancelled back up."]


async def test_stop_ends_speech_but_no_call(rig):
    await start_backup(rig)
    rig.audio.limit = 0.2
    rig.types("Count", Reply(LONG))
    await rig.reaches("speaking")
    await interrupt(rig, "Stop.")
    await rig.reaches("listening")
    rig.release("back_up")
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up")]
    assert len(rig.said) == 3


async def test_status_is_told_by_code(rig):
    await start_backup(rig)
    await rig.says("What's running?")
    await rig.until(lambda: len(rig.said) == 2)
    assert rig.said[1] == "Still running: back up."
