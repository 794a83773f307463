"""Cases that need a clock or an exact order. tests/conformance has those that engines share."""

import pytest

from meanwhile import AssistantSaid, Problem, ProblemSolved, StateChanged, ToolReplyUpdated
from meanwhile.core.conductor import commands, facts, stock_replies
from meanwhile.core.model_history import CallAnswer, ModelCall, UserWords
from tests.agent.core.conductor.world import World
from tests.support.trace import of_type


@pytest.fixture
def world():
    return World()


def entries(world, kind):
    return [entry for entry in world.history.entries if isinstance(entry, kind)]


def cancelled(world):
    return [out.call_id for out in world.outputs if isinstance(out, commands.CancelCall)]


def test_states_follow_a_turn(world):
    world.user_says("Hello")
    world.speak_through()
    world.feed(facts.MicrophoneChanged(False))
    assert [event.state for event in of_type(world.events, StateChanged)] == [
        "starting", "listening", "hearing", "thinking", "speaking", "listening", "muted",
    ]  # fmt: skip


def test_a_call_goes_to_the_background_after_a_second(world):
    world.start("add")
    world.wait(0.99)
    assert entries(world, CallAnswer) == []
    world.wait(0.02)
    assert [answer.final for answer in entries(world, CallAnswer)] == [False]
    assert world.trace == ["started add"]


def test_holding_phrases_that_wait_merge(world):
    world.user_says("Do both")
    world.model_calls("back_up")
    world.model_calls("scan")
    world.model_finishes()
    assert world.speech.request.text == f"{stock_replies.HOLDING[0]} Scanning."
    assert world.trace[-1] == "holding back_up+scan scheduled"


def test_a_merged_holding_phrase_keeps_the_part_that_is_still_true(world):
    world.user_says("Do both")
    first = world.model_calls("back_up").call_id
    world.model_calls("scan")
    world.model_finishes()
    world.end(first)
    world.speak_through()
    assert world.speech.request.text == "Scanning."


def test_holding_phrases_wait_for_the_user_and_do_not_pile_up(world):
    call_id = world.start("back_up")
    for _ in range(3):
        world.user_starts()
        world.wait(1)
        assert world.gate is None
        world.user_ends("Hello")
    while world.speech:
        world.speak_through()
    assert world.trace.count("holding back_up completed") == 1
    assert call_id in world.running


def test_a_paused_holding_phrase_does_not_resume_once_the_result_is_in(world):
    call_id = world.start("back_up")
    world.speak_through(0.3)
    world.user_starts()
    world.end(call_id)
    world.user_ends("")
    assert world.trace[-2:] == ["holding back_up interrupted", "result back_up scheduled"]


def test_paused_progress_gives_way_to_newer(world):
    call_id = world.start("back_up")
    world.speak_through()
    world.feed(facts.CallProgressed(call_id, "Music"))
    world.wait(6)
    world.user_starts()
    world.feed(facts.CallProgressed(call_id, "Photos"))
    assert of_type(world.events, ToolReplyUpdated)[-1].reason == "newer progress came"


def test_a_minute_of_steady_progress_is_all_shown_and_spoken_four_times(world):
    call_id = world.start("back_up")
    for step in range(60):
        if world.speech:
            world.speak_through()
        world.feed(facts.CallProgressed(call_id, f"File {step}", step / 60))
        world.wait(1)
    assert world.trace.count("running back_up") == 60
    assert world.trace.count("progress back_up completed") == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"room": "kit', "not valid JSON"),
        ("[1, 2]", "not an object"),
        ('{"n": NaN}', "NaN"),
        ('{"s": "\\ud800"}', "not valid JSON"),
    ],
)
def test_unreadable_arguments_run_nothing_and_leave_a_sound_history(world, arguments, cause):
    world.start("add", arguments)
    assert (world.running, world.trace[:2]) == ({}, ["started add", "error add"])
    assert entries(world, ModelCall)[0].arguments == "{}"
    assert cause in entries(world, CallAnswer)[0].text


def test_a_call_held_for_a_cough_runs_after_it(world):
    world.user_says("Back up")
    world.user_starts()
    world.model_calls("back_up")
    world.model_finishes()
    assert not world.running
    world.user_ends("")
    assert world.trace == ["started back_up", "holding back_up scheduled"]


def test_a_model_that_repeats_the_call_it_should_report_runs_nothing(world):
    world.end(world.start("add"))
    world.model_calls("add")
    world.model_finishes()
    assert not world.running
    assert world.speech.request.text == "It worked."


def test_the_user_may_repeat_a_call_over_its_result(world):
    world.end(world.start("add"))
    world.speak_through(0.3)
    assert world.start("add") in world.running


def test_a_question_over_a_result_does_not_repeat_its_action(world):
    world.end(world.start("add"))
    world.speak_through(0.1)
    world.user_says("Is that done?")
    world.model_calls("add")
    world.model_finishes()
    assert (world.running, world.trace[-1]) == ({}, "result add scheduled")


def test_thanks_for_another_answer_keeps_a_second_offer(world):
    world.end(world.start("add"))
    world.speak_through(0.3)
    world.user_says("What time is it?")
    world.speak_through(0.9)
    world.user_says("Thanks.")
    assert world.speech.request.again


def test_cancel_that_over_another_calls_result_cancels_nothing_and_says_so(world):
    world.start("back_up")
    world.speak_through()
    world.end(world.start("add"))
    world.speak_through(0.3)
    world.user_says("Cancel that.")
    assert (cancelled(world), world.speech.request.text) == ([], stock_replies.TOO_LATE)


def test_a_failed_answer_is_not_dead_air_and_its_problem_stays(world):
    world.user_says("Hello")
    world.feed(facts.SpeechFailed(world.speech.id, "No model.", has_voice=True))
    assert world.speech.request.text == stock_replies.COULD_NOT_ANSWER
    world.speak_through()
    assert not of_type(world.events, ProblemSolved)


def test_a_chain_of_successful_calls_has_an_end(world):
    world.end(world.start("add"))
    for step in range(20):
        if isinstance(world.speech.request, commands.Report):
            call_id = world.model_calls("add", {"step": step}).call_id
            world.model_finishes()
            if call_id in world.running:
                world.end(call_id)
    assert world.trace.count("started add") == 8


def test_cancel_that_takes_the_latest_call(world):
    world.start("scan")
    latest = world.start("back_up")
    world.user_says("Cancel that.")
    assert cancelled(world) == [latest]


def test_cancel_that_takes_back_a_request_that_is_not_yet_a_call(world):
    world.start("scan")
    world.user_says("Back up my photos")
    world.user_says("No, cancel that.")
    assert cancelled(world) == []
    assert world.speech.request.text == stock_replies.NOT_STARTED


def test_cancelling_asks_which_when_two_calls_fit(world):
    world.start("back_up", {"folder": "photos"})
    music = world.start("back_up", {"folder": "music"})
    world.user_says("Cancel the backup.")
    assert cancelled(world) == []
    assert "back up photos; back up music" in world.speech.request.text
    world.user_says("Cancel the music backup.")
    assert cancelled(world) == [music]


def test_cancel_everything(world):
    calls = [world.start("scan"), world.start("back_up")]
    world.user_says("Stop everything!")
    assert cancelled(world) == calls


@pytest.mark.parametrize("text", ["Cancel my dentist appointment.", "Stop the music.", "Thanks."])
def test_phrases_that_concern_nothing_under_way_go_to_the_model(world, text):
    world.start("back_up")
    world.speak_through()
    world.user_says(text)
    assert isinstance(world.speech.request, commands.Answer)
    assert (cancelled(world), entries(world, UserWords)[-1]) == ([], UserWords(text))


def test_thanks_does_not_take_back_a_request(world):
    world.user_says("Back up my photos.")
    world.user_says("Thanks.")
    assert isinstance(world.speech.request, commands.Answer)


@pytest.mark.parametrize(
    "murmur", ["Mm-hmm.", "Mm-hmm, mm-hmm.", "Uh-huh, okay.", "Ahem.", "Oh, I see.", "Yeah."]
)
def test_a_murmur_does_not_end_a_reply(world, murmur):
    world.user_says("Tell me a story")
    world.speak_through(0.3)
    story = world.speech.id
    world.user_says(murmur)
    assert world.gate == story


def test_a_yes_after_a_question_is_a_turn_even_in_mid_reply(world):
    world.user_says("Is my alarm on?")
    world.model_speaks("Shall I cancel it? It rings at seven every day, and at nine on Sundays.")
    world.model_finishes()
    world.play(0.6)
    question = world.speech.id
    world.user_says("Yes.")
    assert world.speech.id != question


@pytest.mark.parametrize(("share", "words"), [(0.9, "Yeah."), (0.3, "Okay, now the weather.")])
def test_a_late_yeah_or_more_than_a_nod_is_a_turn(world, share, words):
    world.user_says("Tell me a story")
    world.speak_through(share)
    story = world.speech.id
    world.user_says(words)
    assert world.speech.id != story
    assert isinstance(world.speech.request, commands.Answer)


def test_with_no_speaker_a_result_is_shown_and_not_called_heard(world):
    world.end(world.start("add"))
    world.speak_through(0)
    world.feed(facts.PlaybackEnded(world.speech.id, audible=False))
    reply = of_type(world.events, ToolReplyUpdated)[-1]
    assert (reply.status, reply.reason, reply.heard) == ("skipped", "no speaker", False)
    assert of_type(world.events, AssistantSaid)[-1].text == "One two three four five."


def test_a_lost_transcript_does_not_hold_the_floor_for_ever(world):
    call_id = world.start("add")
    world.user_starts()
    world.feed(facts.UserStopped(world.turn))
    world.end(call_id)
    world.wait(31)
    assert world.trace[-1] == "result add scheduled"


def test_a_model_that_hangs_is_reported_until_it_answers_again(world):
    world.user_says("Hello")
    world.wait(181)
    assert "stopped answering" in of_type(world.events, Problem)[0].message
    world.user_says("Hello")
    world.speak_through()
    assert len(of_type(world.events, ProblemSolved)) == 1


def test_an_answer_cut_by_a_dropped_link_is_asked_for_again(world):
    world.user_says("Hello")
    world.feed(facts.LinkChanged("reconnecting"))
    world.feed(facts.SpeechFailed(world.speech.id, "dropped", temporary=True))
    assert world.speech is None
    world.feed(facts.LinkChanged("ready"))
    assert isinstance(world.speech.request, commands.Answer)


def test_nothing_is_said_while_the_user_dictates_and_nothing_is_lost(world):
    world.feed(facts.DictationChanged(True))
    world.feed(facts.RemarkWanted("The tea is ready."))
    world.feed(facts.EngineChanged(True))
    world.feed(facts.LinkChanged("ready"))
    world.wait(600)
    assert (world.speech, of_type(world.events, StateChanged)[-1].state) == (None, "dictating")
    world.feed(facts.DictationChanged(False))
    assert world.speech.request.text == "The tea is ready."
