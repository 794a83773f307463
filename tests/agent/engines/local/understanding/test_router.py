"""What is settled before the language model is asked, and what it is then given."""

import json
from dataclasses import replace

import pytest

from meanwhile.core.conductor.commands import Report, Result
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    LateResult,
    ModelCall,
    UserWords,
)
from meanwhile.engines.local.parts import RequestedCall
from meanwhile.engines.local.speaking import pieces_of
from meanwhile.engines.local.understanding.router import SCRIPT_TOOLS, Router
from meanwhile.tools.script_tools import job_tools
from tests.support.prompts import BACK_UP, collect, prompt, report_of, tool
from tests.support.sample_tools import LIST_ADD, REMIND, TOOLS, VOLUME

FILLERS = [tool(f"tool_{n}", f"Handle g{n}x", text=str) for n in range(200)]
PHOTOS = ("back_up", {"folder": "photos"})


class SharedWords:
    """Stands in for the embedder."""

    def closeness(self, words, tools):
        said = set(words.lower().split())
        return {t.name: len(said & set(t.description.lower().split())) / 10 for t in tools}


class Model:
    def __init__(self):
        self.replies, self.prompts = [], []

    async def generate(self, request):
        self.prompts.append(request)
        for piece in self.replies.pop(0) if self.replies else ["Hello."]:
            yield piece


class Talk:
    """A conversation in which every call succeeds."""

    def __init__(self, *extra, most_in_full=None):
        self.model, self.history, self.tools = Model(), [], (*TOOLS, *extra)
        self.router = Router(self.model, SharedWords(), most_in_full)

    async def say(self, words, *reply):
        """`reply` is the model's, if it is asked: text, and calls as names and arguments."""
        pieces = [p if isinstance(p, str) else RequestedCall(p[0], json.dumps(p[1])) for p in reply]
        self.model.replies = [pieces] if pieces else []
        self.history.append(words)
        text, calls = await collect(self.router.generate(prompt(*self.history, tools=self.tools)))
        if text:
            self.history.append(AssistantWords(str(len(self.history)), "answer", text))
        for name, arguments in calls:
            self.history += [ModelCall("1", name, arguments), CallAnswer("1", name, "Done.")]
        return [(name, json.loads(arguments)) for name, arguments in calls] or text.strip()

    async def after_result(self, report=None, **options):
        """What comes of the last call's result, where the model would call again."""
        self.model.replies = [[RequestedCall("clock", "{}")]]
        request = prompt(*self.history, tools=self.tools)
        report = report or report_of("Done.", allow_calls=True)
        return await collect(self.router.generate(replace(request, report=report, **options)))


async def test_a_phrase_needs_no_model_and_what_it_lacks_is_asked_for():
    talk = Talk()
    assert await talk.say("Mute.") == [("volume", {"level": 0})]
    assert await talk.say("Set a timer.") == "Can you tell me how long it runs?"
    assert (talk.router.decision.by, talk.router.decision.asks["missing"]) == ("phrase", "length")
    assert await talk.say("Um, ten minutes, please.") == [("timer", {"length": "ten minutes"})]
    assert not talk.model.prompts


async def test_two_missing_arguments_are_asked_for_in_turn():
    talk = Talk()
    talk.tools = (replace(REMIND, phrases=(("set a reminder", {}),)),)
    assert await talk.say("Set a reminder") == "What is the text?"
    assert await talk.say("Note that Tom is away.") == "For what time?"
    arguments = {"text": "Note that Tom is away", "when": "tomorrow at 9"}
    assert await talk.say("Um, tomorrow at 9") == [("remind", arguments)]


@pytest.mark.parametrize(
    ("between", "words", "outcome"),
    [
        ([], "No.", "Hello."),
        ([], "Don't bother.", "Hello."),
        ([], "Who wrote Hamlet then?", "Hello."),
        ([], "Volume to ten percent", [("volume", {"level": 10})]),
        ([UserWords("never mind", handled=True)], "Zebras", "Hello."),
        ([], "Zebras", [("list_add", {"items": ["Zebras"]})]),
    ],
)
async def test_only_an_answer_fills_the_argument(between, words, outcome):
    talk = Talk()
    talk.tools = (VOLUME, replace(LIST_ADD, phrases=(("add to the list", {}),)))
    assert await talk.say("Add to the list") == "Can you tell me what to add?"
    talk.history += between
    assert await talk.say(words) == outcome


async def test_a_question_that_was_repeated_is_still_open():
    talk = Talk()
    question = await talk.say("Set a timer.")
    talk.history += [UserWords("Pardon?", handled=True), AssistantWords("a", "answer", question)]
    assert await talk.say("Ten minutes") == [("timer", {"length": "Ten minutes"})]


@pytest.mark.parametrize("words", ["Please, do not mute", "Don't run my tea time script."])
async def test_dont_is_left_to_the_model(words):
    assert await Talk(*job_tools(["tea time"])).say(words) == "Hello."


async def test_a_tools_output_is_never_a_phrase():
    talk = Talk()
    history = ["Zebras", ModelCall("1", "f", "{}"), LateResult("1", "f", "Mute")]
    for report in (None, report_of("Mute")):
        request = prompt(*history, tools=TOOLS, report=report)
        assert await collect(talk.router.generate(request)) == ("Hello.", [])


async def test_a_phrases_call_is_exact_unless_no_call_is_allowed():
    router, request = Talk().router, prompt("Mute", tools=TOOLS)
    assert [call.certainty async for call in router.generate(request)] == ["exact"]
    assert await collect(router.generate(replace(request, allow_calls=False))) == ("Hello.", [])


async def test_a_saved_script_is_run_by_its_name():
    talk = Talk(*job_tools(["tea time"]))
    assert await talk.say("Run my tea time script.") == [("saved_script_run", {"name": "tea time"})]
    assert await talk.say("Is it tea time?") == "Hello."


async def test_the_model_may_go_on_from_the_result_of_its_own_call():
    talk = Talk(BACK_UP)
    assert await talk.say("Copy my photos, then tell the time", PHOTOS) == [PHOTOS]
    assert talk.router.decision.by == "model"
    assert await talk.after_result(calls_only=True) == ("", [("clock", "{}")])


async def test_words_that_once_answered_a_phrases_question_may_later_begin_a_chain():
    talk = Talk(BACK_UP)
    await talk.say("Set a timer.")
    await talk.say("Ten minutes")
    await talk.say("Hello")
    assert await talk.say("Ten minutes", PHOTOS) == [PHOTOS]
    assert await talk.after_result(calls_only=True) == ("", [("clock", "{}")])


async def test_no_call_follows_a_phrase():
    talk = Talk()
    await talk.say("Mute")
    assert await talk.after_result(calls_only=True) == ("", [])
    assert not talk.model.prompts
    await talk.after_result()
    assert not talk.model.prompts[-1].report.allow_calls


async def test_the_model_may_correct_a_phrases_call():
    talk = Talk()
    await talk.say("Mute")
    await talk.after_result(report_of("Bad", misuse=True, allow_calls=True))
    assert talk.model.prompts[-1].report.allow_calls


async def test_no_call_follows_the_result_of_an_earlier_request():
    talk = Talk(BACK_UP)
    await talk.say("Copy my photos", PHOTOS)
    await talk.say("Who wrote Hamlet?")
    assert await talk.after_result(calls_only=True) == ("", [])


@pytest.mark.parametrize("most_in_full", [None, 20])
async def test_the_model_gets_all_of_many_tools_and_the_nearest_in_full(most_in_full):
    talk = Talk(*FILLERS, most_in_full=most_in_full)
    await talk.say("Try g150x")
    [request] = talk.model.prompts
    assert [each.name for each in request.tools] == [each.name for each in talk.tools]
    assert sum(each in talk.tools for each in request.tools) == (most_in_full or len(talk.tools))
    assert FILLERS[150] in request.tools
    assert max(request.closeness, key=request.closeness.get) == "tool_150"


async def test_a_tool_that_was_only_named_is_shown_in_full_once_it_is_called():
    talk = Talk(*FILLERS[:100], BACK_UP, *FILLERS[100:], most_in_full=20)
    await talk.say("Sichere meine Bilder", ("back_up", {}))
    await talk.after_result(report_of("Bad", misuse=True, allow_calls=True))
    assert [BACK_UP in request.tools for request in talk.model.prompts] == [False, True]


async def test_a_follow_up_leans_to_the_plugin_that_was_just_used():
    talk = Talk(*(replace(each, family="files") for each in (BACK_UP, FILLERS[0])))
    await talk.say("Copy my photos", PHOTOS)
    await talk.say("Now those")
    closeness = talk.model.prompts[-1].closeness
    assert closeness["tool_0"] > closeness["clock"]


async def test_a_small_model_writes_a_script_with_the_tools_of_each_step():
    talk, task = Talk(BACK_UP, *FILLERS), "Back up my folder, wait, then set the volume"
    near = [each.name for each in await talk.router.tools_for(task, talk.tools)]
    assert {"back_up", "volume"} <= set(near)
    assert len(near) == SCRIPT_TOOLS
    assert await Talk(most_in_full=20).router.tools_for(task, talk.tools) == talk.tools


@pytest.mark.parametrize(
    ("words", "is_look_up", "is_said"),
    [("Look at it", False, True), ("Look at it", True, False), ("Look and save", False, False)],
)
async def test_a_result_is_said_before_the_model_is_asked_for_more_unless_it_may_be_a_step(
    words, is_look_up, is_said
):
    talk, further = Talk(replace(tool("look", "Look"), read_only=True)), RequestedCall("save", "{}")
    talk.model.replies = [[RequestedCall("look", "{}", is_look_up=is_look_up)], [further]]
    await collect(talk.router.generate(prompt(words, tools=talk.tools)))
    history = words, ModelCall("1", "look", "{}"), CallAnswer("1", "look", "Seen.")
    report = Report("s", (Result("1", "look", "done", "Seen.", None, False, "Seen."),), True)
    pieces = pieces_of(report, talk.router, prompt(*history, tools=talk.tools))
    assert [(piece, len(talk.model.prompts)) async for piece in pieces] == [
        *[("Seen.", 1)] * is_said,
        (further, 2),
    ]
